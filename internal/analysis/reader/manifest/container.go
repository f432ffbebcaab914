package manifest

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/reader/script"
	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// evaluatePodSet evaluates the containers and the init containers of podSet.
func (j *job) evaluatePodSet(podSet kube.PodSet) {
	pod := podSet.Group.Pod
	if len(pod.Containers) == 0 {
		return
	}
	for i, container := range pod.Containers {
		pod.Containers[i] = j.evaluateContainer(podSet, container.Node, i == pod.Main && !podSet.HasUnknownLaunch)
	}
	podSet.InjectedEnv = nil // Operators do not inject into init containers.
	for _, container := range podSet.Template.Get("spec", "initContainers").Items() {
		j.evaluateContainer(podSet, container, false)
	}
}

// evaluateContainer evaluates the command of the container node. It adds steps only if isMain is set, but checks every
// script for errors and exposed secrets.
func (j *job) evaluateContainer(podSet kube.PodSet, node *yamldoc.Node, isMain bool) workload.PodContainer {
	c := container{job: j, podSet: podSet, node: node}
	c.readEnv()
	target := j.Workload
	if !isMain {
		target = &workload.Workload{Source: j.Source, Pos: j.Pos, Name: j.Name}
	}
	if c.isTemplated() {
		target.Unresolved = append(target.Unresolved, diag.Note{Pos: node.Pos(), Text: "a template determines the container's command or env"})
		return workload.PodContainer{Node: node, Env: c.env}
	}
	before := len(target.Commands)
	j.Diagnostics.Add(script.ReadContainerCommand(target, podSet.Group, c.expandArgv(), slices.Concat(c.listExternalVariables(), c.env))...)
	commands := slices.Clone(target.Commands[before:])
	if !isMain {
		j.Commands = append(j.Commands, commands...)
	}
	return workload.PodContainer{Node: node, Env: c.env, Commands: commands}
}

// container is the state for reading one container of a PodSet.
type container struct {
	*job
	podSet kube.PodSet
	node   *yamldoc.Node
	env    workload.Env
	// values indexes env by name. entries has the first entry of each name, including those not yet read.
	values  map[string]symbolic.Value
	entries map[string]*yamldoc.Node
}

func (c *container) isTemplated() bool {
	return slices.ContainsFunc([]string{"command", "args", "env"}, func(field string) bool {
		n := c.node.Get(field)
		return n.IsIncomplete() || n.IsPlaceholder() || slices.ContainsFunc(n.Items(), func(item *yamldoc.Node) bool {
			return strings.Contains(item.Text, "{% ") || field == "env" && (item.IsPlaceholder() || strings.ContainsAny(item.Get("name").String(), "${<"))
		})
	})
}

// listWords returns the command and its arguments, or nil if the image decides what runs.
func (c *container) listWords() []*yamldoc.Node {
	command, args := c.node.Get("command").Items(), c.node.Get("args").Items()
	// An entrypoint whose args are a complete command line almost always executes them.
	if len(command) == 0 && (len(args) == 0 || !shell.IsShell(args[0].Text) && !isTrainingProgram(args[0].Text)) {
		return nil
	}
	return slices.Concat(command, args)
}

func isTrainingProgram(program string) bool {
	name := path.Base(program)
	return strings.HasPrefix(name, "python") || launcher.FindByProgram(name) != nil
}

func (c *container) expandArgv() []symbolic.Value {
	var argv []symbolic.Value
	words := c.listWords()
	for i, word := range words {
		value := c.expandReferences(word)
		isScript := i > 0 && isScriptFlag(words[i-1].Text)
		switch {
		case isScript && slices.ContainsFunc(words[:i], func(n *yamldoc.Node) bool { return shell.IsShell(n.Text) }):
			c.checkIgnoredArguments(word, words[i+1:])
		case !isScript && !strings.ContainsAny(word.Text, " \n"):
			if isTrainingProgram(words[0].Text) {
				c.checkUnexpanded(word)
			}
			value = convertAllReferencesToInputs(value)
		}
		argv = append(argv, value)
	}
	return argv
}

// isScriptFlag reports whether the next word is a program's text: -c, -xc, -euc.
func isScriptFlag(word string) bool {
	return len(word) > 1 && len(word) < 7 && word[0] == '-' && word[1] != '-' && strings.Contains(word, "c")
}

// checkIgnoredArguments reports `bash -c torchrun --nnodes=2`, which runs torchrun with no arguments.
func (c *container) checkIgnoredArguments(body *yamldoc.Node, rest []*yamldoc.Node) {
	usesArguments := slices.ContainsFunc([]string{"$@", "$*", "$0", "$1", "${@", "${*", "${0", "${1"}, func(use string) bool {
		return strings.Contains(body.Text, use)
	})
	if len(rest) == 0 || usesArguments || strings.HasPrefix(body.Text, "-") || body.IsPlaceholder() && !strings.Contains(body.Text, " ") {
		return
	}
	// A single word after the script is the conventional $0.
	if len(rest) == 1 && !strings.ContainsAny(rest[0].Text, " =") {
		return
	}
	c.Diagnostics.Add(diag.BrokenScript.Errorf(rest[0].Pos(), "the shell runs only the item after -c, and never uses this one").
		WithNote(body.Pos(), "this item is the entire script").WithSuggestion("join the items into one"))
}

// checkUnexpanded reports $NAME in word, an argument that no shell expands.
func (c *container) checkUnexpanded(word *yamldoc.Node) {
	for ref := range scanShellReferences(word.Text) {
		// An undefined name is assumed to be an envsubst placeholder.
		if value := c.values[ref.name]; value != nil && !value.Has(symbolic.Input) {
			pos := word.Locate(ref.start)
			pos = pos.WithLen(ref.end - ref.start)
			c.Diagnostics.Add(diag.BrokenScript.Errorf(pos, "no shell runs this command, so the program receives %s unexpanded", word.Text[ref.start:ref.end]).
				WithSuggestion("write $(%s), which Kubernetes expands", ref.name))
		}
	}
}
