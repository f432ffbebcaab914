package importer

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/source"
)

// The rules whose violations import repairs: with every strategy, and only if trainc generates the launch.
var (
	alwaysRepaired   = []diag.Rule{diag.IgnoredDirective, diag.MissingShm, diag.InvalidField, diag.InvalidName, diag.MissingIPCLock, diag.ExposedSecret}
	repairedByLaunch = []diag.Rule{
		diag.BrokenRendezvous, diag.DuplicateRank, diag.GPUCountMismatch, diag.NodeCountMismatch, diag.TaskCountMismatch, diag.MaskedFailure,
	}
)

// repairedCauses concern the script file itself, which the job replaces.
var repairedCauses = []diag.Cause{diag.MissingShebang, diag.ScriptEncoding}

// getAmbiguityErrors returns the errors that make the input's intent ambiguous: broken shell, options that sbatch
// rejects, and a credential that only evaluation reveals, which the job would contain.
func (in *input) getAmbiguityErrors() diag.List {
	return slices.DeleteFunc(filterErrors(in.diagnostics), func(d diag.Diagnostic) bool {
		return d.Rule != diag.BrokenScript && d.Rule != diag.InvalidDirective && d.Rule != diag.PlaintextSecret || slices.Contains(repairedCauses, d.Cause)
	})
}

// collectDiagnostics returns the diagnostics of a successful import. remaining contains the diagnostics of compiling the
// job.
func (c *converter) collectDiagnostics(remaining diag.List) diag.List {
	c.reportParameters()
	diagnostics := c.warnings
	for _, diagnostic := range c.diagnostics {
		isUnrepaired := slices.ContainsFunc(remaining, func(d diag.Diagnostic) bool { return d.Rule == diagnostic.Rule && d.Severity == diagnostic.Severity }) ||
			diagnostic.Rule == diag.MissingIPCLock && c.job.Get("profile") == nil || diagnostic.Rule == diag.ExposedSecret && diagnostic.Severity == diag.Warning
		switch {
		case slices.ContainsFunc(c.warnings, func(d diag.Diagnostic) bool { return d.Pos == diagnostic.Pos && d.Rule == diag.UnsupportedField }):
		case !isUnrepaired && (slices.Contains(alwaysRepaired, diagnostic.Rule) || slices.Contains(repairedCauses, diagnostic.Cause) ||
			!c.isVerbatim && c.job.Get("run", "shell") == nil && (slices.Contains(repairedByLaunch, diagnostic.Rule) || diagnostic.Rule == diag.UnsetVariable && c.isDerivedAt(diagnostic.Pos))):
			diagnostics.Add(markRepaired(diag.List{diagnostic})...)
		default:
			diagnostic.Severity, diagnostic.Message = diag.Warning, "not repaired: "+diagnostic.Message
			diagnostics.Add(diagnostic)
		}
	}
	for _, d := range remaining {
		if !slices.ContainsFunc(c.diagnostics, func(diagnostic diag.Diagnostic) bool {
			return diagnostic.Rule == d.Rule && diagnostic.Severity == d.Severity
		}) {
			diagnostics.Add(d.Rule.Warnf(c.file.LocateFile(), "in the imported job, %s", d.Message).WithSuggestion("%s", d.Suggestion))
		}
	}
	return diagnostics
}

// isDerivedAt reports whether the line of pos gives the launcher a setting that trainc derives.
func (c *converter) isDerivedAt(pos source.Span) bool {
	if c.step == nil || c.step.Launch == nil {
		return false
	}
	for _, setting := range c.step.Launch.Settings {
		for _, part := range setting.Value {
			if launcher.IsDerived(setting.Role) && part.Pos.Line() == pos.Line() {
				return true
			}
		}
	}
	return false
}

// findExposedSecrets returns the exposed-secret diagnostics of text before redaction, since redacted text triggers none.
func findExposedSecrets(file *source.File) diag.List {
	result, _ := checkFile(file, nil) // the redacted text exceeds the same limits
	return slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Rule != diag.ExposedSecret })
}

func markRepaired(diagnostics diag.List) (warnings diag.List) {
	for _, diagnostic := range diagnostics {
		warnings.Add(diagnostic.Rule.Warnf(diagnostic.Pos, "repaired: %s", diagnostic.Message))
	}
	return warnings
}

// unfoldScalars converts each folded YAML scalar (>) that joins separate commands to a literal scalar (|).
func unfoldScalars(text string, diagnostics diag.List) (string, diag.List) {
	var repairedDiagnostics diag.List
	lines := strings.Split(text, "\n")
	getIndentation := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	for _, diagnostic := range filterErrors(diagnostics) {
		if diagnostic.Cause != diag.FoldedScalar || diagnostic.Pos.Line() < 2 || diagnostic.Pos.Line() > len(lines) {
			continue
		}
		depth := getIndentation(lines[diagnostic.Pos.Line()-1])
		for i := diagnostic.Pos.Line() - 2; i >= 0; i-- {
			if strings.TrimSpace(lines[i]) == "" || getIndentation(lines[i]) >= depth {
				continue
			}
			if header := strings.TrimRight(lines[i], "+- "); strings.HasSuffix(header, ">") || strings.HasSuffix(header, "|") {
				lines[i] = header[:len(header)-1] + "|" + lines[i][len(header):]
				repairedDiagnostics.Add(diagnostic)
			}
			break
		}
	}
	return strings.Join(lines, "\n"), repairedDiagnostics
}
