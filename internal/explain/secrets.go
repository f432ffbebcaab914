package explain

import (
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// A credential that is computed or contains escapes differs from its source text, so each job's masker also registers
// the evaluated values.

// registerPlanSecrets adds the credentials in the fields and arguments of p to masker.
func registerPlanSecrets(masker *secret.Masker, p *plan.Plan) {
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		if field.Kind == job.String {
			registerSecret(masker, field.Name, field.Text)
		}
		// `secrets` contains only references, and `hardware` contains no credential.
		return path[0] != "secrets" && path[0] != "hardware"
	})
	previous := ""
	for _, w := range p.GetTrainers().Launch.Program {
		text, _ := w.Text()
		registerArgumentSecret(masker, previous, text)
		previous = text
	}
}

// registerStepSecrets adds the credentials in the variables and arguments of steps to masker.
func registerStepSecrets(masker *secret.Masker, steps []*workload.Step) {
	for _, step := range steps {
		for _, variable := range step.Env {
			for text := range strings.SplitSeq(variable.Value.Pattern(), symbolic.Placeholder) {
				registerSecret(masker, variable.Name, text)
			}
		}
		previous := ""
		for _, arg := range step.Argv {
			for text := range strings.SplitSeq(arg.Pattern(), symbolic.Placeholder) {
				registerArgumentSecret(masker, previous, text)
			}
			previous = arg.Pattern()
		}
	}
}

func registerArgumentSecret(masker *secret.Masker, previous, text string) {
	if expectsValue(previous) && !strings.HasPrefix(text, "--") {
		registerSecret(masker, previous, text)
	}
	if name, value, joined := strings.Cut(text, "="); joined {
		registerSecret(masker, name, value)
	}
}

func registerSecret(masker *secret.Masker, name, value string) {
	// vet does not report a token with spaces, but here a false positive is harmless.
	if secret.IsName(name) && secret.IsLiteral(name, strings.ReplaceAll(value, " ", "")) {
		masker.Add(value)
		masker.Add(strings.Trim(quoteWord(value), `'"`))
	}
}
