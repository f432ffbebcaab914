// Package rules checks workloads. Each rule has one file here and one page in docs/rules.
package rules

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

// Rule is one named check.
type Rule struct {
	Name diag.Rule
	// Check is nil if only the readers and the compiler report the rule.
	Check func(*workload.Workload) diag.List
}

// All is the registry of rules, in alphabetical order.
var All = []Rule{
	{diag.BatchSizeMismatch, forEachStep(checkBatchSize)},
	{diag.BrokenRendezvous, forEachStep(checkRendezvous)},
	{diag.BrokenScript, forEachStep(checkScriptArguments)},
	{diag.DuplicateRank, forEachStep(checkDuplicateRank)},
	{diag.ExceedsHardware, exceedsHardware},
	{diag.ExposedSecret, checkExposedSecrets},
	{diag.GPUCountMismatch, checkGPUCount},
	{diag.IdleGPUs, forEachStep(checkIdleGPUs)},
	{diag.IgnoredDirective, checkIgnoredDirectives},
	{diag.InvalidDirective, checkDirectiveValues},
	{diag.InvalidField, nil},
	{diag.InvalidName, nil},
	{diag.MaskedFailure, checkMaskedFailure},
	{diag.MissingIPCLock, checkMissingIPCLock},
	{diag.MissingShm, checkMissingShm},
	{diag.NeverCompletes, checkNeverCompletes},
	{diag.NodeCountMismatch, forEachStep(checkNodeCount)},
	{diag.ParallelismMismatch, forEachStep(checkParallelism)},
	{diag.PlaintextSecret, checkPlaintextSecrets},
	{diag.PolicyViolation, nil},
	{diag.TaskCountMismatch, checkTaskCount},
	{diag.UnknownArgument, checkProgramArguments},
	{diag.UnsetVariable, checkUnsetVariables},
	{diag.UnsupportedField, nil},
	{diag.UnusedFabric, checkUnusedFabric},
}

// ListNames returns the names of all rules, in alphabetical order.
func ListNames() []string {
	names := make([]string, len(All))
	for i, rule := range All {
		names[i] = string(rule.Name)
	}
	return names
}

// Check applies every rule.
func Check(w *workload.Workload) diag.List {
	var diagnostics diag.List
	for _, rule := range All {
		if rule.Check != nil {
			diagnostics.Add(rule.Check(w)...)
		}
	}
	diagnostics.Add(forEachStep(getLauncherDiagnostics)(w)...)
	return diagnostics
}

func getLauncherDiagnostics(_ *workload.Workload, step *workload.Step) diag.List {
	if step.Launch == nil {
		return nil
	}
	return step.Launch.Diagnostics
}
