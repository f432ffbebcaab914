package target

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/yamlout"
)

// itemKeys are the fields that identify an item of a pod's list after a merge, in order of precedence.
var itemKeys = []string{"mountPath", "devicePath", "containerPort", "name", "topologyKey", "ip"}

// listUnknownPodFields returns the fields of kubernetes.pod that trainc's Kubernetes API types lack.
func listUnknownPodFields(p *plan.Plan) (refs []job.FieldRef) {
	if ref := p.At("kubernetes", "pod"); ref.IsSpecified() {
		for _, err := range job.DecodeKubernetes(ref, ref.Field(), new(corev1.PodTemplateSpec)) {
			refs = append(refs, err.Ref) // load rejected every other error
		}
	}
	return refs
}

// newUnknownFieldWarning returns the warning for a field of a pass-through that may be newer than trainc.
func newUnknownFieldWarning(ref job.FieldRef) diag.Diagnostic {
	return ref.Warnf(diag.InvalidField, "trainc does not know the field %s, and passes it through unchecked", ref).
		WithSuggestion("check that the cluster has it, with kubectl apply --dry-run=server")
}

// addPodFields adds refs, fields of kubernetes.pod that the typed merge dropped, to each template at podPaths.
func addPodFields(p *plan.Plan, document yamlout.Document, podPaths []string, refs []job.FieldRef) error {
	for _, ref := range refs {
		for _, podPath := range podPaths {
			parent, field := document.Select(strings.Split(podPath, ".")...), p.At("kubernetes", "pod").Field()
			for _, name := range ref.Path[2 : len(ref.Path)-1] {
				parent, field = selectMergedChild(parent, field, field.Get(name)), field.Get(name)
			}
			patch := job.Field{Kind: job.Struct, Fields: []*job.Field{ref.Field()}}
			if err := parent.Merge(patch.AppendJSON(nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectMergedChild returns the part of merged that corresponds to child, given that merged corresponds to parent.
func selectMergedChild(merged yamlout.Document, parent, child *job.Field) yamlout.Document {
	if parent.Kind == job.Struct {
		return merged.SelectOrAdd(child.Name)
	}
	for _, key := range itemKeys {
		if value := child.Get(key); value != nil {
			return merged.SelectItem(key, value.Text)
		}
	}
	// A list without a key ends with the job's items.
	return merged.SelectFromEnd(len(parent.Fields) - slices.Index(parent.Fields, child))
}
