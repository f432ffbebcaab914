package kube

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// nemoChart describes the chart of Google's nvidia-nemo-on-gke.
var nemoChart = Chart{
	MatchText: func(text string) bool {
		return strings.Contains(text, "torchDistributedTarget:") && strings.Contains(text, "\nnetworking:")
	},
	Read: readNemoValues,
}

// nemoGPUsPerNode is fixed in the chart.
const nemoGPUsPerNode = 8

// readNemoValues reads values for the chart of Google's nvidia-nemo-on-gke,
// which validates none of them.
func readNemoValues(root *yamldoc.Node) *Job {
	settings := root.Get("workload")
	if settings == nil {
		return nil
	}
	j := &Job{Workload: &workload.Workload{Source: HelmValues.Source, Pos: settings.Pos()}, Kind: HelmValues, Object: root}
	for name, value := range settings.Fields() {
		if name == "image" && value.Text == "" && !value.IsIncomplete() {
			j.Diagnostics.Add(diag.InvalidField.Errorf(value.Pos(), "workload.image is empty, so Kubernetes rejects the chart's Job").
				WithSuggestion("set workload.image; if --set always does, suppress this diagnostic"))
		}
	}
	if tcpx := root.Get("networking", "enableTcpx"); tcpx != nil && tcpx.Kind == yamldoc.String {
		switch strings.ToLower(tcpx.Text) {
		case "false", "no", "off", "0":
			j.Diagnostics.Add(diag.InvalidField.Errorf(tcpx.Pos(), "the string %q enables TCPX, since the chart treats any non-empty string as true", tcpx.Text).
				WithSuggestion("write false without quotes"))
		}
	}
	if target := settings.Get("embeddedTensorboardTarget"); target.String() != "" {
		j.Diagnostics.Add(diag.NeverCompletes.Warnf(target.Pos(), "TensorBoard keeps the first pod, and its GPUs, after training ends").
			WithSuggestion("set it to null, and run TensorBoard elsewhere"))
	}
	j.addNemoStep(settings)
	j.readProperties()
	networking := root.Get("networking")
	if repository, daemon := ReadScalar(networking.Get("tcpxRepository")), ReadScalar(networking.Get("tcpxDaemonVersion")); repository != nil && daemon != nil {
		j.AddProperty(workload.Image, slices.Concat(repository, symbolic.Text("/", daemon.Pos()), daemon))
	}
	return j
}

// addNemoStep adds the step that the chart runs: one Python process for each GPU.
func (j *Job) addNemoStep(settings *yamldoc.Node) {
	total := readCount(settings, "gpus", nil)
	gpuCount, pos := total.PositiveInt(), total.Pos()
	if gpuCount == 0 {
		if _, isNumber := total.Int(); isNumber {
			j.Diagnostics.Add(diag.GPUCountMismatch.Errorf(pos, "workload.gpus must be at least 1"))
		}
		j.MarkUnresolved(j.Pos, "workload.gpus is unknown")
		return
	}
	nodes, perNode := max(1, gpuCount/nemoGPUsPerNode), min(gpuCount, nemoGPUsPerNode)
	if processCount := nodes * perNode; processCount != gpuCount {
		j.Diagnostics.Add(diag.GPUCountMismatch.Errorf(pos, "the chart starts %d processes, but the world size is %d", processCount, gpuCount).
			WithNote(source.Span{}, "above %d GPUs the chart rounds workload.gpus down to entire nodes", nemoGPUsPerNode).
			WithSuggestion("use %d or %d", processCount, processCount+nemoGPUsPerNode))
	}
	group := &workload.Group{
		Pos: pos, Nodes: symbolic.Number(nodes, pos), GPUs: symbolic.Number(perNode, pos), Pod: &workload.Pod{Object: j.Object, Incomplete: true},
	}
	execContext := &workload.ExecContext{
		Spawner: workload.Kubelet, Pos: pos, Group: group, Nodes: group.Nodes, GPUs: group.GPUs,
		Tasks: symbolic.Number(nodes*perNode, pos), TasksPerNode: group.GPUs,
	}
	target := settings.Get("torchDistributedTarget")
	step := &workload.Step{Command: &workload.Command{Pos: target.Pos(), Context: execContext}, Program: ReadScalar(target)}
	step.Counts.Partial = true
	for _, argument := range settings.Get("arguments").Items() {
		name, value := argument.Get("name"), argument.Get("value")
		step.Args = append(step.Args, symbolic.Text("+"+name.String()+"="+value.String(), name.Pos()))
		if strings.ContainsAny(strings.TrimSpace(value.String()), " \"") && !strings.ContainsAny(value.Text, "<$") {
			j.Diagnostics.Add(diag.InvalidField.Warnf(value.Pos(), "the chart does not quote this value, so a space or a double quote breaks it"))
		}
	}
	for _, setting := range j.Object.Get("networking", "ncclSettings").Items() {
		name, value := setting.Get("name"), setting.Get("value")
		step.Env = append(step.Env, workload.Variable{Name: name.String(), Value: symbolic.Text(value.String(), value.Pos()), Pos: name.Pos()})
	}
	j.Groups, j.Steps = []*workload.Group{group}, []*workload.Step{step}
}
