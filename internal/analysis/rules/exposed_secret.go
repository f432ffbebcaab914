package rules

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// checkExposedSecrets reports each secret once, at its most severe exposure.
func checkExposedSecrets(w *workload.Workload) (diagnostics diag.List) {
	reported := map[string]bool{}
	report := func(name string, d diag.Diagnostic) {
		if !reported[name] {
			reported[name] = true
			diagnostics.Add(d)
		}
	}
	for _, command := range w.Commands {
		for _, p := range listSecretParts(command.Argv) {
			if command.Trace.IsValid() {
				report(p.Secret, newTraceDiagnostic(p.Secret, p.SecretPos, command))
			} else if name := command.Name(); (name == "echo" || name == "printf") && !command.Captured {
				report(p.Secret, diag.ExposedSecret.Errorf(p.SecretPos, "this prints %s to the job's log", p.Secret).
					WithSuggestion("print only whether it is set: ${%s:+set}", p.Secret))
			}
		}
		for _, v := range command.Assigns {
			if command.Trace.IsValid() && isSecret(v) {
				report(v.Name, newTraceDiagnostic(v.Name, v.Pos, command))
			}
		}
	}
	exported := findPodSecret(w)
	for _, command := range w.Commands {
		for _, v := range command.Assigns {
			if isSecret(v) && command.IsExport {
				exported = v.Name
			}
		}
		if name := findPrintedSecret(command, exported); name != "" {
			report(name, diag.ExposedSecret.Warnf(command.Pos, "%s prints %s to the job's log", command.Name(), name).
				WithSuggestion("print only the variables that contain no secret"))
		}
		if command.Internal {
			continue
		}
		for _, p := range listSecretParts(command.Argv) {
			report(p.Secret, diag.ExposedSecret.Warnf(p.SecretPos, "%s is passed as an argument, which ps shows to everyone on the node", p.Secret).
				WithSuggestion("let the program read it from the environment"))
		}
	}
	return diagnostics
}

func isSecret(v workload.Variable) bool {
	return secret.IsName(v.Name) && slices.ContainsFunc(v.Value, func(p symbolic.Part) bool { return containsSecret(v.Name, p) })
}

// findPodSecret returns a secret variable that the job's pods start with, or "".
func findPodSecret(w *workload.Workload) string {
	for _, group := range w.Groups {
		if group.Pod == nil {
			continue
		}
		_, trainer := group.Pod.GetMainContainer()
		if i := slices.IndexFunc(trainer.Env, isSecret); i >= 0 {
			return trainer.Env[i].Name
		}
	}
	return ""
}

// findPrintedSecret returns the secret that env or printenv prints, or "".
func findPrintedSecret(command *workload.Command, exported string) string {
	switch name := command.Name(); {
	case command.Captured:
	case len(command.Argv) == 1 && (name == "env" || name == "printenv"):
		return exported
	case len(command.Argv) == 2 && name == "printenv" && secret.IsName(command.Argv[1].Pattern()):
		return command.Argv[1].String()
	}
	return ""
}

func newTraceDiagnostic(name string, pos source.Span, command *workload.Command) diag.Diagnostic {
	return diag.ExposedSecret.Errorf(pos, "tracing prints %s to the job's log", name).
		WithNote(command.Trace, "-x prints each command with its variables expanded").
		WithSuggestion("drop -x, or put set +x before this command")
}

func listSecretParts(words []symbolic.Value) (parts []symbolic.Part) {
	for _, word := range words {
		for _, p := range word {
			if p.Secret != "" && containsSecret(p.Secret, p) {
				if !p.SecretPos.IsValid() {
					p.SecretPos = p.Pos
				}
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// containsSecret reports whether p may contain the value of the secret name. It excludes empty values and placeholders.
func containsSecret(name string, p symbolic.Part) bool {
	switch p.Kind {
	case symbolic.Literal:
		return secret.IsLiteral(name, p.Text)
	case symbolic.Input:
		return strings.HasPrefix(p.Text, "$")
	}
	return p.Kind == symbolic.Unknown
}
