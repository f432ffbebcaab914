// Package container describes container runtimes: their commands, their options
// and the environment that they give to a container.
package container

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Runtime describes one container runtime.
type Runtime struct {
	Name string // the value of slurm.container
	// Programs are its executables. A plugin of the scheduler has none, and extends the step command's options.
	Programs    []string
	Subcommands []string // those that start a container
	// Options lists the options that have a role or no value. Any other accepts one value.
	// Unless an option has the role Image, the image is the first operand.
	Options *cmdline.Table
	// EnvPrefixes mark the host's variables that override those of the image.
	EnvPrefixes []string
	// IsolatesEnv is set if a container receives only the variables that options name.
	IsolatesEnv bool
}

// All lists the runtimes.
var All = []*Runtime{Apptainer, Docker, Enroot, Pyxis, Shifter}

// The roles of a runtime's options.
const (
	Image cmdline.Role = iota + 1
	Entrypoint
	Mount
	Env      // sets or forwards variables
	EnvFile  // forwards variables that the command line does not name
	CleanEnv // removes the host's variables
)

// FindByProgram returns the runtime whose executable is name, or nil.
func FindByProgram(name string) *Runtime {
	if i := slices.IndexFunc(All, func(r *Runtime) bool { return slices.Contains(r.Programs, name) }); i >= 0 {
		return All[i]
	}
	return nil
}

// GetRole returns the role of the option name, or 0.
func (r *Runtime) GetRole(name string) cmdline.Role {
	spec, _ := r.Options.Lookup(name)
	return spec.Role
}

// FindOption returns the last of options that has role.
func (r *Runtime) FindOption(options []workload.Option, role cmdline.Role) (workload.Option, bool) {
	for _, option := range slices.Backward(options) {
		if r.GetRole(option.Name) == role {
			return option, true
		}
	}
	return workload.Option{}, false
}

// ParseCommand returns the container that argv starts, or nil, and the command that runs in it.
// isCommand reports whether words start a command, so that an unknown word before them is the image.
func (r *Runtime) ParseCommand(argv []symbolic.Value, isCommand func(words []symbolic.Value) bool) (*workload.Container, []symbolic.Value) {
	args := argv[1:]
	if r.Subcommands != nil {
		i := slices.IndexFunc(args, func(word symbolic.Value) bool { return !cmdline.IsOption(word) })
		if i < 0 || !args[i].Is(r.Subcommands...) {
			return nil, nil
		}
		args = args[i+1:]
	}
	container := &workload.Container{Runtime: path.Base(argv[0].Pattern()), Isolated: r.IsolatesEnv}
	matches, command := cmdline.Parser{
		Table:    r.Options,
		HasValue: func(words []symbolic.Value) bool { return !cmdline.IsOption(words[1]) },
		SkipsWord: func(words []symbolic.Value) bool {
			mayBeOptions := words[0].Pattern() == symbolic.Placeholder && len(words) > 1 && !isCommand(words[1:])
			container.Isolated = container.Isolated && !mayBeOptions
			return mayBeOptions
		},
	}.Parse(args)
	for _, match := range matches {
		container.Options = append(container.Options, match.Option)
		container.Isolated = container.Isolated && match.Spec.Role != EnvFile
	}
	if image, _ := r.FindOption(container.Options, Image); r.Options.GetName(Image) != "" {
		container.Image = image.Value
	} else if len(command) > 0 {
		container.Image, command = command[0], command[1:]
	}
	if entrypoint, _ := r.FindOption(container.Options, Entrypoint); len(command) > 0 && entrypoint.Value != nil && !entrypoint.Value.Is("") {
		command = slices.Concat([]symbolic.Value{entrypoint.Value}, command)
	}
	return container, command
}

// ResolveEnv returns the environment inside container. hostEnv contains the
// variables that the script exports, and getenv also returns those that it inherits.
func (r *Runtime) ResolveEnv(container *workload.Container, hostEnv workload.Env, getenv func(name string) symbolic.Value) (env workload.Env) {
	if !container.Isolated {
		env = hostEnv
	}
	for _, variable := range env {
		for _, prefix := range r.EnvPrefixes {
			if name, ok := strings.CutPrefix(variable.Name, prefix); ok {
				env = append(env, workload.Variable{Name: name, Value: variable.Value, Pos: variable.Pos})
			}
		}
	}
	for _, option := range container.Options {
		if r.GetRole(option.Name) != Env || option.Value == nil {
			continue
		}
		name, value, isAssignment := option.Value.Cut("=")
		if !isAssignment {
			value = getenv(name.String())
		}
		env = append(env, workload.Variable{Name: name.String(), Value: value, Pos: option.Pos})
	}
	return env
}

// FormatOption returns "--NAME=" for the first option that has role.
func (r *Runtime) FormatOption(role cmdline.Role) string {
	return "--" + strings.TrimPrefix(r.Options.GetName(role), "--") + "="
}
