package testnode

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// A pod is one Pod object and the processes that run it.
type pod struct {
	*corev1.Pod // snapshot at creation
	node        *Node
	host        host
	dir         string

	deleted           chan struct{}
	deleteOnce        sync.Once
	deleteGracePeriod time.Duration // set before deleted is closed

	startTime   time.Time
	deadlineCtx context.Context // cancelled by expire, when activeDeadlineSeconds has passed
	expire      context.CancelFunc

	statusUpdateMutex sync.Mutex // serializes status updates
	mu                sync.Mutex
	status            corev1.PodStatus
}

func newPod(node *Node, object *corev1.Pod, index int) *pod {
	deadlineCtx, expire := context.WithCancel(context.Background())
	return &pod{
		startTime:   time.Now(),
		deadlineCtx: deadlineCtx,
		expire:      expire,
		Pod:         object,
		node:        node,
		host:        node.network.getHost(index),
		dir:         filepath.Join(node.stateDir, string(object.UID)),
		deleted:     make(chan struct{}),
		status: corev1.PodStatus{
			Phase:                 corev1.PodPending,
			StartTime:             new(metav1.Now()),
			InitContainerStatuses: newWaitingStatuses(object.Spec.InitContainers),
			ContainerStatuses:     newWaitingStatuses(object.Spec.Containers),
		},
	}
}

func newWaitingStatuses(containers []corev1.Container) []corev1.ContainerStatus {
	statuses := make([]corev1.ContainerStatus, len(containers))
	for i, container := range containers {
		statuses[i].Name = container.Name
		statuses[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	}
	return statuses
}

func (p *pod) markDeleted(getGracePeriod time.Duration) {
	p.deleteOnce.Do(func() {
		p.deleteGracePeriod = getGracePeriod
		close(p.deleted)
	})
}

// getGracePeriod returns the interval between SIGTERM and SIGKILL.
func (p *pod) getGracePeriod() time.Duration {
	select {
	case <-p.deleted:
		return p.deleteGracePeriod
	default:
		return convertSeconds(p.Spec.TerminationGracePeriodSeconds)
	}
}

func (p *pod) getPhase() corev1.PodPhase {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status.Phase
}

// runLifecycle binds, runs and finally deletes the pod.
func (p *pod) runLifecycle(ctx context.Context) error {
	api := p.node.API.Pods(p.Namespace)
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, UID: p.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: p.host.name},
	}
	if err := api.Bind(ctx, binding, metav1.CreateOptions{}); err != nil {
		return errors.Join(ignoreStalePodError(err), p.setPhase(ctx, corev1.PodFailed))
	}
	if err := p.node.network.connect(p.host); err != nil {
		return err
	}
	phase := corev1.PodSucceeded
	err := p.runContainers(ctx)
	if err != nil || p.deadlineCtx.Err() != nil {
		phase = corev1.PodFailed
	}
	if errors.Is(err, errContainerFailed) {
		err = nil
	}
	if err := errors.Join(err, p.setPhase(ctx, phase), p.host.disconnect()); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-p.deleted:
		return ignoreStalePodError(api.Delete(ctx, p.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64),
			Preconditions:      metav1.NewUIDPreconditions(string(p.UID)),
		}))
	}
}

// runContainers runs the init containers sequentially, then the main containers concurrently.
// Sidecars run until the main containers exit.
func (p *pod) runContainers(ctx context.Context) (err error) {
	// Cancelling gracefulCtx sends SIGTERM to the containers, and cancelling ctx sends SIGKILL.
	gracefulCtx, stop := context.WithCancel(ctx)
	defer context.AfterFunc(p.deadlineCtx, stop)()
	go func() {
		select {
		case <-p.deleted:
			stop()
		case <-gracefulCtx.Done():
		}
	}()
	var sidecars, main errgroup.Group
	defer func() {
		stop()
		if sidecarErr := sidecars.Wait(); sidecarErr != nil && !errors.Is(sidecarErr, errContainerFailed) {
			err = sidecarErr
		}
	}()

	for i, spec := range p.Spec.InitContainers {
		c := container{spec, p, &p.status.InitContainerStatuses[i]}
		if c.isSidecar() {
			sidecars.Go(func() error { return c.run(ctx, gracefulCtx) })
		} else if err := c.run(ctx, gracefulCtx); err != nil {
			return err
		}
	}
	if err := p.setPhase(ctx, corev1.PodRunning); err != nil {
		return err
	}
	for i, spec := range p.Spec.Containers {
		c := container{spec, p, &p.status.ContainerStatuses[i]}
		main.Go(func() error { return c.run(ctx, gracefulCtx) })
	}
	return main.Wait()
}

func (p *pod) setPhase(ctx context.Context, phase corev1.PodPhase) error {
	return p.updateStatus(ctx, func() { p.status.Phase = phase })
}

// updateStatus calls mutate, and sends the resulting pod status to the API server.
func (p *pod) updateStatus(ctx context.Context, mutate func()) error {
	p.statusUpdateMutex.Lock()
	defer p.statusUpdateMutex.Unlock()
	p.mu.Lock()
	mutate()
	status := *p.status.DeepCopy()
	p.mu.Unlock()

	status.PodIP, status.HostIP = p.host.address, p.host.address
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if status.Phase == corev1.PodRunning {
		ready.Status = corev1.ConditionTrue
	}
	api := p.node.API.Pods(p.Namespace)
	return ignoreStalePodError(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := api.Get(ctx, p.Name, metav1.GetOptions{})
		if err != nil || object.UID != p.UID {
			return err
		}
		// Preserve conditions set by other components, such as an eviction's DisruptionTarget.
		otherConditions := slices.DeleteFunc(object.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == ready.Type })
		status.Conditions, status.QOSClass = slices.Concat(otherConditions, []corev1.PodCondition{ready}), object.Status.QOSClass
		object.Status = status
		_, err = api.UpdateStatus(ctx, object, metav1.UpdateOptions{})
		return err
	}))
}

// ignoreStalePodError returns nil if err reports that the pod was deleted or replaced concurrently.
func ignoreStalePodError(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
