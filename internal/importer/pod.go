package importer

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// convertPod converts the group's pod template. Content without a dedicated field goes to kubernetes.pod.
func (c *converter) convertPod() {
	template := c.group.Pod.Node
	spec := template.Get("spec")
	_, trainer := c.group.Pod.GetMainContainer()
	container := trainer.Node

	c.setPodImage(container)
	c.setResources(container.Get("resources"))
	c.setPlacement(template)
	c.setVolumes(spec, container)
	c.convertContainerCommand(container)
	for _, field := range []string{"name", "command", "args"} {
		c.consume(container, field)
	}
	c.consume(spec, "restartPolicy")
	if seconds, isSet := spec.Get("activeDeadlineSeconds").Int(); isSet && c.job.Get("time") == nil {
		c.consume(spec, "activeDeadlineSeconds")
		c.setTime(seconds)
	}
	for _, field := range []string{"hostname", "subdomain"} {
		if n := c.consume(spec, field); n != nil {
			c.warnf(n.Pos(), "the pods' %s is now derived from the job's name", field)
		}
	}

	trainerFields := c.convertUnconsumed(container)
	c.consumed[container] = true
	passThrough := cmp.Or(c.convertUnconsumed(template), newStruct())
	if trainerFields != nil {
		trainerFields = sortFields(withField(trainerFields, newString(pod.ContainerName), "name"), "name")
		others := cmp.Or(passThrough.Get("spec", "containers"), newList())
		passThrough = withField(passThrough, newList(append([]*job.Field{trainerFields}, others.Fields...)...), "spec", "containers")
	}
	if len(passThrough.Fields) > 0 {
		c.setField(c.insertSecretKeyRefs(passThrough), "kubernetes", "pod")
	}
}

// insertSecretKeyRefs returns a copy of n in which each env entry with a credential has a secretKeyRef instead.
func (c *converter) insertSecretKeyRefs(n *job.Field) *job.Field {
	if name, value := n.Get("name"), n.Get("value"); name != nil && value != nil {
		if _, isCredential := c.substitutions.Get(value.Text); isCredential && strings.HasPrefix(value.Text, tokenStart) {
			keyRef := withField(withField(nil, newString(job.SanitizeName(name.Text)), "name"), name, "key")
			return withField(n.With(job.Path{"value"}, nil), keyRef, "valueFrom", "secretKeyRef")
		}
	}
	result := *n
	result.Fields = mapToList(n.Fields, c.insertSecretKeyRefs).Fields
	return &result
}

func (c *converter) setPodImage(container *yamldoc.Node) {
	image := c.consume(container, "image")
	switch p := (parameter{name: "image", sourceText: "the image " + image.String(), pos: cmp.Or(image, container).Pos()}); {
	case image.String() == "":
		c.setField(newString(c.referenceParameter(p)), "image")
	case hasPlaceholder(image.Text):
		p.defaultValue = newString(strings.Join(strings.Fields(image.Text), "_"))
		c.setField(newString(c.referenceParameter(p)), "image")
	default:
		c.setField(newString(image.Text), "image")
	}
}

func (c *converter) setResources(resources *yamldoc.Node) {
	requests, limits := resources.Get("requests"), resources.Get("limits")
	convertQuantity := func(n *yamldoc.Node, name, stubValue string) *job.Field {
		if n.IsPlaceholder() {
			return newString(c.referenceParameter(parameter{name: name, sourceText: n.Text, pos: n.Pos(), stubValue: stubValue}))
		}
		return newScalar(n.Text)
	}
	// limits.cpu remains in the pass-through. If requests.cpu is unset, Kubernetes defaults it to the limit.
	if cpus := cmp.Or(c.consume(requests, "cpu"), limits.Get("cpu")); cpus != nil && cpus.Text != "0" {
		c.setField(convertQuantity(cpus, "cpus", "1"), "resources", "cpus")
		if limit := limits.Get("cpu"); limit.IsPlaceholder() {
			c.warnf(c.consume(limits, "cpu").Pos(), "limits.cpu is a placeholder, so the job sets no CPU limit")
		}
	}
	request, limit := c.consume(requests, "memory"), c.consume(limits, "memory")
	if memory := cmp.Or(request, limit); memory != nil {
		c.setField(convertQuantity(memory, "memory", "1Gi"), "resources", "memory")
	}
	if request != nil && limit == nil {
		c.warnf(request.Pos(), "requests.memory is now also the memory limit; set resources.memoryLimit to raise the limit")
	} else if request != nil && request.Text != limit.Text {
		c.setField(convertQuantity(limit, "memoryLimit", "1Ti"), "resources", "memoryLimit")
	}
	for _, section := range []*yamldoc.Node{requests, limits} {
		for name, n := range section.Fields() {
			if !strings.Contains(name, "/") {
				continue
			}
			switch c.consumed[n] = true; {
			case !strings.HasSuffix(name, "/gpu"):
				c.setField(c.convertCount(symbolic.Text(n.Text, n.Pos()), ""), "resources", "devices", name)
			case name != "nvidia.com/gpu":
				c.setField(c.job.Get("gpusPerNode"), "hardware", "gpus").setField(newString(name), "hardware", "gpuResource")
			}
		}
	}
}

