package rules

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkRendezvous(w *workload.Workload, step *workload.Step) diag.List {
	if isDirect(step) {
		return checkEnvRendezvous(w, step)
	}
	if !isPerNode(step) {
		return nil
	}
	l := step.Launch
	isMultiNode, isCertain := expectsMultipleNodes(step)
	if diagnostics := checkPort(step, isMultiNode && isCertain); diagnostics != nil {
		return diagnostics
	}
	if standalone := l.Get(workload.Standalone); standalone.Name != "" && (isMultiNode && isCertain || step.Context.Nodes.PositiveInt() > 1) {
		d := diag.BrokenRendezvous.Errorf(standalone.Locate(l.Pos), "with %s each %s runs a separate rendezvous", standalone.Name, getNodeNoun(step)).
			WithSuggestion("use %s=c10d with %s set to the first %s", l.Options.GetName(workload.Backend), step.Rendezvous.AddressOption, getNodeNoun(step))
		return workload.DowngradeOnDefault(downgradeIf(!isMultiNode && mayBeIndependent(w, step), d), l.Get(workload.Nodes).Value, step.Context.Nodes)
	}
	// For a launcher in the batch shell, node-count-mismatch reports the root cause.
	if !isMultiNode || step.Context.Spawner == workload.BatchShell {
		return nil
	}
	for _, check := range []func(*workload.Workload, *workload.Step) (diag.Diagnostic, bool){checkRendezvousAddress, checkSharedSettings} {
		if d, ok := check(w, step); ok {
			return workload.DowngradeOnDefault(downgradeIf(!isCertain, d), l.Get(workload.Nodes).Value, step.Rendezvous.Address.Value, step.Rendezvous.Backend)
		}
	}
	return nil
}

// checkPort reports a port that is out of range, or ephemeral although isMultiNode is set.
func checkPort(step *workload.Step, isMultiNode bool) diag.List {
	option := step.Rendezvous.Port
	port, known := option.Value.Int()
	d := diag.BrokenRendezvous.Errorf(option.Locate(step.Launch.Pos), "there is no port %d", port)
	switch {
	case !known || step.Rendezvous.Kind == workload.StandaloneRendezvous:
		return nil
	case port == 0 && isMultiNode:
		d.Message = "port 0 selects an ephemeral port, which the other nodes cannot know"
	case port <= math.MaxUint16:
		return nil
	}
	return workload.DowngradeOnDefault(workload.AddOriginNote(d, option.Value).WithSuggestion("use a port from 1024 to 65535"), option.Value)
}

func checkRendezvousAddress(w *workload.Workload, step *workload.Step) (diag.Diagnostic, bool) {
	l, noun := step.Launch, getNodeNoun(step)
	r := step.Rendezvous
	address, host, isStatic := r.Address, r.Host, r.Kind == workload.StaticRendezvous
	_, backendKnown := r.Backend.KnownText()
	// The first pod may use localhost.
	mayBeFirst := !mayHaveReplicas(step) && (step.Context.Spawner != workload.Kubelet || step.Context.Group == w.Groups[0])
	switch {
	case address.Name == "" && (l.Incomplete || mayBeFirst || r.InfersAddress || !isStatic && !backendKnown):
	case address.Name == "":
		d := diag.BrokenRendezvous.Errorf(l.Pos, "%s is given no %s, so each %s connects to itself for the rendezvous", l.Name, r.AddressOption, noun)
		if ignored := l.Get(workload.Address); ignored.Name != "" {
			d = d.WithNote(ignored.Pos, "only a static rendezvous uses %s", ignored.Name)
		} else if variable := step.Env.Get("MASTER_ADDR"); variable != nil {
			d = d.WithNote(variable.Pos(), "it does not read MASTER_ADDR")
		}
		return d.WithSuggestion("pass the first %s's name as %s", noun, r.AddressOption), true
	case r.Defect != nil:
		return *r.Defect, true
	case isStatic && !l.Incomplete && host.Has(symbolic.OtherHost) && l.Get(workload.NodeRank).Value.Has(symbolic.NodeRank, symbolic.TaskRank):
		d := diag.BrokenRendezvous.Errorf(address.Locate(l.Pos), "the address is that of a later node, but rank 0 listens on the first")
		return workload.AddOriginNote(d, host).WithSuggestion("take the first line of scontrol show hostnames"), true
	case !mayBeFirst || step.Context.Spawner == workload.Kubelet && !isLoopback(host) && !host.Has(symbolic.CurrentHost):
		return checkHost(w, step, workload.Option{Value: host, Pos: address.Pos})
	}
	return diag.Diagnostic{}, false
}

