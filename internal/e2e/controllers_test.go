package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// optionalControllers start when the first script enables them.
var optionalControllers = map[string]func() error{
	"kueue":   newControllerStarter("kueue"),
	"trainer": newControllerStarter("trainer"),
	"volcano": newControllerStarter("volcano"),
}

func newControllerStarter(name string) func() error {
	return sync.OnceValue(func() error {
		_, err := runCommand("cluster/kubernetes.sh", name)
		return err
	})
}

// enableController starts the optional controller args[0], and enables its webhooks in the script's namespace.
func (s *script) enableController(args []string) error {
	startController := optionalControllers[args[0]]
	if startController == nil {
		s.Fatalf("no optional controller is named %q", args[0])
	}
	s.getClient()
	s.Check(startController())
	return s.runKubectl([]string{"label", "namespace", s.namespace, "test.example/" + args[0] + "=enabled"})
}

// enqueuePodGroups emulates the enqueue action of Volcano's scheduler. The controller
// creates the pods of a Volcano job only after its PodGroup has left the phase Pending.
func (j *kubernetesJob) enqueuePodGroups() error {
	if j.apiVersion != "batch.volcano.sh/v1alpha1" {
		return nil
	}
	ctx, client := context.Background(), j.client.RESTClient()
	path := "/apis/scheduling.volcano.sh/v1beta1/namespaces/" + j.namespace + "/podgroups"
	body, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	var podGroups struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Status   struct{ Phase string }
		}
	}
	err = errors.Join(err, json.Unmarshal(body, &podGroups))
	for _, podGroup := range podGroups.Items {
		if phase := podGroup.Status.Phase; phase == "" || phase == "Pending" {
			patch := client.Patch(types.MergePatchType).AbsPath(path, podGroup.Metadata.Name)
			err = errors.Join(err, patch.Body([]byte(`{"status": {"phase": "Inqueue"}}`)).Do(ctx).Error())
		}
	}
	return err
}
