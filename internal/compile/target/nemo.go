package target

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/yamlout"
)

// nemoValues are the values of the chart in GoogleCloudPlatform/nvidia-nemo-on-gke. Every key is written, because an
// omitted key inherits the chart's example value.
type nemoValues struct {
	Queue   *string `json:"queue"`
	Volumes struct {
		SSDMountPath string      `json:"ssdMountPath"`
		PVCMounts    []nemoMount `json:"pvcMounts"`
		GCSMounts    []nemoMount `json:"gcsMounts"`
	} `json:"volumes"`
	GCSDownload struct {
		Source string `json:"source"`
		Target string `json:"target"`
	} `json:"gcsDownload"`
	Workload struct {
		Image       string     `json:"image"`
		Script      string     `json:"torchDistributedTarget"`
		GPUs        int        `json:"gpus"`
		Arguments   []nemoPair `json:"arguments"`
		TensorBoard *string    `json:"embeddedTensorboardTarget"`
	} `json:"workload"`
	Networking struct {
		EnableTCPX   bool       `json:"enableTcpx"`
		Repository   string     `json:"tcpxRepository,omitempty"`
		Daemon       string     `json:"tcpxDaemonVersion,omitempty"`
		Plugin       string     `json:"tcpxPluginVersion,omitempty"`
		NCCLSettings []nemoPair `json:"ncclSettings"`
		TCPXSettings []nemoPair `json:"tcpxSettings"`
	} `json:"networking"`
}

type nemoMount struct {
	Claim     string `json:"name,omitempty"`
	Bucket    string `json:"bucketName,omitempty"`
	MountPath string `json:"mountPath"`
}

type nemoPair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const (
	nemoNodeGPUs   = 8
	nemoSuggestion = "remove it, or use the jobset target or the built-in chart"
)

// nemoFields are the fields that the chart supports, or that apply only to other targets.
var nemoFields = strings.Fields(`name target image profile nodes gpusPerNode gpus env mounts downloads parallel batch
	helm slurm hardware volumes defaults maxTime run run.launcher run.script run.args run.flags run.processesPerNode
	kubernetes kubernetes.queue kubernetes.env kubernetes.namespace`)

// nemoChartEnvPrefixes are the name prefixes of the variables that the chart sets for its sidecar.
var nemoChartEnvPrefixes = strings.Fields(`LD_LIBRARY_PATH NCCL_GPUDIRECTTCPX_ NCCL_SOCKET_IFNAME NCCL_DYNAMIC_CHUNK_SIZE
	NCCL_P2P_ NCCL_CROSS_NIC NCCL_ALGO NCCL_PROTO NCCL_NET_GDR_LEVEL`)

type nemoWriter struct {
	*plan.Role
	values      nemoValues
	diagnostics diag.List
}

func writeNemo(p *plan.Plan) (Output, diag.List) {
	w := &nemoWriter{Role: p.GetTrainers()}
	w.checkFields()
	w.checkProcessLayout()
	w.setWorkload()
	w.setStorage()
	w.setNetworking()
	w.diagnostics.Add(p.At("helm", "chart").Warnf(diag.MaskedFailure, "the nemo-on-gke chart reports a crashed run as a success").
		WithSuggestion(`use the built-in chart or the jobset target, with the launcher "direct"`))
	if queue := p.Job.Kubernetes.Queue; queue != "" {
		w.values.Queue = &queue
	}
	if runID := p.Job.Build.RunID; runID != "" {
		w.values.Networking.NCCLSettings = append(w.values.Networking.NCCLSettings, nemoPair{"JOB_ID", p.GetJobID()}, nemoPair{"RUN_ID", runID})
	}
	name, nameDiagnostics := resolveObjectName(p, kube.IndexedJob, kube.Role{Pods: w.NodeCount})
	output, renderDiagnostics := renderYAML(p, w.values, func(document yamlout.Document) error { return document.Merge(p.Job.Helm.Values) })
	output.Text = slices.Insert(output.Text, min(len(formatHeader(p)), len(output.Text)),
		fmt.Appendf(nil, "# Install the nemo-on-gke chart with these values as the release %s.\n", name)...)
	return output, slices.Concat(w.diagnostics, renderDiagnostics, nameDiagnostics)
}

