package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
)

// translateValue translates v to a word. Parts that only a command can compute become variables that setup lines assign.
func (c *converter) translateValue(v symbolic.Value) word.Word {
	w, _ := c.translateParts(c.substituteComputedVariables(v), c.requireComputedVariable)
	for _, piece := range w.Variables() {
		c.nodeVariables[piece.Variable] = true
	}
	return w
}

// translateAssignment is translateValue for the value of the variable name, which may reference its inherited value.
func (c *converter) translateAssignment(name string, v symbolic.Value) word.Word {
	c.assignedName = name
	defer func() { c.assignedName = "" }()
	return c.translateValue(v)
}

// substituteComputedVariables replaces a variable's entire value in v with $NAME if a command computes part of that
// value, and the variable still has that value at the launch.
func (c *converter) substituteComputedVariables(v symbolic.Value) symbolic.Value {
	for i := 0; i < len(v); i++ {
		part := v[i]
		name := c.origins[part.Pos.Start]
		if part.IsText() || name == "" || c.translatePart(part) != nil || !c.isExactVariable(name) || c.countLaunchAssignments(name) > 0 {
			continue
		}
		fullValue := c.getVariable(name).value
		from := i - slices.IndexFunc(fullValue, func(p symbolic.Part) bool { return p.Kind == part.Kind && p.Pos == part.Pos })
		if to := from + len(fullValue); 0 <= from && from <= i && to <= len(v) && v[from:to].String() == fullValue.String() {
			v, i = slices.Concat(v[:from], symbolic.Value{{Kind: symbolic.Unknown, Text: computedPrefix + name, Pos: part.Pos}}, v[to:]), from
		}
	}
	return v
}

// computedPrefix starts the text of a part that substituteComputedVariables has replaced.
const computedPrefix = "\x00"

// translateArguments translates the words of a command, and rejects any that may expand to another number of arguments.
func (c *converter) translateArguments(values []symbolic.Value) []word.Word {
	var words []word.Word
	for _, v := range values {
		if c.mayUndergoSplitting(v) {
			c.reject(v.Pos(), "the shell may expand this word to any number of arguments", "")
		}
		if !v.Is("") || !slices.ContainsFunc(v, func(p symbolic.Part) bool { return p.IsUnquoted }) {
			words = append(words, c.translateValue(v))
		}
	}
	return words
}

// translateStaticArgument translates arg, an argument of the statement s, for a field that replaces s. It returns false
// if the field could have another value.
func (c *converter) translateStaticArgument(s *statement, arg symbolic.Value) (word.Word, bool) {
	w, ok := c.translateStaticValue(arg)
	return w, ok && s.isExact && !c.mayUndergoSplitting(arg) &&
		(!s.followsUnknownCode || !slices.ContainsFunc(w.Variables(), func(p word.Piece) bool { return !isLoginVariable(p.Variable) }))
}

// translateStaticValue translates v, and returns false if that would require a setup line.
func (c *converter) translateStaticValue(v symbolic.Value) (word.Word, bool) {
	return c.translateParts(v, func(symbolic.Part) (string, bool) { return "", false })
}

// translateBuildTimeText translates v for a field that is evaluated at build time. A variable with a literal default
// becomes a parameter; for any other variable ok is false.
func (c *converter) translateBuildTimeText(v symbolic.Value) (text string, ok bool) {
	w, ok := c.translateStaticValue(v)
	for _, piece := range w {
		defaultValue, literal := piece.Default.Text()
		switch {
		case piece.Variable == "":
			text += piece.Text
		case literal && defaultValue != "" && !strings.Contains(defaultValue, referenceStart):
			text += c.referenceParameter(parameter{sourceText: "$" + piece.Variable, pos: v.Pos(), defaultValue: newString(defaultValue)})
		default:
			return "", false
		}
	}
	return text, ok
}

