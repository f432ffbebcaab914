package stub

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"trainc.dev/trainc/internal/e2e/sandbox"
)

const (
	srunPath = "/usr/bin/srun"
	// taskFlag marks the stub's second invocation, as a task of the step.
	taskFlag = "--stub-task"
)

var (
	// An image is a file, or [USER@][REGISTRY#]IMAGE[:TAG].
	pyxisImagePattern  = regexp.MustCompile(`^[./]|^(\w+@)?(` + registryPattern + `#)?` + repositoryPattern + `$`)
	pyxisOptionPattern = regexp.MustCompile(`^--(no-)?container-`)
	// enroot 3 parses a registry without "#" as a Docker Hub account.
	undelimitedRegistryPattern = regexp.MustCompile(`^[\w-]+[.:][^#/]*/`)
)

// runSrun runs srun and emulates the pyxis plugin. Options must use the form --nodes=2,
// because the first argument without a dash starts the command.
func runSrun(args []string) (int, error) {
	if len(args) > 0 && args[0] == taskFlag {
		return runPyxisTask(args[1:])
	}
	commandIndex := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if commandIndex < 0 {
		return 0, errors.New("the arguments contain no command")
	}
	argv, taskArgv := []string{srunPath}, []string{os.Args[0], taskFlag}
	for _, option := range args[:commandIndex] {
		if pyxisOptionPattern.MatchString(option) {
			taskArgv = append(taskArgv, option)
		} else {
			argv = append(argv, option)
		}
	}
	if len(taskArgv) > 2 {
		argv = append(argv, taskArgv...)
	}
	return 0, syscall.Exec(srunPath, append(argv, args[commandIndex:]...), os.Environ())
}

func runPyxisTask(args []string) (int, error) {
	flags := pflag.NewFlagSet("pyxis", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	var (
		image    = flags.String("container-image", "", "")
		mounts   = flags.StringSlice("container-mounts", nil, "")
		workdir  = flags.String("container-workdir", "/", "")
		envNames = flags.StringSlice("container-env", nil, "")
	)
	flags.String("container-name", "", "")
	flags.String("container-save", "", "")
	flags.Bool("container-writable", false, "")
	flags.Bool("container-readonly", false, "")
	for name := range strings.FieldsSeq("mount-home remap-root entrypoint") {
		flags.Bool("container-"+name, false, "")
		flags.Bool("no-container-"+name, false, "")
	}
	if err := flags.Parse(args); err != nil {
		return 0, err
	}
	if !pyxisImagePattern.MatchString(*image) || undelimitedRegistryPattern.MatchString(*image) {
		return 0, fmt.Errorf("%q is not a file or [USER@][REGISTRY#]IMAGE[:TAG]", *image)
	}

	container := sandbox.Container{Argv: flags.Args(), Dir: *workdir, Env: os.Environ()}
	// An image variable takes precedence unless --container-env lists it.
	// The emulated image sets NCCL_DEBUG, so that tests can check the override.
	if !slices.Contains(*envNames, "NCCL_DEBUG") {
		container.Env = append(container.Env, "NCCL_DEBUG=from-the-image")
	}
	if strings.Contains(strings.Join(*envNames, ""), "=") {
		return 0, errors.New("--container-env accepts only variable names")
	}
	for _, text := range *mounts {
		text, isOptional := strings.CutSuffix(text, "nofail")
		mount, err := parseMount(strings.TrimRight(text, ":+"))
		if isOptional && errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return 0, err
		}
		container.Mounts = append(container.Mounts, mount)
	}
	return runContainer(*image, container)
}