func (w *nemoWriter) reject(ref job.FieldRef, reason string, args ...any) {
	w.diagnostics.Add(w.NewUnsupportedFieldError(ref, "the nemo-on-gke chart "+reason, args...).WithSuggestion(nemoSuggestion))
}

func (w *nemoWriter) checkFields() {
	w.Root.Walk(func(path job.Path, field *job.Field) bool {
		isEmpty := field.Kind <= job.List && len(field.Fields) == 0 && field.Name != "command" && field.Name != "resume" || field.Name == "retries" && field.Text == "0"
		if !isEmpty && !slices.Contains(nemoFields, path.String()) {
			w.reject(w.At(path...), "has no value for it")
		}
		return len(path) == 1 && (field.Name == "run" || field.Name == "kubernetes")
	})
	if namespace := w.Job.Kubernetes.Namespace; namespace != "" && namespace != "default" {
		w.reject(w.At("kubernetes", "namespace"), "runs only in the namespace default")
	}
	if ref := w.At("helm", "values", "workload", "gpus"); ref.IsSpecified() && ref.Field().Text != strconv.Itoa(w.GetGPUCount()) {
		w.diagnostics.Add(ref.Errorf(diag.GPUCountMismatch, "%s is %s, but the job has %s", ref, ref.Field().Text, diag.FormatCount(w.GetGPUCount(), "GPU")).WithSuggestion("remove it"))
	}
	if ref := w.At("helm", "values", "networking", "enableTcpx"); ref.IsSpecified() && ref.Field().Kind != job.Bool {
		w.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s must be true or false: the chart treats any string as true", ref).WithSuggestion("remove the quotes"))
	}
}

func (w *nemoWriter) checkProcessLayout() {
	if w.GPUsPerNode == 0 || w.GPUsPerNode != min(w.GetGPUCount(), nemoNodeGPUs) {
		w.reject(w.Ref.At("gpusPerNode"), "supports 1 to %d GPUs on one node, or full nodes of %[1]d", nemoNodeGPUs)
	} else if w.ProcessesPerNode != w.GPUsPerNode {
		w.reject(w.Ref.At("run", "processesPerNode"), "starts one process for each GPU")
	}
	if ref := w.Ref.At("run", "launcher"); ref.IsSpecified() && w.Launcher != launcher.Direct {
		w.reject(ref, `starts each process itself, as the launcher "direct" does`)
	}
}

// formatTemplateValue returns value for the chart to interpolate between double quotes. If isShellExpanded, a shell then
// splits and globs it.
func (w *nemoWriter) formatTemplateValue(ref job.FieldRef, value word.Word, isShellExpanded bool) string {
	text, isLiteral := value.Text()
	switch {
	case !isLiteral:
		w.reject(ref, "does not expand variables")
	case strconv.Quote(text) != `"`+text+`"`:
		w.reject(ref, "would corrupt quotes, backslashes and line breaks")
	case strings.Contains(text, "<no value>"):
		w.reject(ref, "is rendered by Helm, which deletes <no value>")
	case isShellExpanded && strings.ContainsAny(text, " *?"):
		w.reject(ref, "would split it at spaces and expand * and ?")
	}
	return pod.Escape(text)
}

func (w *nemoWriter) setWorkload() {
	workload := &w.values.Workload
	workload.Image, workload.GPUs, workload.Arguments = w.Image, w.GetGPUCount(), []nemoPair{}
	w.diagnostics.Add(pod.CheckImage(w.Role)...)
	if w.Run.Script == nil {
		return
	}
	workload.Script = w.formatTemplateValue(w.Ref.At("run", "script"), w.Run.Script.Word, true)
	for i, argument := range w.Launch.Program[1:] {
		text, _ := argument.Text()
		name, _, isOverride := strings.Cut(text, "=")
		ref := w.Ref.At("run", "args").Item(i)
		if i >= len(w.Run.Args) {
			ref = w.Ref.At("run", "flags", text[:min(len(name)+1, len(text))])
		}
		if !isOverride || strings.IndexAny(name, "-~") == 0 {
			w.reject(ref, `passes only Hydra overrides, such as "trainer.max_steps=": 100`)
			return
		}
		// The chart prefixes each override with +, and passes trainer.num_nodes itself.
		name, value, _ := strings.Cut(strings.TrimPrefix(w.formatTemplateValue(ref, argument, true), "+"), "=")
		if strings.TrimPrefix(name, "+") != "trainer.num_nodes" {
			workload.Arguments = append(workload.Arguments, nemoPair{name, value})
		}
	}
}

