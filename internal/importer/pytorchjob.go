package importer

import (
	"regexp"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// defaultRetries replaces an unlimited restart count.
const defaultRetries = 3

func (c *converter) convertPyTorchJob(spec *yamldoc.Node) {
	groups, elastic := c.workload.Groups, spec.Get("elasticPolicy")
	nodes := c.group.Nodes
	if len(groups) > 1 && nodes.PositiveInt() == 0 {
		c.reject(nodes.Pos(), "the Worker's replicas is unresolved, so nodes (Workers plus the Master) cannot be computed", "set replicas to an integer")
	} else if len(groups) > 1 {
		nodes = symbolic.Derive(nodes.PositiveInt() + groups[0].Nodes.PositiveInt())
	}
	c.setSize(nodes)
	if c.group.MaxNodes != nil {
		c.setField(c.convertCount(c.group.MinNodes, "minNodes"), "elastic", "minNodes").setField(c.convertCount(c.group.MaxNodes, "maxNodes"), "elastic", "maxNodes")
	}
	var master *converter
	if len(groups) > 1 {
		master = c.newConverter(c.strategy, groups[0])
		master.job = c.job
		master.convertRole()
	}
	c.convertRole()
	if master != nil {
		c.compareRoles(master)
	}
	role := spec.Get("pytorchReplicaSpecs", c.group.Name)
	c.setRestarts(spec, c.consume(role, "restartPolicy"))
	c.consume(role, "replicas")
	c.consume(role, "template")
	c.reportUnconsumed(role)
	for field := range strings.FieldsSeq("minReplicas maxReplicas nProcPerNode rdzvBackend rdzvHost rdzvPort rdzvId standalone maxRestarts") {
		c.consume(elastic, field)
	}
	if elastic != nil && c.job.Get("elastic") == nil {
		c.warnf(elastic.Pos(), "a job with a Master has a fixed size, so its elasticPolicy is omitted")
		c.consume(spec, "elasticPolicy")
	}
	if spec.Get("runPolicy", "cleanPodPolicy").String() == "Running" {
		c.consume(spec, "runPolicy", "cleanPodPolicy")
	}
	c.consume(spec, "nprocPerNode")
	c.consume(spec, "pytorchReplicaSpecs")
}

// convertRole converts the pods of the Master or of the Workers.
func (c *converter) convertRole() {
	_, container := c.group.Pod.GetMainContainer()
	if port := container.Node.Get("ports").FindByName("pytorchjob-port"); port != nil {
		c.consumed[port] = true
		c.setPort(workload.Env{{Name: "MASTER_PORT", Value: symbolic.Text(port.Get("containerPort").String(), port.Pos()), Pos: port.Pos()}})
	}
	if address := c.workload.Groups[0].Address; address != "" && c.group.MaxNodes == nil {
		c.substitutions = append(c.substitutions, job.Entry[string]{Key: address, Value: "MASTER_ADDR"})
	}
	c.convertPod()
	if c.launcher.Commands != nil {
		return
	}
	// The operator's WORLD_SIZE is pods x nprocPerNode, and trainc always sets nprocPerNode.
	switch explicit := container.Env.Get("PET_NPROC_PER_NODE").PositiveInt(); {
	case explicit > 0 && c.launcher == launcher.None:
		c.removeField("run", "processesPerNode")
		c.setProcessesPerNode(explicit)
	case c.job.Get("run", "script") != nil || c.job.Get("run", "module") != nil || c.getCount("gpusPerNode") < 2:
	case c.step != nil && !c.step.IsOpaque() && (c.step.Launch == nil || c.step.Launch.Get(workload.ProcessesPerNode).Origin == workload.FromFlag):
		c.setProcessesPerNode(1)
	default:
		c.removeField("run", "processesPerNode")
		c.warnf(c.group.Pod.Pos(), "WORLD_SIZE now counts GPUs, not pods; if the program uses it as the pod count, set run.processesPerNode to 1")
	}
}

// compareRoles rejects a master whose program, environment or containers differ from the Workers', and warns about other
// differences.
func (c *converter) compareRoles(master *converter) {
	pos := master.group.Pos
	differsAt := func(path ...string) bool { return !isEqual(c.job.Get(path...), master.job.Get(path...)) }
	if master.rejection != nil && c.rejection == nil {
		c.rejection = master.rejection
	}
	for _, field := range []string{"image", "kubernetes pod spec initContainers", "run", "env", "secrets", "mounts"} {
		if path := strings.Fields(field); differsAt(path...) && !hasSameFields(c.job.Get(path...), master.job.Get(path...)) {
			c.reject(pos, "the Master and the Workers differ in "+path[len(path)-1]+", but all pods of a job are identical", "make them identical first")
		}
	}
	if !master.group.GPUs.ProvablyEqual(c.group.GPUs) || len(master.group.Pod.Containers) != len(c.group.Pod.Containers) {
		c.reject(pos, "the Master and the Workers differ in their GPUs or containers, but all pods of a job are identical", "make them identical first")
	}
	var differingFields []string
	for _, section := range []string{"resources", "kubernetes"} {
		differingFields = append(differingFields, listDifferences(c.job.Get(section), master.job.Get(section), section)...)
	}
	if len(differingFields) == 0 {
		return
	}
	if address := regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b`); hasMatchingText(c.job.Get("run"), address.MatchString) ||
		hasMatchingText(c.job.Get("env"), address.MatchString) {
		c.reject(pos, "the Master is scheduled differently from the Workers, and the program receives a fixed IP address", "replace the address with $MASTER_ADDR first")
	}
	c.warnf(pos, "the Master now uses the Workers' pod template, which differs in %s", strings.Join(differingFields, ", "))
}

// hasSameFields reports whether the structs a and b are equal except for field order.
func hasSameFields(a, b *job.Field) bool {
	return a != nil && b != nil && a.Kind == job.Struct && len(a.Fields) == len(b.Fields) &&
		!slices.ContainsFunc(a.Fields, func(field *job.Field) bool { return !isEqual(field, b.Get(field.Name)) })
}

// listDifferences returns the names of the innermost Kubernetes fields in which a and b differ.
func listDifferences(a, b *job.Field, name string) (names []string) {
	if isEqual(a, b) {
		return nil
	}
	if !slices.Contains([]string{"kubernetes", "pod", "spec", "metadata", "containers", ""}, name) {
		return []string{name}
	}
	var fields []*job.Field
	for _, side := range []*job.Field{a, b} {
		if side != nil {
			fields = append(fields, side.Fields...)
		}
	}
	for _, field := range fields {
		names = append(names, listDifferences(a.Get(field.Name), b.Get(field.Name), field.Name)...)
	}
	slices.Sort(names)
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "name" }))
}

// setRestarts converts the operator's per-container restarts to retries, and activeDeadlineSeconds to time.
func (c *converter) setRestarts(spec, policy *yamldoc.Node) {
	runPolicy := spec.Get("runPolicy")
	limit, hasLimit := runPolicy.Get("backoffLimit").Int()
	retries, isElastic := spec.Get("elasticPolicy", "maxRestarts").Int()
	pods := int64(max(c.getCount("nodes"), c.group.MaxNodes.PositiveInt(), 1))
	switch isRestartable := policy.String() != "Never"; {
	case isElastic:
	case !isRestartable:
		c.consume(runPolicy, "backoffLimit")
	case hasLimit && limit > 0:
		retries = max(1, (limit-1)/pods)
	case !hasLimit && policy != nil:
		retries = defaultRetries
		c.warnf(policy.Pos(), "the pods restarted without a limit, and the job now has %d retries", retries)
	}
	if retries > 0 && limit == retries*pods+1 || retries == 0 && limit == 0 {
		c.consume(runPolicy, "backoffLimit")
	}
	c.setRetries(retries)
	// activeDeadlineSeconds covers all attempts, whereas time limits one attempt.
	if seconds, ok := runPolicy.Get("activeDeadlineSeconds").Int(); ok && retries == 0 {
		c.consume(runPolicy, "activeDeadlineSeconds")
		c.setTime(seconds)
	}
}
