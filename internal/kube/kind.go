// Package kube describes the kinds of Kubernetes object that run a job, and the Helm charts that render one.
//
// Each kind is one file: how to recognize it, where its pod templates and replica counts are, what its
// operator injects, and what the operator rejects. The manifest reader evaluates the containers.
package kube

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// Kinds lists the kinds that the manifest reader recognizes.
var Kinds = []*Kind{
	JobSet,
	PyTorchJob,
	TrainJob,
	Volcano,
	IndexedJob,
	MPIJob,
	TFJob,
	JAXJob,
	RayJob,
	BarePod,
}

// Charts lists the Helm charts whose values the manifest reader recognizes.
var Charts = []Chart{nemoChart, traincChart}

// HelmValues is the kind of a values file that does not contain a Kubernetes spec.
var HelmValues = &Kind{Source: "helm"}

// unrankedOperator is the operator of a kind that assigns no node ranks to its pods.
var unrankedOperator = workload.Operator{
	RankVariable: "RANK", RankPrerequisite: "use a PyTorchJob, whose operator sets RANK", IsGeneralPurpose: true,
}

// Kind describes a kind of Kubernetes object that runs a job.
type Kind struct {
	Source workload.Source // also the name of the target that writes the kind
	// Name and APIVersion are the values of the fields kind and apiVersion. Any version of the API group is read.
	Name, APIVersion string
	// SpecField is a field of spec that identifies the kind. A kind without one has Keywords.
	SpecField string
	// Keywords, if set, restrict reading to the files that contain one of them.
	Keywords []string

	Operator          workload.Operator
	ConditionalLabels []ConditionalLabel
	// DeriveName returns the type and the suffix of the longest name that the operator derives from the job's name.
	DeriveName func(Role) (nameType, suffix string)
	// AllowsLeadingDigit is set if the operator creates no Service with the job's name.
	AllowsLeadingDigit bool

	// Read validates the spec, and adds a PodSet for each pod template.
	Read func(*Job)
	// Check, if set, runs after the containers are evaluated, so it can inspect the job's Steps.
	Check func(*Job)
	// CheckDNS, if set, checks that pod can resolve host, the name of a pod of the job.
	// hasDefaultNames is false if the pods do not have the DNS names that the groups' Address implies.
	CheckDNS func(j *Job, pod *workload.Pod, host symbolic.Value) (diagnostics diag.List, hasDefaultNames bool)
}

// ConditionalLabel is a pod label that an operator sets only for some specs.
type ConditionalLabel struct {
	Key string
	// Note and Suggestion, each optional, complete the diagnostic for a fieldRef to the label where it is not set.
	Note, Suggestion string
}

// FindConditionalLabel returns the conditional label of any kind that has key.
func FindConditionalLabel(key string) (ConditionalLabel, bool) {
	for _, kind := range Kinds {
		for _, label := range kind.ConditionalLabels {
			if label.Key == key {
				return label, true
			}
		}
	}
	return ConditionalLabel{}, false
}

// Chart describes the values file of a Helm chart.
type Chart struct {
	// MatchText reports, without parsing, whether text may contain the chart's values.
	MatchText func(text string) bool
	// Read returns the job that the chart renders from root, or nil if root is not the chart's values.
	Read func(root *yamldoc.Node) *Job
}