func (w *nemoWriter) setStorage() {
	volumes := &w.values.Volumes
	volumes.PVCMounts, volumes.GCSMounts = []nemoMount{}, []nemoMount{}
	var names []string
	for _, m := range w.Mounts {
		mount, name := nemoMount{m.PVC, m.GCS, w.formatTemplateValue(m.Ref, word.Literal(m.Path), false)}, m.PVC+m.GCS
		switch {
		case m.SubPath != "" || m.ReadOnly:
			w.reject(m.Ref, "mounts only entire, writable volumes")
		case m.Scratch != nil && m.Scratch.Limit.IsZero() && volumes.SSDMountPath == "":
			volumes.SSDMountPath = mount.MountPath
		case name == "":
			w.reject(m.Ref, "mounts only claims, buckets and one scratch: true")
		case kube.ValidateDNSLabel(name) != nil || slices.Contains(names, name):
			w.reject(m.Ref, "names each volume after its claim or bucket, so that must be unique and free of dots and underscores")
		case m.PVC != "":
			volumes.PVCMounts = append(volumes.PVCMounts, mount)
		default:
			volumes.GCSMounts = append(volumes.GCSMounts, mount)
		}
		names = append(names, name)
	}
	for i, download := range w.Job.Downloads {
		ref := w.At("downloads", download.Key)
		w.values.GCSDownload.Source = w.formatTemplateValue(ref, word.Literal(download.Value), true)
		w.values.GCSDownload.Target = w.formatTemplateValue(ref, word.Literal(download.Key), true)
		if w.UsesKueue() {
			w.diagnostics.Add(ref.Warnf(diag.NeverCompletes, "the nemo-on-gke chart downloads in an init container, so Kueue requeues the job without limit if the copy exceeds 30 minutes").
				WithSuggestion("use the built-in chart, or mount the bucket with gcs"))
		}
		switch isMounted := w.FindMount(download.Key) != nil; {
		case i > 0:
			w.reject(ref, "downloads only one directory")
		case !isMounted && volumes.SSDMountPath != "":
			w.reject(ref, "downloads only into a mount")
		case !isMounted:
			volumes.SSDMountPath = path.Clean(w.values.GCSDownload.Target)
		}
	}
	// The chart always mounts the node's SSD, so it needs an unused path.
	for candidate := "/ssd"; volumes.SSDMountPath == ""; candidate += "-local" {
		if w.FindMount(candidate) == nil {
			volumes.SSDMountPath = candidate
		}
	}
}

func (w *nemoWriter) setNetworking() {
	networking := &w.values.Networking
	networking.NCCLSettings, networking.TCPXSettings = []nemoPair{}, []nemoPair{}
	if fabric := w.Fabric; fabric != nil && fabric.TCPX == nil {
		w.reject(w.At("profile"), "supports only the TCPX fabric, so %s would be unused", fabric.Name)
	} else if fabric != nil {
		networking.EnableTCPX = true
		networking.Repository, networking.Daemon, networking.Plugin = fabric.TCPX.Repository, fabric.TCPX.Daemon, fabric.TCPX.Plugin
	}
	isSetByChart := func(name string) bool {
		return slices.ContainsFunc(nemoChartEnvPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	for _, variable := range w.Job.Env {
		if variable.Value == nil && isSetByChart(variable.Key) {
			w.reject(w.At("env", variable.Key), "always sets it")
		}
	}
	for _, variable := range w.Env {
		pair := nemoPair{variable.Name, w.formatTemplateValue(variable.Ref, variable.Value, false)}
		switch {
		case variable.IsFromHardware() && isSetByChart(variable.Name):
		case variable.Name == "OMP_NUM_THREADS":
			w.reject(variable.Ref, "always sets it to 12")
		case networking.EnableTCPX && strings.HasPrefix(variable.Name, "NCCL_GPUDIRECTTCPX_"):
			networking.TCPXSettings = append(networking.TCPXSettings, pair) // only tcpxSettings override the chart's values
		default:
			networking.NCCLSettings = append(networking.NCCLSettings, pair)
		}
	}
}