// checkHost reports an address that does not resolve to the same host on every node.
func checkHost(w *workload.Workload, step *workload.Step, address workload.Option) (diag.Diagnostic, bool) {
	host, noun := address.Value, getNodeNoun(step)
	d := workload.AddOriginNote(diag.BrokenRendezvous.Errorf(address.Locate(step.Pos), ""), host).WithSuggestion("use the name of the first %s", noun)
	switch {
	case isLoopback(host):
		d.Message = "each " + noun + " connects to itself for the rendezvous, at " + host.String()
	case host.Has(symbolic.CurrentHost):
		d.Message = "each " + noun + " evaluates this address to its local host"
	case host.Has(symbolic.HostList, symbolic.HostRange):
		d.Message, d.Suggestion = "this is the list of all nodes, not the address of one", "take the first line of scontrol show hostnames"
	case isNonexistentPod(w, host):
		d.Message, d.Suggestion = "no pod is called "+host.String(), "the first pod is "+w.Groups[0].Address
	}
	return d, d.Message != ""
}

func isLoopback(host symbolic.Value) bool {
	address, err := netip.ParseAddr(host.Pattern())
	return host.Is("localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// isNonexistentPod reports whether host has the form of a pod name of w, but matches no pod. Any other name may belong
// to a Service or an etcd that is defined elsewhere.
func isNonexistentPod(w *workload.Workload, host symbolic.Value) bool {
	name, known := host.KnownText()
	label, _, _ := strings.Cut(name, ".")
	baseName := trimPodIndexes(label)
	if !known || baseName == label || strings.Contains(name, "$") || strings.Contains(label, "etcd") || slices.Contains(w.Services, label) {
		return false
	}
	return !slices.ContainsFunc(w.Groups, func(group *workload.Group) bool {
		first, subdomain, _ := strings.Cut(group.Address, ".")
		domain := strings.TrimPrefix(name, label) + "."
		return group.Address == "" || trimPodIndexes(first) == baseName && (subdomain == "" || strings.HasPrefix(domain, "."+subdomain+"."))
	})
}

// trimPodIndexes turns "lm-node-0-3" into "lm-node".
func trimPodIndexes(label string) string {
	for {
		trimmed, ok := strings.CutSuffix(strings.TrimRight(label, "0123456789"), "-")
		if !ok || len(trimmed) == len(label)-1 {
			return label
		}
		label = trimmed
	}
}

// checkSharedSettings reports a port, an endpoint or a rendezvous ID that differs between nodes.
func checkSharedSettings(w *workload.Workload, step *workload.Step) (diag.Diagnostic, bool) {
	l := step.Launch
	roles := []cmdline.Role{workload.Endpoint, workload.RendezvousID}
	if step.Rendezvous.Address.Role != workload.Endpoint {
		roles = []cmdline.Role{workload.Port}
	} else if step.Rendezvous.Kind == workload.StaticRendezvous {
		roles = roles[:1]
	}
	for _, role := range roles {
		setting := l.Get(role)
		d := diag.BrokenRendezvous.Errorf(setting.Locate(l.Pos), "%s is not the same on every %s, so the rendezvous never completes", setting.Name, getNodeNoun(step))
		if mayHaveReplicas(step) && variesByTask(setting.Value) {
			return workload.AddOriginNote(d, setting.Value).WithSuggestion("compute it once per job, for example from the job ID"), true
		}
		for peer := range listPeers(w, step) {
			peerSetting := peer.Launch.Get(role)
			_, isKnown := setting.Value.KnownText()
			_, isPeerKnown := peerSetting.Value.KnownText()
			differs := isKnown && isPeerKnown && !setting.Value.ProvablyEqual(peerSetting.Value)
			if differs && role != workload.Endpoint && peer.Pos.Line() < step.Pos.Line() && joinsPeers(step) {
				return d.WithNote(peerSetting.Locate(peer.Pos), "%s has %s", peer.Context.Group.Name, peerSetting.Value), true
			}
		}
	}
	return diag.Diagnostic{}, false
}

func variesByTask(v symbolic.Value) bool {
	return v.Has(symbolic.PerTask, symbolic.NodeRank, symbolic.TaskRank, symbolic.CurrentHost)
}

// checkEnvRendezvous checks the variables from which torch.distributed finds rank 0.
func checkEnvRendezvous(w *workload.Workload, step *workload.Step) diag.List {
	address, port := step.Rendezvous.Host, step.Rendezvous.Port.Value
	if step.Context.Tasks.PositiveInt() > 1 && variesByTask(port) {
		return diag.List{diag.BrokenRendezvous.Warnf(workload.Option{Value: port}.Locate(step.Pos), "MASTER_PORT is not the same in every process")}
	}
	for _, arg := range step.Args {
		_, url, _ := arg.Cut("tcp://")
		if host, _, _ := url.Cut(":"); step.Context.Nodes.PositiveInt() > 1 && isLoopback(host) {
			d, _ := checkHost(w, step, workload.Option{Value: host})
			return diag.List{downgradeIf(true, d)} // it may be a default that the program replaces
		}
	}
	if address == nil || step.Context.Nodes.PositiveInt() < 2 && !isNonexistentPod(w, address) {
		return nil
	}
	if d, ok := checkHost(w, step, workload.Option{Value: address}); ok {
		// On Slurm, programs often derive the address from the node list.
		return workload.DowngradeOnDefault(downgradeIf(w.Source == workload.Sbatch && !isLoopback(address) || countTotalNodes(w) < 2, d), address, step.Context.Nodes)
	}
	return nil
}
