package pod

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
)

// BuildObjectMeta returns the metadata of the object that owns the pods.
func (o Operator) BuildObjectMeta(p *plan.Plan) metav1.ObjectMeta {
	settings := p.Job.Kubernetes
	meta := metav1.ObjectMeta{Name: o.ObjectName, Namespace: settings.Namespace}
	setEntries(&meta.Labels, settings.Labels)
	setEntries(&meta.Annotations, settings.Annotations)
	if o.setsKueueLabels(p) {
		setEntry(&meta.Labels, plan.KueuePrefix+"queue-name", settings.Queue)
		if settings.Priority != "" {
			setEntry(&meta.Labels, plan.KueuePrefix+"priority-class", settings.Priority)
		}
	}
	return meta
}

func (b *templateBuilder) addTopology() {
	settings, ref := b.Job.Kubernetes, b.At("kubernetes", "topology")
	switch {
	case !ref.IsSpecified():
	case (settings.Topology.Required == "") == (settings.Topology.Preferred == ""):
		b.diagnostics.Add(ref.Errorf(diag.InvalidField, "kubernetes.topology needs one of required or preferred"))
	case b.operator.HasQueues:
		b.diagnostics.Add(b.NewUnsupportedFieldError(ref, "only Kueue schedules pods by a node label").WithSuggestion("use the jobset target, or Volcano's kubernetes.spec.networkTopology"))
	case settings.Queue == "":
		b.diagnostics.Add(b.NewUnsupportedFieldError(ref, "only Kueue schedules pods by topology").WithSuggestion("set kubernetes.queue"))
	default:
		mode := ref.Field().Fields[0].Name
		setEntry(&b.template.Annotations, plan.KueuePrefix+"podset-"+mode+"-topology", cmp.Or(settings.Topology.Required, settings.Topology.Preferred))
		if b.operator.HasTwoPodSets {
			// Without a group, Kueue selects a domain for each pod set.
			setEntry(&b.template.Annotations, plan.KueuePrefix+"podset-group-name", b.Name)
		}
	}
}

// checkMetadata rejects what the API server would reject, in some cases only when the pods are created.
func (b *templateBuilder) checkMetadata() {
	settings, ref := b.Job.Kubernetes, b.At("kubernetes")
	for _, section := range []string{"labels", "nodeSelector", "annotations"} {
		b.checkLabels(ref.At(section), section != "annotations")
	}
	for _, section := range [][]string{{"metadata", "labels"}, {"spec", "nodeSelector"}, {"metadata", "annotations"}} {
		b.checkLabels(ref.At("pod").At(section...), section[1] != "annotations")
	}
	if settings.Queue != "" {
		b.checkLabelValue(ref.At("queue"), settings.Queue)
		b.checkLabelValue(ref.At("priority"), settings.Priority)
		for field, label := range map[string]string{"queue": "queue-name", "priority": "priority-class"} {
			if specified, labelRef := ref.At(field).Field(), ref.At("labels", plan.KueuePrefix+label); specified != nil && labelRef.IsSpecified() && labelRef.Field().Text != specified.Text {
				b.diagnostics.Add(labelRef.Errorf(diag.InvalidField, "this label conflicts with kubernetes.%s", field).WithSuggestion("remove the label"))
			}
		}
	}
	for i, toleration := range settings.Tolerations {
		isExistsOperator := toleration.Operator == corev1.TolerationOpExists
		if isExistsOperator && toleration.Value != "" || !isExistsOperator && toleration.Key == "" || toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
			b.diagnostics.Add(ref.At("tolerations").Item(i).Errorf(diag.InvalidField, "Kubernetes rejects this toleration").
				WithSuggestion("Exists takes no value, Equal needs a key, and tolerationSeconds needs the effect NoExecute"))
		}
	}
}

func (b *templateBuilder) checkLabels(ref job.FieldRef, checksValues bool) {
	for _, label := range cmp.Or(ref.Field(), &job.Field{}).Fields {
		if content.IsLabelKey(label.Name) != nil {
			b.diagnostics.Add(ref.At(label.Name).Errorf(diag.InvalidName, "Kubernetes rejects the key %q", label.Name).
				WithSuggestion(`use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as "example.com/"`))
		} else if checksValues {
			b.checkLabelValue(ref.At(label.Name), label.Text)
		}
	}
}

func (b *templateBuilder) checkLabelValue(ref job.FieldRef, value string) {
	if content.IsLabelValue(value) != nil {
		b.diagnostics.Add(ref.Errorf(diag.InvalidName, "Kubernetes rejects %s as a label value", ref).
			WithSuggestion(`use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`))
	}
}