func (c *converter) setPlacement(template *yamldoc.Node) {
	metadata, spec := template.Get("metadata"), template.Get("spec")
	for _, section := range []string{"labels", "annotations"} {
		for name, value := range metadata.Get(section).Fields() {
			shared := c.job.Get("kubernetes", section, name)
			// trainc disables Istio injection in every pod.
			c.consumed[value] = shared != nil && shared.Text == value.Text || name == "sidecar.istio.io/inject" && value.Text == "false"
		}
	}
	c.consume(metadata, "creationTimestamp")
	if hasQueue := c.job.Get("kubernetes", "queue") != nil; !hasQueue {
		c.setName(c.consume(spec, "priorityClassName"), "kubernetes", "priority")
	} else if !c.setTopology(metadata, "required") {
		c.setTopology(metadata, "preferred")
	}
	if c.job.Get("kubernetes", "topology") != nil {
		c.consume(metadata, "annotations", kueuePrefix+"podset-group-name") // derived from the roles
	}
	c.setName(c.consume(spec, "serviceAccountName"), "kubernetes", "serviceAccount")
	c.appendItems(mapToList(c.consume(spec, "imagePullSecrets").Items(), func(item *yamldoc.Node) *job.Field {
		return c.convertObjectName(item.Get("name").String(), item.Pos(), "imagePullSecret")
	}), "kubernetes", "imagePullSecrets")
	for name, value := range c.consume(spec, "nodeSelector").Fields() {
		c.setField(c.convertObjectName(value.Text, value.Pos(), ""), "kubernetes", "nodeSelector", name)
	}
	for i, t := range c.group.Pod.Template.Spec.Tolerations {
		if strings.HasSuffix(t.Key, "/gpu") && t.Operator == corev1.TolerationOpExists && t.Effect == corev1.TaintEffectNoSchedule &&
			c.getCount("gpusPerNode") > 0 {
			c.consumed[spec.Get("tolerations").Items()[i]] = true
		}
	}
	c.setField(c.convertUnconsumed(spec.Get("tolerations")), "kubernetes", "tolerations")
	c.consume(spec, "tolerations")
}

func (c *converter) setTopology(metadata *yamldoc.Node, requirement string) bool {
	label := c.consume(metadata, "annotations", kueuePrefix+"podset-"+requirement+"-topology")
	if label != nil {
		c.setField(newString(label.Text), "kubernetes", "topology", requirement)
	}
	return label != nil
}

// findPodVariable returns the env entry of the variable name in the training container, or nil.
func (c *converter) findPodVariable(name string) *yamldoc.Node {
	if c.group.Pod == nil || name == "" {
		return nil
	}
	_, container := c.group.Pod.GetMainContainer()
	return container.Node.Get("env").FindByName(name)
}

// setPodEnv converts the container's variables to env and secrets. Other entries remain for the pass-through.
func (c *converter) setPodEnv() {
	_, container := c.group.Pod.GetMainContainer()
	hasShell := c.hasShell
	c.hasShell = false // Kubernetes does not expand $NAME
	defer func() { c.hasShell = hasShell }()
	for i, entry := range container.Node.Get("env").Items() {
		v, value, ref := container.Env[i], entry.Get("value"), entry.Get("valueFrom", "secretKeyRef")
		text := strings.ReplaceAll(value.String(), "$$", "")
		switch {
		case (v.Name == "JOB_ID" || v.Name == "RUN_ID") && strings.Contains(entry.Get("valueFrom", "fieldRef", "fieldPath").String(), kube.JobSetUID):
		case c.isDerived(v.Name):
			if c.isProvided(v.Name) || !slices.Contains(job.RunTimeVariables, v.Name) || v.Name == "JOB_NAME" && c.isRunVariable(v.Name) || value == nil {
				break
			}
			c.warnf(v.Pos, "trainc sets %s, so this value is omitted", v.Name)
		case ref != nil && !ref.Get("optional").IsTrue():
			c.setName(ref.Get("name"), "secrets", v.Name, "name")
			if key := ref.Get("key"); key.String() != v.Name {
				c.setName(key, "secrets", v.Name, "key")
			}
		case entry.Get("valueFrom") != nil || strings.Contains(text, "$(") && (isUnknown(v.Value) || v.Value.Has(symbolic.Unset)):
			continue
		case secret.IsName(v.Name) && v.Value.Has(symbolic.Input):
			c.setVariable(v, word.Literal(referenceStart), "env")
		default:
			c.setVariable(v, c.translateAssignment(v.Name, v.Value), "env")
		}
		c.consumed[entry] = true
	}
}