func (c *converter) translateParts(v symbolic.Value, computed func(symbolic.Part) (string, bool)) (word.Word, bool) {
	w := word.Literal("")
	for len(v) > 0 {
		piece, size := c.translateDefault(v)
		if size == 0 {
			piece, size = c.translatePart(v[0]), 1
		}
		if piece == nil {
			name, ok := computed(v[0])
			if !ok {
				return w, false
			}
			piece = newVariableWord(name)
		}
		w, v = w.Append(piece), v[size:]
	}
	return c.applySubstitutions(w), true
}

func newVariableWord(name string) word.Word { return word.Word{{Variable: name}} }

// applySubstitutions replaces credential tokens and the first pod's original host name in w with variable references.
func (c *converter) applySubstitutions(w word.Word) (replaced word.Word) {
	for _, piece := range w {
		additional := word.Word{piece}
		for _, entry := range c.substitutions {
			if before, after, isMatch := strings.Cut(piece.Text, entry.Key); isMatch {
				additional = c.applySubstitutions(word.Word{{Text: before}, {Variable: entry.Value}, {Text: after}})
			}
		}
		if piece.HasDefault && piece.Default != nil {
			additional[0].Default = c.applySubstitutions(piece.Default)
			if len(additional[0].Default) == 1 && additional[0].Default[0].Variable == piece.Variable {
				additional = newVariableWord(piece.Variable)
			}
		}
		if piece.Variable != "" || piece.Text != "" {
			replaced = replaced.Append(additional)
		}
	}
	return replaced
}

// translateDefault translates the leading parts of v that form one ${NAME:-default}, and returns their count.
func (c *converter) translateDefault(v symbolic.Value) (w word.Word, size int) {
	name := v[0].Default
	for name != "" && size < len(v) && v[size].Default == name {
		size++
	}
	stripQuoting := strings.NewReplacer(`"`, "", "'", "", "{", "", "}", "", "?", "").Replace
	if size == 0 || c.isProvided(name) || name == "RUN_ID" && c.hasRuntimeValue(name) || !slices.ContainsFunc(c.variableDefaults[name], func(defaultText string) bool { return stripQuoting(defaultText) == stripQuoting(v[:size].String()) }) {
		return nil, 0
	}
	defaultValue, ok := c.translateStaticValue(v[:size].Map(func(p *symbolic.Part) { p.Default = "" }))
	text, literal := defaultValue.Text()
	switch {
	case !ok || strings.Contains(text, "}") && syntax.ValidName(name) || !c.hasInheritedValue(name):
		return nil, 0
	case syntax.ValidName(name):
		return word.Word{{Variable: name, HasDefault: true, Default: defaultValue}}, size
	case literal && !strings.Contains(text, referenceStart):
		return word.Literal(c.referencePositional(name, v.Pos(), newString(text))), size
	}
	return nil, 0
}

// portableNames maps Slurm variables to trainc's target-independent equivalents.
var portableNames = map[string]string{
	"SLURM_JOB_ID": "JOB_ID", "SLURM_JOBID": "JOB_ID", "SLURM_JOB_NAME": "JOB_NAME",
	"SLURM_NNODES": "NNODES", "SLURM_JOB_NUM_NODES": "NNODES",
}

