package stub

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"trainc.dev/trainc/internal/e2e/sandbox"
)

var dockerImagePattern = regexp.MustCompile(`^(` + registryPattern + `/)?` + repositoryPattern + `$`)

// runDocker accepts the "docker run" options that training jobs use.
func runDocker(args []string) (int, error) {
	if len(args) == 0 || args[0] != "run" {
		return 0, fmt.Errorf("only run is supported, not %q", args)
	}
	flags := pflag.NewFlagSet("docker run", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	var (
		env        = flags.StringArrayP("env", "e", nil, "")
		volumes    = flags.StringArrayP("volume", "v", nil, "")
		workdir    = flags.StringP("workdir", "w", "/", "")
		entrypoint = flags.String("entrypoint", "", "")
		network    = flags.String("network", "bridge", "")
	)
	flags.StringVar(network, "net", "bridge", "")
	flags.BoolP("interactive", "i", false, "")
	flags.StringP("user", "u", "", "")
	for name := range strings.FieldsSeq("rm init privileged") {
		flags.Bool(name, false, "")
	}
	for name := range strings.FieldsSeq("cap-add device gpus ipc name security-opt shm-size ulimit uts") {
		flags.String(name, "", "")
	}
	if err := flags.Parse(args[1:]); err != nil {
		return 0, err
	}
	image := flags.Arg(0)
	if !dockerImagePattern.MatchString(image) {
		return 0, fmt.Errorf("invalid reference format: %q", image)
	}
	if *network != "host" {
		return 0, fmt.Errorf("--network is %q, but other nodes can connect only with host", *network)
	}

	// The container inherits only the variables named by --env. The caller's PATH represents the image's.
	container := sandbox.Container{Argv: flags.Args()[1:], Dir: *workdir, Env: []string{"PATH=" + os.Getenv("PATH")}}
	if *entrypoint != "" {
		container.Argv = append([]string{*entrypoint}, container.Argv...)
	}
	for _, variable := range *env {
		if strings.Contains(variable, "=") {
			container.Env = append(container.Env, variable)
		} else if value, ok := os.LookupEnv(variable); ok {
			container.Env = append(container.Env, variable+"="+value)
		}
	}
	for _, volume := range *volumes {
		mount, err := parseMount(volume)
		if err != nil {
			return 0, err
		}
		container.Mounts = append(container.Mounts, mount)
	}
	return runContainer(image, container)
}
