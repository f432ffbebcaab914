package explain

import (
	"cmp"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// kindDescriptions describes the kinds of value that are known only at run time.
var kindDescriptions = map[symbolic.Kind]string{
	symbolic.FirstHost:   firstNode,
	symbolic.OtherHost:   "a later node",
	symbolic.CurrentHost: "each node's own",
	symbolic.HostList:    "the list of all nodes",
	symbolic.NodeRank:    "the node's index",
	symbolic.TaskRank:    "the task's index",
	symbolic.JobWide:     "the same for the whole job",
	symbolic.PerTask:     "different in each process",
}

func (r workloadReader) readRendezvous(step *workload.Step) {
	resolved, defaults, result := step.Rendezvous, step.Rendezvous.Defaults, &r.Rendezvous
	if resolved.Kind == workload.StandaloneRendezvous {
		*result = Rendezvous{Backend: "standalone", Address: kindDescriptions[symbolic.CurrentHost], Port: "any free port"}
		return
	}
	formatSetting := func(name string, value symbolic.Value, defaultText string) string {
		if value == nil && defaultText != "" {
			return defaultText + " (" + step.Launch.Name + "'s default)"
		}
		return r.readSetting(name, value)
	}
	result.Backend = cmp.Or(r.readSetting("backend", resolved.Backend), defaults.Backend)
	result.Address = formatSetting("address", resolved.Host, defaults.Host)
	result.Port = formatSetting("port", resolved.Port.Value, defaults.Port)
	switch resolved.Kind {
	case workload.StaticRendezvous:
		result.NodeRank = formatSetting("nodeRank", step.Launch.Get(workload.NodeRank).Value, defaults.NodeRank)
	case workload.DynamicRendezvous:
		result.ID = r.readSetting("id", step.Launch.Get(workload.RendezvousID).Value)
		if defaults.Backend != "" {
			result.NodeRank = "assigned at the rendezvous"
		}
	}
}

// readSetting records v as the named rendezvous setting, and returns its description.
func (r workloadReader) readSetting(name string, v symbolic.Value) string {
	if v == nil {
		return ""
	}
	r.recordValue("rendezvous."+name, v)
	part := v[0]
	switch description := kindDescriptions[part.Kind]; {
	case len(v) > 1 || description == "" || part.Secret != "":
		return formatValue(v, r.masker)
	case part.Kind == symbolic.JobWide, part.Kind == symbolic.FirstHost && !hasShellExpansion(part.Text):
		return part.Text + " (" + description + ")"
	default:
		return description
	}
}
