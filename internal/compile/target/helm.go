package target

import (
	_ "embed" // for the chart

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/yamlout"
)

var (
	//go:embed chart/Chart.yaml
	chartFile []byte
	//go:embed chart/templates/jobset.yaml
	chartTemplate []byte
)

// chartValues are the values of the built-in chart. Only the image is a separate value: each count occurs in several
// fields, which --set could make inconsistent.
type chartValues struct {
	Image    string            `json:"image"`
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     jobSetSpec        `json:"spec"`
}

func writeHelm(p *plan.Plan) (Output, diag.List) {
	values := p.At("helm", "values")
	switch chart := p.Job.Helm.Chart; {
	case chart == "nemo-on-gke":
		return writeNemo(p)
	case chart == "custom" && !values.IsSpecified():
		return Output{}, diag.List{p.At("helm", "chart").Errorf(diag.InvalidField, "a custom chart needs helm.values").
			WithSuggestion("map the job's fields to your chart's keys, as in values: replicas: nodes")}
	case chart == "custom":
		return renderYAML(p, p.Job.Helm.Values, func(yamlout.Document) error { return nil })
	case values.IsSpecified():
		return Output{}, diag.List{p.NewUnsupportedFieldError(values, "trainc generates every value of the built-in chart").
			WithSuggestion(`use kubernetes.pod or kubernetes.spec, or set helm.chart to "custom"`)}
	}
	jobSet, diagnostics := buildJobSet(p)
	if diagnostics.HasErrors() {
		return Output{}, diagnostics
	}
	container := &jobSet.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0]
	image := container.Image
	container.Image = ""
	output, renderDiagnostics := renderManifest(p, chartValues{image, jobSet.Metadata, jobSet.Spec}, jobSetPodPath)
	output.IsManifest = false
	output.Directory = []File{
		{"Chart.yaml", append([]byte(formatHeader(p)), chartFile...)},
		{"templates/jobset.yaml", append([]byte("{{- /*\n"+formatHeader(p)+"*/ -}}\n"), chartTemplate...)},
		{"values.yaml", output.Text},
	}
	return output, append(diagnostics, renderDiagnostics...)
}
