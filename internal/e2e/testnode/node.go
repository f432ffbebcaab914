// Package testnode emulates the scheduler, kubelet and DNS of a Kubernetes cluster. It runs the
// pods of one namespace as local processes, each on a separate emulated host, and reports
// their status, so that the real controllers complete, fail and restart jobs.
//
// It ignores images, resources, probes and security contexts.
package testnode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Config selects the pods to run and defines their environment.
type Config struct {
	API       coreclient.CoreV1Interface
	Namespace string
	// Env is the environment of every image.
	Env []string
	// Dir is the working directory of every image, shared by all pods.
	// The PersistentVolumeClaim NAME is its subdirectory volumes/NAME.
	Dir string
	// LogDir receives POD.CONTAINER.log.
	LogDir string
}

// A Node runs pods until it is stopped.
type Node struct {
	Config
	network    *network
	stateDir   string // contains one directory per pod
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu   sync.Mutex
	pods map[types.UID]*pod
	err  error
}

// Start runs existing and future pods of config.Namespace. It requires root, and a
// network namespace in which it can create a bridge.
func Start(config Config) (*Node, error) {
	stateDir, err := os.MkdirTemp("", "testnode")
	if err != nil {
		return nil, err
	}
	node := &Node{Config: config, stateDir: stateDir, pods: map[types.UID]*pod{}}
	if node.network, err = newNetwork(node.handleDNSQuery); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	node.stop = stop
	node.goroutines.Go(func() { wait.UntilWithContext(ctx, node.syncPods, 300*time.Millisecond) })
	return node, nil
}

// Stop kills the pods that still run.
func (n *Node) Stop() error {
	n.stop()
	n.goroutines.Wait()
	return errors.Join(n.network.close(), os.RemoveAll(n.stateDir))
}

// GetError returns the node's internal errors, which exclude container failures.
func (n *Node) GetError() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.err
}

// syncPods starts new pods and notifies deleted and expired pods.
func (n *Node) syncPods(ctx context.Context) {
	list, err := n.API.Pods(n.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return // the next iteration retries
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	listedPods := map[types.UID]*corev1.Pod{}
	for _, object := range list.Items {
		listedPods[object.UID] = &object
		if n.pods[object.UID] == nil && object.Spec.NodeName == "" {
			n.startPod(ctx, object.DeepCopy())
		}
	}
	for uid, p := range n.pods {
		if object := listedPods[uid]; object == nil {
			p.markDeleted(0)
		} else if object.DeletionTimestamp != nil {
			p.markDeleted(convertSeconds(object.DeletionGracePeriodSeconds))
		} else if deadline := convertSeconds(object.Spec.ActiveDeadlineSeconds); deadline > 0 && time.Since(p.startTime) >= deadline {
			p.expire()
		}
	}
}

func (n *Node) startPod(ctx context.Context, object *corev1.Pod) {
	p := newPod(n, object, len(n.pods))
	n.pods[object.UID] = p
	n.goroutines.Go(func() {
		if err := p.runLifecycle(ctx); err != nil && ctx.Err() == nil {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.err = errors.Join(n.err, fmt.Errorf("pod %s: %w", object.Name, err))
		}
	})
}

func convertSeconds(count *int64) time.Duration {
	if count == nil {
		return 0
	}
	return time.Duration(*count) * time.Second
}
