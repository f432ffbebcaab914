package slurm

import (
	"errors"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Parse parses words as getopt does, up to the first operand. The options have their long names.
func (p Program) Parse(words []symbolic.Value) (options []workload.Option, operands []symbolic.Value, diagnostics diag.List) {
	matches, operands := cmdline.Parser{
		Table: p.options,
		// In a directive, the word after an unknown option would otherwise cause a second error.
		HasValue: func(words []symbolic.Value) bool {
			_, isKnown := words[0].KnownText()
			return p.Name == Sbatch.Name && isKnown && !strings.HasPrefix(words[1].Pattern(), "-")
		},
	}.Parse(words)
	for _, match := range matches {
		switch {
		case match.IsSymbolic:
			continue
		case match.Spec.Name == "":
			_, err := p.Lookup(match.Name)
			if unknown, ok := errors.AsType[*UnknownOption](err); ok {
				diagnostics.Add(NewUnknownOptionDiagnostic(match.Pos, unknown))
			}
			continue
		case match.Spec.Arity == cmdline.NoValue && match.Value != nil:
			diagnostics.Add(diag.InvalidDirective.Errorf(match.Pos, "%s takes no value", match.Name))
		case match.Spec.Arity == cmdline.RequiredValue && match.Value == nil:
			// This is a warning because examples omit site-specific values.
			diagnostics.Add(diag.InvalidDirective.Warnf(match.Pos, "%s has no value, so it consumes the next word", match.Name))
			continue
		}
		options = append(options, workload.Option{Name: match.Spec.Name, Value: match.Value, Pos: match.Pos})
	}
	return options, operands, diagnostics
}

// NewUnknownOptionDiagnostic returns an error for a typo, and a warning for any other unknown option.
func NewUnknownOptionDiagnostic(pos source.Span, unknown *UnknownOption) diag.Diagnostic {
	d := diag.InvalidDirective.Errorf(pos, "%v", unknown).WithCause(diag.UnknownOption).WithSuggestion("%s", unknown.Suggestion())
	if !unknown.IsTypo {
		d = d.WithNote(source.Span{}, "the job is rejected unless a newer Slurm or a plugin of the site defines the option")
		d.Severity = diag.Warning
	}
	return d
}
