package yamlout

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"
)

func TestKubernetesReadsBackAnyPod(t *testing.T) {
	texts := []string{"", "yes", "N", "null", "~", "1", "1e3", "0x1f", "12:30", "2027-01-02", "a: b", "a #b", "- a", "a\n", "a\n\n b\n\n", " a\nb", "a \nb", "é\u0085", `[{"a":'b'}]`, "*a", "/a", "--a"}
	filler := randfill.NewWithSeed(1).NumElements(0, 2).NilChance(0.3).Funcs(
		func(s *string, c randfill.Continue) { *s = texts[c.Intn(len(texts))] },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(1<<40), resource.BinarySI)
		},
		func(n *intstr.IntOrString, c randfill.Continue) { *n = intstr.FromInt32(c.Int31()) },
		func(m *metav1.ObjectMeta, c randfill.Continue) { c.Fill(&m.Labels) },
	)
	for range 50 {
		var expected, actual corev1.PodTemplateSpec
		filler.Fill(&expected)
		document, err := New(expected)
		if err != nil {
			t.Fatal(err)
		}
		text, err := document.Bytes()
		if err == nil {
			err = yaml.UnmarshalStrict(text, &actual)
		}
		if err != nil || !equality.Semantic.DeepEqual(expected, actual) {
			t.Fatalf("%v\n%s", err, cmp.Diff(expected, actual))
		}
	}
}
