package importer

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
)

// convertActivation converts leading module, conda and virtualenv commands of the batch script to slurm fields.
func (c *converter) convertActivation(statements []*statement) {
	for i, statement := range statements {
		argv := c.getArgv(statement)
		hasField := func(name string) bool { return c.job.Get("slurm", name) != nil }
		var last word.Word
		isStatic := len(argv) > 1 && !slices.ContainsFunc(argv, func(v symbolic.Value) (isDynamic bool) {
			w, ok := c.translateStaticArgument(statement, v)
			last = w
			return !ok
		})
		switch {
		case statement.disposition == converted || isErrorModeCommand(argv) || statement.isPrintOnly():
			continue
		case statement.isPlainAssignment && !slices.ContainsFunc(statement.getAssignedNames(), func(name string) bool {
			// Activation moves before the assignment, so neither may observe the other.
			return !c.isDerived(name) && !c.hasRuntimeValue(name) && (c.getVariable(name).isExported || isLoginVariable(name) || isShellVariable(name) ||
				statement.hasSubstitution() || c.getVariable(name).value.Has(symbolic.Input))
		}):
			continue
		case isCondaHook(statement) && i+1 < len(statements) && strings.HasPrefix(statements[i+1].getSourceText(), "conda activate") &&
			!hasField("conda") && !hasField("venv"):
		case !isStatic || hasField("venv"):
			return
		case len(argv) > 2 && argv[0].Is("module") && argv[1].Is("load", "add") && !hasField("conda") && !slices.ContainsFunc(argv, isUnknown):
			if slices.ContainsFunc(statements[i:], resetsModules) {
				return // slurm.modules would be loaded after the reset
			}
			c.appendItems(mapToList(argv[2:], func(v symbolic.Value) *job.Field { return newString(v.String()) }), "slurm", "modules")
		case len(argv) == 3 && argv[0].Is("conda") && argv[1].Is("activate") && !hasField("conda"):
			c.setField(convertPathWord(last), "slurm", "conda")
		case len(argv) == 2 && argv[0].Is("source", ".") && isVenvActivateScript(argv[1].Pattern()):
			c.setField(convertPathWord(c.translateValue(argv[1].Slice(0, len(argv[1].Pattern())-len(activateSuffix)))), "slurm", "venv")
		default:
			return
		}
		statement.disposition = converted
	}
}

func resetsModules(s *statement) bool { return plan.ResetsModules(s.Stmt) }

const activateSuffix = "/bin/activate"

func isVenvActivateScript(file string) bool {
	return strings.HasSuffix(file, activateSuffix) && !strings.Contains(file, "conda") && file != activateSuffix
}

func isCondaHook(s *statement) bool {
	return strings.HasPrefix(s.getSourceText(), `eval "$(conda shell.bash hook)"`)
}

func isUnknown(v symbolic.Value) bool {
	_, known := v.KnownText()
	return !known
}
