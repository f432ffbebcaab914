package driver

import (
	"cmp"
	"fmt"
	"slices"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver/suppress"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// checkHandWritten returns a Result of kind NoJob if no reader recognizes file.
func (d *Driver) checkHandWritten(file *source.File, settings fileSettings) (Result, error) {
	defer limit.StartWatchdog(file.Name)()
	parsed := reader.ReadFile(file)
	result := Result{Status: parsed.Status, Reason: parsed.Reason, ReaderDiagnostics: parsed.Diagnostics}
	if parsed.Status == Skipped || parsed.Err != nil {
		return result, parsed.Err
	}
	findings := secret.FindReachable(file)
	result.Reason = new(secret.Masker).WithFindings(findings).Mask(result.Reason)
	profile, err := d.openProfile(cmp.Or(d.options.Profile, settings.profile), file.Name)
	if err != nil {
		return result, err
	}
	workloads, err := selectWorkloads(parsed.Workloads, d.options.Job, file)
	result.Kind, result.Diagnostics = HandWritten, slices.Clone(parsed.Diagnostics)
	for _, w := range workloads {
		if d.options.Mode != Import {
			d.programs.ResolveArguments(w, file)
		}
		diagnostics := profile.checkWorkload(w)
		result.Workloads = append(result.Workloads, CheckedWorkload{w, diagnostics})
		result.Diagnostics.Add(diagnostics...)
	}
	if d.options.Mode != Import {
		result.Diagnostics = suppress.Apply(addLiterals(result.Diagnostics, secret.ListDiagnostics(findings)), file)
	}
	return result, err
}

// selectWorkloads returns the workloads with the given name, or all of them if name is empty.
func selectWorkloads(workloads []*workload.Workload, name string, file *source.File) ([]*workload.Workload, error) {
	if name == "" || len(workloads) == 0 {
		return workloads, nil
	}
	var selected []*workload.Workload
	var names []string
	masker := new(secret.Masker).WithFindings(secret.FindReachable(file))
	for _, w := range workloads {
		if names = append(names, masker.Mask(w.Name.String())); w.Name.String() == name {
			selected = append(selected, w)
		}
	}
	if selected == nil {
		return nil, fmt.Errorf("%s has no job %q; %s", file.Name, name, diag.SuggestChoice(name, names))
	}
	return selected, nil
}
