package launcher

import (
	"slices"

	"github.com/agext/levenshtein"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// ConfigReader returns the scalar entries of the YAML or JSON file at path, and whether the file is readable.
type ConfigReader func(path symbolic.Value) ([]workload.Option, bool)

// Invocation is the input and the output of Launcher.Resolve, which sets the facts in Launch and Step.Rendezvous.
type Invocation struct {
	*workload.Launch
	Step       *workload.Step
	ReadConfig ConfigReader
}

// ResolveStep sets step.Launch and step.Rendezvous if step starts a launcher. It returns
// the program with its arguments, and the diagnostics for misspelled options.
func ResolveStep(step *workload.Step, readConfig ConfigReader) (program []symbolic.Value, diagnostics diag.List) {
	l, length := MatchCommand(step.Argv)
	if l == nil {
		return step.Argv, nil
	}
	step.Launch = &workload.Launch{
		Name: l.Name, Options: l.Options, Pos: step.Argv[0].Pos(), Command: step.Argv[:length], Mode: l.LaunchMode, UsesGPUs: true,
	}
	for _, variable := range step.Env {
		if spec, ok := l.LookupVariable(variable.Name); ok && (spec.Arity != cmdline.NoValue || variable.Value.PositiveInt() > 0) {
			step.Launch.Settings = append(step.Launch.Settings, workload.Setting{Option: workload.Option(variable), Role: spec.Role, Origin: workload.FromEnv})
		}
	}
	program, diagnostics = l.parseOptions(step.Launch, step.Argv[length:])
	l.Resolve(&Invocation{step.Launch, step, readConfig})
	return program, diagnostics
}

// parseOptions appends the options at the start of args to launch.Settings.
func (l *Launcher) parseOptions(launch *workload.Launch, args []symbolic.Value) (program []symbolic.Value, diagnostics diag.List) {
	countAfterScript := len(args) - 1 - slices.IndexFunc(args, cmdline.IsScriptName)
	matches, program := cmdline.Parser{
		Table: l.Options,
		HasValue: func(words []symbolic.Value) bool {
			return len(words) > 2 && !cmdline.IsOption(words[1]) && !cmdline.IsScriptName(words[1]) && !IsPython(words[1])
		},
		// An unknown word may contain options, the program, or both. A broken line continuation may hide options.
		SkipsWord: func(words []symbolic.Value) bool {
			isUnknown := (words[0].Has(symbolic.Unset) || words[0].Pattern() == symbolic.Placeholder) && !cmdline.IsScriptName(words[0])
			launch.Incomplete = launch.Incomplete || isUnknown || words[0].Is(" ", `\`)
			return isUnknown && len(words) > 1 && (len(words)-1 > countAfterScript || l.lookupWord(words[1].Pattern()).Name != "")
		},
	}.Parse(args)
	for _, match := range matches {
		launch.Settings = append(launch.Settings, workload.Setting{Option: match.Option, Role: match.Spec.Role, Words: match.Words})
		switch {
		case match.Spec.Name != "":
			// A missing value shifts the following words, so an absent option proves nothing.
			isMissingValue := match.Value.Is("", "=", " ") && !match.Value.Has(symbolic.Unset)
			launch.Incomplete = launch.Incomplete || match.Spec.Role != workload.NoRole && isMissingValue
		case match.IsSymbolic:
			launch.Incomplete = true
		case !l.HasSimilarOptions:
			if intended := l.findIntendedOption(match.Name); intended != "" {
				launch.Incomplete = true
				diagnostics.Add(diag.BrokenScript.Errorf(match.Pos, "%s has no flag %s", l.Name, match.Name).WithSuggestion("did you mean %s?", intended))
			}
		}
	}
	return program, diagnostics
}

// findIntendedOption returns the count, rank or address option of which name is a misspelling or another
// launcher's equivalent, or "". Any other unlisted option may belong to a newer release.
func (l *Launcher) findIntendedOption(name string) string {
	name = "--" + cmdline.NormalizeKey(name)
	for role := workload.Nodes; role <= workload.Backend; role++ {
		candidate := l.Options.GetName(role)
		isEquivalent := slices.ContainsFunc(All, func(other *Launcher) bool { return other.Options.GetName(role) == name })
		if candidate != "" && (isEquivalent || levenshtein.Distance(name, candidate, nil) <= 2) {
			return candidate
		}
	}
	return ""
}

// hasOption reports whether a setting has the name key, as normalized by cmdline.NormalizeKey.
func (in *Invocation) hasOption(key string) bool {
	return slices.ContainsFunc(in.Settings, func(s workload.Setting) bool { return cmdline.NormalizeKey(s.Name) == key })
}

// resolveCounts sets the node, process and rank counts from Mode and the roles
// of the settings. defaultProcesses applies if no setting specifies the processes.
func (in *Invocation) resolveCounts(defaultProcesses symbolic.Value) {
	var isRange bool
	if in.MinNodes, in.MaxNodes, isRange = in.Get(workload.Nodes).Value.Cut(":"); !isRange {
		in.MaxNodes = in.MinNodes
	}
	if in.MinNodes == nil && !in.Incomplete && in.Mode == workload.PerNode {
		in.Nodes = symbolic.Derive(1)
	} else if in.MinNodes.ProvablyEqual(in.MaxNodes) {
		in.Nodes = in.MinNodes
	}

	perNode, total := in.Get(workload.ProcessesPerNode).Value, in.Get(workload.Processes).Value
	nodes, available := in.Nodes, in.getAvailableNodes()
	if nodes == nil && in.Get(workload.Hosts).Value == nil {
		nodes = available
	}
	switch {
	case perNode.Is("gpu", "auto"):
		in.ProcessesPerNode = in.Step.GPUs()
	case perNode != nil:
		in.ProcessesPerNode = perNode
	case total.PositiveInt() > 0 && nodes.PositiveInt() > 0:
		in.ProcessesPerNode = symbolic.Derive(total.PositiveInt()/nodes.PositiveInt(), total, nodes)
	default:
		in.ProcessesPerNode = defaultProcesses
	}

	switch {
	case total != nil:
		in.WorldSize = total
	case in.Nodes == nil && available.PositiveInt() == 1:
		in.WorldSize = workload.MultiplyCounts(available, in.ProcessesPerNode)
	default:
		in.WorldSize = workload.MultiplyCounts(in.Nodes, in.ProcessesPerNode)
	}
}

// getAvailableNodes returns the number of allocated nodes on which the launcher can start processes, or nil.
func (in *Invocation) getAvailableNodes() symbolic.Value {
	switch context := in.Step.Context; {
	case context.Spawner == workload.Srun:
		return context.Nodes
	case context.Spawner == workload.BatchShell && (context.Group.Nodes.PositiveInt() == 1 || in.Mode == workload.Once):
		return context.Group.Nodes
	}
	return nil
}

// resolveRendezvous sets Step.Rendezvous from Mode and the roles of the settings, and returns it.
// A launcher that has an Endpoint option requires it for a rendezvous that is not static.
func (in *Invocation) resolveRendezvous() *workload.Rendezvous {
	r := &in.Step.Rendezvous
	if in.Mode != workload.PerNode && !in.HasRole(workload.Address) {
		*r = workload.NewEnvRendezvous(in.Step.Env)
		return r
	}
	*r = workload.Rendezvous{Kind: workload.DynamicRendezvous, Backend: in.Get(workload.Backend).Value}
	if in.HasRole(workload.Standalone) {
		r.Kind = workload.StandaloneRendezvous
	} else if r.Backend == nil || r.Backend.Is("static") {
		r.Kind = workload.StaticRendezvous
	}
	role := workload.Address
	if in.HasRole(workload.Endpoint) || r.Kind != workload.StaticRendezvous && in.Options.GetName(workload.Endpoint) != "" {
		role = workload.Endpoint
	}
	r.Address, r.AddressOption = in.Get(role), in.Options.GetName(role)
	r.Port = r.Address.Option
	if r.Host, r.Port.Value, _ = r.Address.Value.Cut(":"); role == workload.Address {
		r.Port = in.Get(workload.Port).Option
	}
	return r
}
