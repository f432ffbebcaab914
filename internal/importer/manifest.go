package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

const kueuePrefix = "kueue.x-k8s.io/"

// convertManifest converts a JobSet or a PyTorchJob.
func (c *converter) convertManifest() {
	object := c.group.Pod.Object
	if object.IsIncomplete() {
		c.reject(object.Pos(), "the job contains unrendered template expressions", "render the template, then import the output")
	}
	for _, group := range c.workload.Groups {
		if len(group.Pod.Containers) == 0 {
			c.reject(group.Pos, "the pod's containers are unknown", "replace the placeholders, then import the file")
		}
	}
	if c.rejection != nil {
		return
	}
	c.consume(object, "apiVersion")
	c.consume(object, "kind")
	c.consume(object, "status")
	c.setMetadata(object.Get("metadata"))
	if c.workload.Source == kube.JobSet.Source {
		c.convertJobSet(object.Get("spec"))
	} else {
		c.convertPyTorchJob(object.Get("spec"))
	}
	c.setField(c.convertUnconsumed(object.Get("spec")), "kubernetes", "spec")
	c.consume(object, "spec")
	c.reportUnconsumed(object)
	c.reportOtherObjects(object)
	c.selectProfile()
}

func (c *converter) setMetadata(metadata *yamldoc.Node) {
	name := c.consume(metadata, "name")
	switch prefix := c.consume(metadata, "generateName"); {
	case name != nil:
		c.setField(c.convertObjectName(name.Text, name.Pos(), "name"), "name")
		if !hasPlaceholder(name.Text) && slices.ContainsFunc(c.diagnostics, func(d diag.Diagnostic) bool { return d.Rule == diag.InvalidName && d.Pos == name.Pos() }) ||
			name.IsPlaceholder() && !hasPlaceholder(name.Text) {
			c.setField(newString(job.SanitizeName(name.Text)), "name")
			c.warnf(name.Pos(), "Kubernetes rejects this name, so name is now %s", job.SanitizeName(name.Text))
		}
	case prefix != nil:
		c.setField(newString(c.referenceParameter(parameter{name: "name", sourceText: prefix.Text, pos: prefix.Pos(), defaultValue: newString(job.SanitizeName(prefix.Text))})), "name")
	}
	c.setName(c.consume(metadata, "namespace"), "kubernetes", "namespace")
	if c.setName(c.consume(metadata, "labels", kueuePrefix+"queue-name"), "kubernetes", "queue") {
		c.setName(c.consume(metadata, "labels", kueuePrefix+"priority-class"), "kubernetes", "priority")
	}
	for _, section := range []string{"labels", "annotations"} {
		c.consume(metadata, section, "kubectl.kubernetes.io/last-applied-configuration")
		c.setField(c.convertUnconsumed(metadata.Get(section)), "kubernetes", section)
		c.consume(metadata, section)
	}
	for _, field := range []string{"creationTimestamp", "generation", "resourceVersion", "uid", "managedFields"} {
		c.consume(metadata, field) // set by the API server
	}
}

// setName sets the field at path to the Kubernetes name in n, and reports whether that name is non-empty.
func (c *converter) setName(n *yamldoc.Node, path ...string) bool {
	if n.String() != "" {
		c.setField(c.convertObjectName(n.Text, n.Pos(), path[len(path)-1]), path...)
	}
	return n.String() != ""
}

// reportOtherObjects adds a warning for each object in the file other than object.
func (c *converter) reportOtherObjects(object *yamldoc.Node) {
	for document := range yamldoc.Split(c.file) {
		root, _ := document.Parse()
		if kind := root.Get("kind"); kind != nil && kind.Pos() != object.Get("kind").Pos() {
			c.warnf(kind.Pos(), "this %s is not part of the job, so keep it in a separate file", kind.Text)
		}
	}
}

func (c *converter) setSize(nodes symbolic.Value) {
	if nodes.Has(symbolic.Unknown) {
		c.reject(nodes.Pos(), "the number of concurrent pods is unknown", "set replicas and parallelism to integers")
	}
	c.setField(c.convertCount(nodes, "nodes"), "nodes")
	if gpus := c.group.GPUs; gpus == nil || gpus.Has(symbolic.Unknown) {
		c.setField(newNumber(0), "gpusPerNode")
	} else {
		c.setField(c.convertCount(gpus, "gpusPerNode"), "gpusPerNode")
	}
}

func (c *converter) setTime(seconds int64) {
	if seconds > 0 {
		c.setField(newString(formatDuration(time.Duration(seconds)*time.Second)), "time")
	}
}

func (c *converter) setRetries(n int64) {
	if n > 0 {
		c.setField(newNumber(int(n)), "retries")
	}
}

func (c *converter) convertJobSet(spec *yamldoc.Node) {
	if groups := c.workload.Groups; len(groups) > 1 {
		c.reject(groups[1].Pos, "the JobSet has "+diag.FormatCount(len(groups), "role")+", but all pods of a job are identical", "")
		return
	}
	replicated := spec.Get("replicatedJobs").Items()[0]
	batch := replicated.Get("template", "spec")
	if replicas := c.consume(replicated, "replicas"); replicas != nil && replicas.Text != "1" {
		if strings.Contains(c.file.Text, "/exclusive-topology") {
			c.reject(replicas.Pos(), "each replica requires an exclusive topology domain, but a job builds into one Kubernetes Job", "")
		}
		c.warnf(replicas.Pos(), "the replicas are now the pods of one Job, with one range of indexes")
	}
	c.setSize(c.group.Nodes)
	seconds, _ := c.consume(batch, "activeDeadlineSeconds").Int()
	c.setTime(seconds)
	restarts, _ := c.consume(spec, "failurePolicy", "maxRestarts").Int()
	c.setRetries(restarts)
	if limit := c.consume(batch, "backoffLimit"); limit != nil && limit.Text != "0" {
		c.warnf(limit.Pos(), "a failed pod now fails the attempt; retries restarts all pods together")
	}
	for _, field := range []string{"parallelism", "completions", "completionMode"} {
		c.consume(batch, field)
	}
	c.consume(spec, "network", "enableDNSHostnames")
	if subdomain := c.consume(spec, "network", "subdomain"); c.consume(replicated, "name").String() != jobSetRole || subdomain != nil {
		c.warnf(cmp.Or(subdomain, replicated.Get("name")).Pos(), "the pods' host names are now NAME-%s-0-INDEX.NAME, where NAME is the job's name", jobSetRole)
	}
	if c.group.Address != "" {
		c.substitutions = append(c.substitutions, job.Entry[string]{Key: c.group.Address, Value: "MASTER_ADDR"})
	}
	c.convertPod()
	c.consume(batch, "template")
	c.reportUnconsumed(replicated)
	c.consume(spec, "replicatedJobs")
	spec.Contains(func(n *yamldoc.Node) bool {
		if n.Key.String() == "replicatedJob" || n.Key.String() == "targetReplicatedJobs" {
			c.roleReferences = append(append(c.roleReferences, n), n.Items()...)
		}
		return false
	})
}

const jobSetRole = "workers"
