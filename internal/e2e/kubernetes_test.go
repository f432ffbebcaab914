package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"trainc.dev/trainc/internal/e2e/testnode"
)

var kubeconfig = filepath.Join(clusterDir, "kubernetes", "kubeconfig")

// startControlPlane starts Kubernetes on the first call, and returns a client.
var startControlPlane = sync.OnceValues(func() (*coreclient.CoreV1Client, error) {
	if _, err := runCommand("cluster/kubernetes.sh"); err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // no throttling
	return coreclient.NewForConfig(config)
})

// getClient returns the Kubernetes client, and creates the script's namespace on the first call.
func (s *script) getClient() *coreclient.CoreV1Client {
	client, err := startControlPlane()
	s.Check(err)
	if s.namespace == "" {
		ctx := context.Background()
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "script-"}}
		namespace, err := client.Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		s.Check(err)
		s.namespace = namespace.Name
		// The API server rejects pods until this account exists, which makes controllers back off.
		s.Check(waitUntil(func() (bool, error) {
			_, err := client.ServiceAccounts(s.namespace).Get(ctx, "default", metav1.GetOptions{})
			return err == nil, nil
		}))
	}
	return client
}

func getKubectlFlags(namespace string) []string {
	return []string{"--kubeconfig", kubeconfig, "--cache-dir", kubeconfig + ".cache", "--namespace", namespace}
}

// runKubectl runs kubectl in the script's namespace.
func (s *script) runKubectl(args []string) error {
	s.getClient()
	return s.Exec("kubectl", slices.Concat(getKubectlFlags(s.namespace), args)...)
}

// applyManifest applies the file args[0]. An unknown field or a warning is an error.
func (s *script) applyManifest(args []string) error {
	return s.runKubectl(slices.Concat([]string{"apply", "--validate=strict", "--warnings-as-errors", "-f"}, args))
}

// evictPods evicts the pods that match the label selector args[0], like a drain or a preemption.
func (s *script) evictPods(args []string) error {
	client := s.getClient()
	ctx, pods := context.Background(), client.Pods(s.namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: args[0]})
	s.Check(err)
	for _, pod := range list.Items {
		s.Check(pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: s.namespace}}))
	}
	return nil
}

// A kubernetesJob is the workload in a manifest.
type kubernetesJob struct {
	client                                *coreclient.CoreV1Client
	apiVersion, namespace, resource, name string
	node                                  *testnode.Node
}

// replaceJob removes the script's previous job and applies file, whose last object is the workload.
func (s *script) replaceJob(file string) (*kubernetesJob, error) {
	s.Check(s.removeJob())
	const identityTemplate = `go-template={{define "id"}}{{.apiVersion}} {{.kind}} {{.metadata.name}} {{end}}` +
		`{{range .items}}{{template "id" .}}{{else}}{{template "id" .}}{{end}}`
	if err := s.applyManifest([]string{file, "-o", identityTemplate}); err != nil {
		return nil, err
	}
	fields := strings.Fields(s.ReadFile("stdout"))
	last := fields[len(fields)-3:]
	job := &kubernetesJob{client: s.getClient(), namespace: s.namespace, apiVersion: last[0], resource: strings.ToLower(last[1]) + "s", name: last[2]}
	s.job = job
	return job, nil
}

// createPods applies the file args[0], waits until args[1] pods exist, and prints them without running them.
func (s *script) createPods(args []string) error {
	expected, err := strconv.Atoi(args[len(args)-1])
	s.Check(err)
	job, err := s.replaceJob(args[0])
	if err != nil {
		return err
	}
	var pods *corev1.PodList
	s.Check(waitUntil(func() (bool, error) {
		pods, err = s.getClient().Pods(s.namespace).List(context.Background(), metav1.ListOptions{})
		if err != nil || len(pods.Items) >= expected {
			return true, err
		}
		return false, errors.Join(job.checkRejectedPods(), job.enqueuePodGroups())
	}))
	if len(pods.Items) != expected {
		s.Fatalf("%d pods exist, expected %d", len(pods.Items), expected)
	}
	for i := range pods.Items {
		pods.Items[i].ManagedFields = nil
	}
	text, err := yaml.Marshal(pods.Items)
	s.Check(err)
	_, err = s.Stdout().Write(text)
	return err
}

// imageEnvNames lists the script variables that every container inherits.
var imageEnvNames = []string{"PATH", "HOME", "LANG", "OMP_NUM_THREADS", "PET_RDZV_CONF", "ALLREDUCE_TIMEOUT"}

func (s *script) submitManifest(file string) error {
	job, err := s.replaceJob(file)
	if err != nil {
		return err
	}
	config := testnode.Config{API: job.client, Namespace: s.namespace, Dir: s.Getenv("WORK")}
	for _, name := range imageEnvNames {
		if value := s.Getenv(name); value != "" {
			config.Env = append(config.Env, name+"="+value)
		}
	}
	config.LogDir, err = os.MkdirTemp(config.Dir, "logs-")
	s.Check(err)
	job.node, err = testnode.Start(config)
	s.Check(err)
	return nil
}

func (j *kubernetesJob) getState() (jobState, error) {
	text, err := j.client.RESTClient().Get().AbsPath("apis", j.apiVersion, "namespaces", j.namespace, j.resource, j.name).
		SetHeader("Accept", "application/json").DoRaw(context.Background())
	var object struct {
		Status struct {
			Conditions []metav1.Condition
			State      struct{ Phase string } // Volcano
		}
	}
	if err := errors.Join(err, json.Unmarshal(text, &object), j.node.GetError(), j.checkRejectedPods(), j.enqueuePodGroups()); err != nil {
		return jobActive, err
	}
	switch object.Status.State.Phase {
	case "Completed":
		return jobSucceeded, nil
	case "Failed", "Terminated", "Aborted":
		return jobFailed, nil
	}
	for _, condition := range object.Status.Conditions {
		if condition.Status != metav1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case "Complete", "Completed", "Succeeded": // Job and TrainJob, JobSet, PyTorchJob
			return jobSucceeded, nil
		case "Failed":
			return jobFailed, nil
		}
	}
	return jobActive, nil
}

// checkRejectedPods returns an error if the API server rejected an object that the workload's
// controller created, so that the script fails before waitTimeout.
func (j *kubernetesJob) checkRejectedPods() error {
	events, err := j.client.Events(j.namespace).List(context.Background(), metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return err
	}
	for _, event := range events.Items {
		if strings.Contains(event.Message, " is invalid: ") || strings.Contains(event.Message, " is forbidden: ") {
			return errors.New(event.Message)
		}
	}
	return nil
}

func (j *kubernetesJob) readLog() string {
	paths, _ := filepath.Glob(filepath.Join(j.node.LogDir, "*.log")) // the pattern is valid
	return readLogs(paths)
}

func (j *kubernetesJob) remove() error {
	var stopErr error
	if j.node != nil {
		stopErr = j.node.Stop()
	}
	runKubectl := func(args ...string) error {
		_, err := runCommand("kubectl", slices.Concat(getKubectlFlags(j.namespace), args)...)
		return err
	}
	group, _, _ := strings.Cut(j.apiVersion, "/")
	// Delete its dependents too: a JobSet adopts any existing Service with its name.
	return errors.Join(stopErr,
		runKubectl("delete", j.resource+"."+group, j.name, "--ignore-not-found"),
		runKubectl("delete", "jobsets,jobs.batch,pods,services", "--all", "--force", "--grace-period=0"))
}
