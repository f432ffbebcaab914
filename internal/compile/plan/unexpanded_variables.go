package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// getPathVariablePattern matches a variable that is an entire element of a path or a search path, as in $HOME/data or
// /opt/bin:$PATH.
var getPathVariablePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\S*[/:=])?\$\{?([A-Z][A-Z0-9_]+)\}?[/:]\S*$|^\S*[/:]\$\{?([A-Z][A-Z0-9_]+)\}?$`)
})

// checkUnexpandedVariables warns about literal text that contains a shell variable in a path.
func (p *Plan) checkUnexpandedVariables() {
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		switch {
		case len(path) == 1:
			return p.isExpandableSection(field.Name)
		case field.Name == "expand" || slices.Contains([]string{"setup", "shell", "command", "pod", "spec", "annotations", "directives"}, path[1]):
			return false
		case strings.Contains(field.Text, "$"):
			if match := getPathVariablePattern().FindStringSubmatch(field.Text); match != nil {
				p.diagnostics.Add(p.At(path...).Warnf(diag.InvalidField, "%s is literal text, so $%s is not expanded", path, match[1]+match[2]).
					WithSuggestion(`write {expand: "..."} instead of the text; in an expand, $$ is a literal dollar sign`))
			}
		}
		return true
	})
}
