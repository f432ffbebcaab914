// Package sandbox runs a command like a container runtime, with the host file system as the
// image: the command is PID 1, and writes outside its mounts are discarded. It provides test
// isolation and is not a security boundary.
package sandbox

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

//go:embed enter.sh
var enterScript string

// A Container is a command and its execution environment.
type Container struct {
	Argv     []string
	Env      []string
	Dir      string
	Hostname string  // empty inherits the caller's host name
	Network  string  // an "ip netns" namespace; empty inherits the caller's
	Mounts   []Mount // applied in order
}

// A Mount binds a host file or directory into the container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// BuildCommand returns the command that starts the container. It requires root.
func (c Container) BuildCommand() *exec.Cmd {
	argv := []string{"/bin/bash", "--norc", "-c", enterScript, "sandbox", c.Hostname, c.Dir}
	if c.Network != "" {
		argv = append([]string{"nsenter", "--net=" + filepath.Join("/run/netns", c.Network)}, argv...)
	}
	mounts := c.Mounts
	// The image contains only the root file system, and TRAINC_TOOLS may be on another one.
	if toolsDir := os.Getenv("TRAINC_TOOLS"); toolsDir != "" {
		mounts = append([]Mount{{Source: toolsDir, Target: toolsDir, ReadOnly: true}}, mounts...)
	}
	for _, mount := range mounts {
		mode := "rw"
		if mount.ReadOnly {
			mode = "ro"
		}
		argv = append(argv, mount.Source, mount.Target, mode)
	}
	argv = append(append(argv, "--"), c.Argv...)

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = c.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
	}
	return cmd
}

// GetExitCode returns the exit code of a process, or 128 plus the number of the signal that terminated it.
func GetExitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