// convertContainerCommand converts the container's command, and then its variables, whose conversion depends on the
// launcher.
func (c *converter) convertContainerCommand(container *yamldoc.Node) {
	_, trainer := c.group.Pod.GetMainContainer()
	competingStep := c.selectTrainingStep()
	if c.port == "" {
		c.setPort(trainer.Env)
	}
	hasCommand := container.Get("command") != nil && len(container.Get("command").Items()) > 0
	isDerivable := c.step != nil && competingStep == nil && (c.step.Launch != nil || hasCommand && (!c.step.IsOpaque() || c.step.Location.Script == nil))
	switch {
	case len(trainer.Commands) == 0 && hasCommand:
		c.reject(container.Pos(), "the container's command or env contains an unrendered template expression", "render the template, then import the output")
	case isDerivable && !c.isVerbatim:
		c.hasShell = c.step.Location.Script != nil
		c.readScripts(c.step.Location)
		if c.hasShell {
			c.checkNestedShell(c.getContainerCommands())
		}
		c.checkEnvOptions(c.getContainerCommands())
		c.selectLauncher()
		c.setPodEnv()
		c.convertLaunch()
		c.convertStatements(c.listLaunchVariables(c.getContainerCommands()))
	case !hasCommand && (!c.isVerbatim || len(trainer.Commands) == 0):
		c.setPodEnv()
		c.setEntrypoint(container)
	default:
		c.setPodEnv()
		c.convertCommandVerbatim(trainer.Commands[0])
	}
	if workdir := container.Get("workingDir"); workdir != nil && c.job.Get("run", "workdir") == nil {
		c.setField(newString(c.convertYAMLText(c.consume(container, "workingDir"))), "run", "workdir")
	}
}

func (c *converter) setEntrypoint(container *yamldoc.Node) {
	c.setField(newList(), "run", "command")
	var arguments []word.Word
	for _, item := range container.Get("args").Items() {
		text := c.convertYAMLText(item)
		if strings.Contains(strings.ReplaceAll(text, "$$", ""), "$(") {
			c.reject(item.Pos(), "Kubernetes expands a variable in this argument, but a job passes only literal arguments to an entrypoint", "set the container's command first")
		}
		arguments = append(arguments, word.Literal(unescapeDollars(text)))
	}
	c.setArguments(arguments)
}

// convertCommandVerbatim copies the container's command to run.shell or run.command.
func (c *converter) convertCommandVerbatim(command *workload.Command) {
	argv, last := command.Argv, len(command.Argv)-1
	isScript := last > 1 && (command.Name() == "bash" || command.Name() == "sh") && !slices.ContainsFunc(argv[1:last], func(v symbolic.Value) bool {
		return !strings.HasPrefix(v.Pattern(), "-") && !v.Is("pipefail") || strings.Trim(v.Pattern(), "-cexuo") != "" && !v.Is("pipefail")
	})
	if c.step != nil && c.step.Launch != nil && c.workload.Source != kube.PyTorchJob.Source {
		c.setProcessesPerNode(c.step.ProcessesPerNode().PositiveInt())
	}
	if isScript {
		c.setShell(c.preserveErrorMode(c.formatShellCode(argv[last]), argv[:last]))
		return
	}
	words := c.translateArguments(argv)
	if i := slices.IndexFunc(argv, func(v symbolic.Value) bool { return shell.IsShell(v.Pattern()) }); i >= 0 && i < last-1 && argv[last].Has(symbolic.Input) {
		words[len(words)-1] = word.Literal(c.formatShellCode(argv[last]))
	}
	c.setField(newString(launcher.None.Name), "run", "launcher").setField(mapToList(words, convertWord), "run", "command")
}
