package workload

import "trainc.dev/trainc/internal/symbolic"

// PropertyName identifies a setting that a site's policy can restrict. It is the dotted path of the equivalent job field.
type PropertyName string

// The property names.
const (
	Image          PropertyName = "image"
	TimeLimit      PropertyName = "time"
	Partition      PropertyName = "slurm.partition"
	Account        PropertyName = "slurm.account"
	QOS            PropertyName = "slurm.qos"
	Constraint     PropertyName = "slurm.constraint"
	Exclusive      PropertyName = "slurm.exclusive"
	Namespace      PropertyName = "kubernetes.namespace"
	Queue          PropertyName = "kubernetes.queue"
	Priority       PropertyName = "kubernetes.priority"
	ServiceAccount PropertyName = "kubernetes.serviceAccount"
)

// Property is one occurrence of a setting that a policy can restrict. A workload may have several with the same Name.
type Property struct {
	Name  PropertyName
	Value symbolic.Value
	// IsFallback is set on a TimeLimit that applies only if a limit inside each pod does not.
	IsFallback bool
}

// Request is what a scheduler is asked for: the part of a workload that a policy applies to.
type Request struct {
	// HasPartitions is set if the scheduler has partitions.
	HasPartitions bool
	// Partition is the comma-separated list of partitions that the request names, or nil.
	Partition  symbolic.Value
	Properties []Property
	Groups     []*Group
	// TotalGPUs is set if the request specifies its GPUs for all nodes together.
	TotalGPUs symbolic.Value
}

// AddProperty appends a property to r, unless value is nil.
func (r *Request) AddProperty(name PropertyName, value symbolic.Value) {
	if value != nil {
		r.Properties = append(r.Properties, Property{Name: name, Value: value})
	}
}