// translatePart translates p, or returns nil if a command must compute it.
func (c *converter) translatePart(p symbolic.Part) word.Word {
	name, isVariable := strings.CutPrefix(p.Text, "$")
	isVariable = isVariable && syntax.ValidName(name)
	switch {
	case p.Variable == "MASTER_PORT" && (p.Kind != symbolic.Literal || p.Text == c.port || c.port == ""):
		return newVariableWord(p.Variable)
	case p.Default == "RUN_ID" && c.hasRuntimeValue(p.Default):
		return newVariableWord(p.Default)
	case c.isRunVariable(p.Variable):
		return newVariableWord(p.Variable)
	case p.Default != "" && !c.isProvided(p.Default): // translateDefault did not match, so the override would be lost
		return nil
	case p.Kind == symbolic.Literal && strings.HasPrefix(p.Text, "~") && c.homePrefixes[p.Pos.Start]:
		if c.isAssigned("HOME") {
			return nil
		}
		return newVariableWord("HOME").Append(word.Literal(p.Text[1:]))
	case p.Kind == symbolic.Literal:
		return word.Literal(c.substituteSize(p.Variable, newScalar(p.Text)).Text)
	case p.Kind == symbolic.Unset:
		return word.Literal("")
	case p.Kind == symbolic.FirstHost && (p.Variable == "MASTER_ADDR" || !addressQueryPattern.MatchString(p.Text)):
		return newVariableWord("MASTER_ADDR")
	case p.Kind == symbolic.NodeRank, p.Kind == symbolic.TaskRank && c.launcher != launcher.Direct:
		return newVariableWord("NODE_RANK")
	case p.Kind == symbolic.Input && (!strings.HasPrefix(p.Text, "$") || !c.hasShell || strings.HasPrefix(p.Text, "${trial")):
		return word.Literal(c.referencePlaceholder(p))
	case p.Kind == symbolic.Input && isPositionalParameter(name):
		return word.Literal(c.referencePositional(name, p.Pos, nil))
	case c.findPodVariable(p.Variable) != nil && c.getLastAssignment(p.Variable) == nil && (!strings.HasPrefix(p.Text, "$") || isVariable):
		return newVariableWord(p.Variable)
	case p.Text == "$(pwd)" || p.Text == "`pwd`" || p.Text == "$PWD":
		// Each node expands env before it enters workdir, and the arguments afterwards.
		if c.changesDirectory || p.Pos.Start < c.directoryChangeEnd || c.directoryChangeEnd > 0 && c.assignedName != "" {
			return nil
		}
		return newVariableWord("PWD")
	case !isVariable || slices.Contains([]string{"RANDOM", "SRANDOM", "HOSTNAME"}, name) || !c.hasInheritedValue(name):
		return nil
	case portableNames[name] != "":
		return newVariableWord(portableNames[name])
	}
	// A search path variable may be unset, as may a variable that the script expands with an empty default.
	mayBeUnset := strings.HasSuffix(name, "PATH") && name != "PATH" && c.isAssigned(name) || name == c.assignedName && name != "PATH" && !secret.IsName(name) || slices.Contains(c.variableDefaults[name], "")
	return word.Word{{Variable: name, HasDefault: mayBeUnset}}
}

// addressQueryPattern matches a command that prints a host's address, or another form of its name than Slurm's.
var addressQueryPattern = regexp.MustCompile(`hostname +-(-[^s]|[^s-])|getent`)

// hasInheritedValue reports whether $name, and any ${name:-default} of the scripts, has its original value when the job
// expands a field.
func (c *converter) hasInheritedValue(name string) bool {
	v := c.getVariable(name)
	if v.assignmentCount == 0 || c.isProvided(name) || c.isCredential(name) {
		return true
	}
	isIdempotent := v.value.String() == "$"+name || len(c.variableDefaults[name]) == 1 && v.value != nil &&
		!slices.ContainsFunc(v.value, func(p symbolic.Part) bool { return p.Default != name })
	return v.assignmentCount == 1 && (name == c.assignedName || isIdempotent)
}

// isRunVariable reports whether name is a variable of the pod that identifies the job or its run, as trainc's does.
func (c *converter) isRunVariable(name string) bool {
	if name != "JOB_ID" && name != "JOB_NAME" || c.isAssigned(name) || c.findPodVariable(name) == nil {
		return false
	}
	return name == "JOB_ID" && c.workload.Source == kube.JobSet.Source || name == "JOB_NAME" && c.findPodVariable(name).Get("value").String() == c.getText("name")
}

func isPositionalParameter(name string) bool {
	n, err := strconv.Atoi(name)
	return err == nil && n > 0 && n < 100
}

// substituteSize returns a reference to nodes or gpusPerNode if variable duplicates that field, and otherwise value.
func (c *converter) substituteSize(variable string, value *job.Field) *job.Field {
	if field := c.sizeVariables[variable]; field != "" && value.Kind == job.Number {
		if size := c.job.Get(field); size != nil && size.Text == value.Text {
			return newString(formatReference(field))
		}
	}
	return value
}

