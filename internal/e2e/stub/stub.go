// Package stub emulates container runtimes that the tests cannot run. Each stub validates its
// arguments against the runtime's documented grammar, and runs the command in a sandbox
// with the requested mounts and variables.
package stub

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"trainc.dev/trainc/internal/e2e/sandbox"
)

// Programs maps program names to stubs. Each returns its exit status.
var Programs = map[string]func(args []string) (int, error){
	"docker": runDocker,
	"srun":   runSrun,
}

// The components of an image reference in the OCI distribution specification.
const (
	registryPattern   = `[a-zA-Z0-9.-]+(:[0-9]+)?`
	componentPattern  = `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`
	repositoryPattern = componentPattern + `(/` + componentPattern + `)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?`
)

// parseMount parses SOURCE[:TARGET[:FLAGS]].
func parseMount(text string) (sandbox.Mount, error) {
	parts := strings.Split(text, ":")
	mount := sandbox.Mount{Source: parts[0], Target: parts[min(1, len(parts)-1)]}
	if len(parts) > 3 || !filepath.IsAbs(mount.Source) || !filepath.IsAbs(mount.Target) {
		return mount, fmt.Errorf("%q is not /SOURCE[:/TARGET[:FLAGS]]", text)
	}
	if len(parts) == 3 {
		if mount.ReadOnly = parts[2] == "ro"; !mount.ReadOnly && parts[2] != "rw" {
			return mount, fmt.Errorf("%q: the flag is neither ro nor rw", text)
		}
	}
	_, err := os.Stat(mount.Source)
	return mount, err
}

// runContainer runs container in the foreground and forwards signals to it.
func runContainer(image string, container sandbox.Container) (int, error) {
	fmt.Fprintln(os.Stderr, "stub container of", image)
	// A container on the host network uses the host's name resolution.
	for _, file := range []string{"/etc/hosts", "/etc/nsswitch.conf"} {
		container.Mounts = append(container.Mounts, sandbox.Mount{Source: file, Target: file, ReadOnly: true})
	}
	cmd := container.BuildCommand()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1, syscall.SIGUSR2)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // fails if the process has exited
		}
	}()
	err := cmd.Wait()
	if _, isExitError := errors.AsType[*exec.ExitError](err); err != nil && !isExitError {
		return 0, err
	}
	return sandbox.GetExitCode(cmd.ProcessState), nil
}
