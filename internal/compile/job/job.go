// Package job represents a job as typed data, after its profile, defaults and derived values have been applied. The CUE
// package trainc.dev/schemas documents each field.
package job

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/sizing"
)

// Job is one job. Its size, parallel sizes and batch are complete and consistent.
type Job struct {
	// Source contains the same values with their positions and origins.
	Source `json:"-"`
	Build  Build `json:"-"`

	Name        string
	Target      string
	Image       string
	Nodes       int
	GPUsPerNode int
	GPUs        int
	Elastic     *Elastic
	Time        Duration
	Retries     int
	Resume      *Resume
	Resources   Resources
	Run         Run
	Env         Env
	Secrets     Map[Secret]
	Mounts      Map[Volume]
	Files       Map[File]
	Downloads   Map[string]
	Parallel    sizing.Parallel
	Batch       sizing.Batch
	Kubernetes  Kubernetes
	Slurm       Slurm
	Helm        Helm

	Hardware *Hardware // nil without a profile; shared between jobs, so read-only
	Volumes  Map[Volume]
	MaxTime  Duration
}

// Build is what the jobs of one build of a file have in common.
type Build struct {
	RunID    string // or "" without --run-id
	JobCount int
}

// Elastic is the range of node counts that a job accepts.
type Elastic struct{ MinNodes, MaxNodes int }

// Resume configures restarts after time limits and preemptions. Zero means unset.
type Resume struct {
	Signal string
	Grace  Duration
	Max    int
}

// Resources are a job's requests for each node. Zero means unset.
type Resources struct {
	CPUs                     CPUs
	Memory, MemoryLimit, Shm Size
	Devices                  Map[int]
}

// Run specifies the program and its launcher.
type Run struct {
	Launcher         string
	Script           *Text
	Module           string
	Command          []Text // empty but not nil for the image's entrypoint
	Shell            string
	Args             []Text
	Flags            Map[Flag]
	LauncherArgs     []Text
	Wrapper          []Text
	ProcessesPerNode int
	Setup            OneOrMore[string]
	Workdir          *Text
	Port             int
}

// Env maps variables to values. A nil value removes the variable.
type Env = Map[*Text]

// Secret specifies where each scheduler reads a variable's value.
type Secret struct {
	Name, Key string
	File      *Text
}

// Volume is storage of one kind.
type Volume struct {
	PVC       string
	Host      *Text
	NFS       *NFS
	GCS       string
	ConfigMap string
	Secret    string
	Scratch   *Scratch
	Volume    string
	SubPath   string
	ReadOnly  bool
}

// NFS is an exported directory.
type NFS struct{ Server, Path string }

// Kubernetes contains the settings of the Kubernetes targets.
type Kubernetes struct {
	Namespace        string
	Queue            string
	Priority         string
	Topology         struct{ Required, Preferred string }
	Labels           Map[Scalar]
	Annotations      Map[Scalar]
	NodeSelector     Map[Scalar]
	Tolerations      []corev1.Toleration
	ServiceAccount   string
	ImagePullSecrets []string
	Env              Env
	Setup            OneOrMore[string]
	Pod              json.RawMessage
	Spec             json.RawMessage
}

// Slurm contains the settings of the sbatch target.
type Slurm struct {
	Partition     string
	Account       string
	QOS           string
	Constraint    string
	Exclude       OneOrMore[string]
	Exclusive     bool
	Output, Error string
	Mail          *Mail
	Array         *Array
	GPURequest    string
	GPUType       string
	Container     string
	Modules       []string
	Conda, Venv   *Text
	Env           Env
	Setup         OneOrMore[string]
	Directives    Map[Text]
	SrunArgs      []Text
	ContainerArgs []Text
}

// Array puts a job into its file's job array.
type Array struct{ MaxParallel int }

// Mail specifies the recipient and the events of Slurm's notifications.
type Mail struct {
	User string
	Type OneOrMore[string]
}

// UsesExternalChart reports whether the output is values for a chart that is not trainc's.
func (j *Job) UsesExternalChart() bool {
	return j.Target == "helm" && j.Helm.Chart != "" && j.Helm.Chart != "trainc"
}

// DownloadImage is the image of the init containers that copy a job's downloads.
const DownloadImage = "gcr.io/google.com/cloudsdktool/google-cloud-cli:stable"

// NormalizeImage returns image without a docker:// prefix, and with / in place of pyxis's #.
func NormalizeImage(image string) string {
	return strings.Replace(strings.TrimPrefix(image, "docker://"), "#", "/", 1)
}

// Helm contains the settings of the helm target.
type Helm struct {
	Chart  string
	Values json.RawMessage
}
