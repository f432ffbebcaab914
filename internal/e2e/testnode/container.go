package testnode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/e2e/sandbox"
)

// errContainerFailed reports a non-zero exit code. Any other error is an internal error of the node.
var errContainerFailed = errors.New("the container failed")

const restartDelay = time.Second

type container struct {
	corev1.Container
	pod    *pod
	status *corev1.ContainerStatus // modified only through pod.updateStatus
}

func (c container) isSidecar() bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// run runs the container, and restarts it after a failure according to the pod's restartPolicy.
// Cancelling gracefulCtx sends SIGTERM, and cancelling ctx sends SIGKILL.
func (c container) run(ctx, gracefulCtx context.Context) error {
	for restartCount := int32(0); gracefulCtx.Err() == nil; restartCount++ {
		err := c.runOnce(ctx, gracefulCtx, restartCount)
		if !errors.Is(err, errContainerFailed) || c.pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return err
		}
		time.Sleep(restartDelay)
	}
	return errContainerFailed
}

func (c container) runOnce(ctx, gracefulCtx context.Context, restartCount int32) error {
	cmd, err := c.buildCommand(ctx)
	if err != nil {
		return err
	}
	path := filepath.Join(c.pod.node.LogDir, c.pod.Name+"."+c.Name+".log")
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	started := metav1.Now()
	err = c.pod.updateStatus(ctx, func() {
		c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
		c.status.Ready, c.status.RestartCount = true, restartCount
	})
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	defer context.AfterFunc(gracefulCtx, func() { c.terminate(cmd) })()
	_ = cmd.Wait() // the exit code is read from ProcessState

	exit := corev1.ContainerStateTerminated{
		ExitCode:   int32(sandbox.GetExitCode(cmd.ProcessState)),
		StartedAt:  started,
		FinishedAt: metav1.Now(),
	}
	err = c.pod.updateStatus(ctx, func() {
		c.status.State, c.status.Ready = corev1.ContainerState{Terminated: &exit}, false
	})
	if err == nil && exit.ExitCode != 0 {
		return errContainerFailed
	}
	return err
}

// terminate runs the preStop hook and sends SIGTERM. Signalling fails only if the container has exited.
func (c container) terminate(cmd *exec.Cmd) {
	time.AfterFunc(c.pod.getGracePeriod(), func() { _ = cmd.Process.Kill() })
	if l := c.Lifecycle; l != nil && l.PreStop != nil && l.PreStop.Exec != nil {
		nsenterArgs := []string{"--target", strconv.Itoa(cmd.Process.Pid), "--all", "--root", "--wd", "--"}
		hook := exec.Command("nsenter", slices.Concat(nsenterArgs, l.PreStop.Exec.Command)...)
		hook.Env = cmd.Env
		_ = hook.Run() // the kubelet also ignores a failed hook
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
}

func (c container) buildCommand(ctx context.Context) (*exec.Cmd, error) {
	if len(c.Command) == 0 {
		return nil, fmt.Errorf("container %s sets no command, and image entrypoints are not supported", c.Name)
	}
	env, err := c.resolveEnv(ctx)
	if err != nil {
		return nil, err
	}
	mounts, err := c.prepareMounts(ctx)
	if err != nil {
		return nil, err
	}
	sandboxContainer := sandbox.Container{
		Env:      append(slices.Clone(c.pod.node.Env), "HOSTNAME="+c.pod.getHostname()),
		Dir:      cmp.Or(c.WorkingDir, c.pod.node.Dir),
		Hostname: c.pod.getHostname(),
		Network:  c.pod.host.name,
		Mounts:   mounts,
	}
	for name, value := range env {
		sandboxContainer.Env = append(sandboxContainer.Env, name+"="+value)
	}
	for _, arg := range slices.Concat(c.Command, c.Args) {
		sandboxContainer.Argv = append(sandboxContainer.Argv, env.expandReferences(arg))
	}
	return sandboxContainer.BuildCommand(), nil
}
