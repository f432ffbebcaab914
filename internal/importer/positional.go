package importer

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
)

// The hidden fields that contain the script's arguments: as a list, and as shell words.
const argumentListField, quotedArgumentsField = "_argumentList", "_quotedArguments"

// quoteArgumentsExpression quotes each argument for the shell. It omits trailing empty ones, which are unset tags.
const quoteArgumentsExpression = `strings.Join([
	for i, arg in ` + argumentListField + ` if strings.Join(` + argumentListField + `[i:], "") != "" {
		"'" + strings.Replace(arg, "'", #"'\''"#, -1) + "'"
	},
], " ")`

// requiresArguments reports whether a retained statement reads a positional parameter.
func (c *converter) requiresArguments() bool {
	for n := 1; n <= 9; n++ {
		if c.requiredVariables[strconv.Itoa(n)] {
			return true
		}
	}
	return c.requiresAllArguments()
}

func (c *converter) requiresAllArguments() bool {
	return c.requiredVariables["@"] || c.requiredVariables["*"] || c.requiredVariables["#"]
}

// buildPositionalSetup returns a "set --" line that restores the positional parameters of script, or nil if no retained
// statement reads them.
func (c *converter) buildPositionalSetup(script *script) []string {
	if !c.requiresArguments() {
		return nil
	}
	pos := script.launch.getSpan()
	if script != c.scripts[0] {
		c.reject(pos, "a nested shell reads its arguments", "")
		return nil
	}
	if i := slices.IndexFunc(script.before, func(st *statement) bool { return slices.ContainsFunc(st.Reads, shell.IsArgumentParameter) }); i >= 0 {
		pos = script.before[i].getSpan()
	}
	c.argumentList = newList()
	for n := 1; n <= max(c.argumentCount, c.shiftCount); n++ {
		var defaultValue *job.Field
		if name := strconv.Itoa(n); c.variableDefaults[name] != nil || !c.getVariable(name).isRead && !slices.Contains(script.launch.Reads, name) {
			defaultValue = newString("")
		}
		c.argumentList.Fields = append(c.argumentList.Fields, newString(c.referencePositional(strconv.Itoa(n), pos, defaultValue)))
	}
	if c.requiresAllArguments() || c.shiftCount < 0 {
		p := c.internAllArguments(pos)
		c.argumentList.Fields = append(c.argumentList.Fields, &job.Field{Kind: job.Pending, Text: p.getFieldName()})
	}
	return []string{"set -- " + formatReference(quotedArgumentsField)}
}

// buildArgumentDeclarations returns the hidden fields that the line of buildPositionalSetup references, or nil.
func (c *converter) buildArgumentDeclarations() ([]ast.Decl, error) {
	if c.argumentList == nil {
		return nil, nil
	}
	quoted, err := parser.ParseExpr("", strings.TrimSpace(quoteArgumentsExpression))
	return []ast.Decl{
		&ast.Field{Label: ast.NewIdent(argumentListField), Value: buildList(c.argumentList, 0)},
		&ast.Field{Label: ast.NewIdent(quotedArgumentsField), Value: quoted},
	}, err
}