// requireComputedVariable returns the variable to which setup lines assign the value of p, and marks it as required.
func (c *converter) requireComputedVariable(p symbolic.Part) (string, bool) {
	name, isComputed := strings.CutPrefix(p.Text, computedPrefix)
	if branchName := strings.TrimPrefix(p.Text, "$"); p.Kind == symbolic.Unknown && c.branchVariables[branchName] {
		name = branchName
	} else if !isComputed {
		name = c.hoistExpansion(p)
	}
	if name == "" {
		c.rejectInexactValue(p.Pos)
	}
	c.requiredVariables[name] = true
	return name, true
}

// hoistExpansion returns a new variable that has the value of p, an expansion in a launch statement such as $(date), or
// "" if p has another origin.
func (c *converter) hoistExpansion(p symbolic.Part) string {
	expansion := c.launchExpansions[p.Pos.Start]
	if expansion == nil || p.IsText() {
		return ""
	}
	if expansion.name == "" {
		first, _, _ := strings.Cut(job.SanitizeName(expansion.code.String()), "-")
		base := strings.TrimLeft(strings.ToUpper(first)+"_VALUE", "_0123456789")
		expansion.name = base
		for n := 2; c.isHoisted(expansion.name) || c.isAssigned(expansion.name); n++ {
			expansion.name = fmt.Sprint(base, "_", n)
		}
		c.hoistedNames[expansion.name] = true
		expansion.script.hoistedLines = append(expansion.script.hoistedLines, "export "+expansion.name+"="+c.formatShellCode(expansion.code))
	}
	return expansion.name
}

func (c *converter) isHoisted(name string) bool { return c.hoistedNames[name] }

// getLastAssignment returns the last value assigned to the variable name, or nil.
func (in *input) getLastAssignment(name string) symbolic.Value {
	if values := in.assignments[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

// mayUndergoSplitting reports whether the shell may expand arg to zero or several words.
func (c *converter) mayUndergoSplitting(arg symbolic.Value) bool {
	text := arg.Pattern()
	// In practice no file's name matches a pattern such as --data=*.txt or sizes=[1,2].
	beforeEquals, _, _ := strings.Cut(text, "=")
	return slices.ContainsFunc(arg, func(p symbolic.Part) bool {
		switch {
		case !p.IsUnquoted || p.Kind == symbolic.Unset:
			return false
		case syntax.ValidName(p.Default) && strings.HasPrefix(p.Text, "-"): // an override may be a list of options
			return true
		case p.Kind == symbolic.Literal:
			return strings.ContainsAny(beforeEquals, "*?[") || strings.Contains(p.Text, "{") && (strings.Contains(text, ",") || strings.Contains(text, ".."))
		}
		return !c.isSingleField(p, strings.Contains(text, "/"))
	})
}

// singleFieldPattern matches the expansions that produce exactly one field.
var singleFieldPattern = regexp.MustCompile(`^(\$\(\(.*|(\$\(|\x60)(date ['"]?\+[^ |]*|(pwd|nproc|whoami|uuidgen)|hostname( -s)?( *\| *(tr|cut) [^|;]*)?|(mktemp|basename|dirname|realpath|git rev-parse)\b[^|;]*)[)\x60])$`)

// isSingleField reports whether p, an unquoted symbol, expands to exactly one field. An inherited variable that is a
// component of a path is assumed to, since the input would otherwise split that path.
func (c *converter) isSingleField(p symbolic.Part, isInPath bool) bool {
	name, isVariable := strings.CutPrefix(p.Text, "$")
	switch {
	case p.Kind == symbolic.HostList:
		return false
	case p.Kind != symbolic.Input && p.Kind != symbolic.Unknown || singleFieldPattern.MatchString(p.Text):
		return true
	case p.Kind == symbolic.Unknown:
		return c.isDerived(p.Variable) || c.findPodVariable(p.Variable) != nil || isInPath && !strings.ContainsAny(p.Text, "(`")
	case isPositionalParameter(name):
		return isInPath || !slices.Contains(c.variableDefaults[name], "")
	}
	return !isVariable || isInPath || isLoginVariable(name) || c.isDerived(name) || c.findPodVariable(name) != nil
}
