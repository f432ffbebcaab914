// Package manifest reads Kubernetes jobs and Helm values.
//
// Package kube describes each kind. This package finds the objects in a file, evaluates their
// containers as the kubelet does, and checks the rendezvous address against the pods' DNS names.
package manifest

import (
	"errors"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// job is a kube.Job whose containers are being evaluated.
type job struct {
	*kube.Job
	usesEnvsubst  bool
	expandedBytes int // see maxExpandedBytes
}

// reader collects the jobs and the Services of one file.
type reader struct {
	jobs        []*job
	diagnostics diag.List // YAML syntax errors
	services    []string
	err         error
}

// Read returns the workloads in file, and their diagnostics. It returns neither for an unrelated file. The
// error reports an exceeded limit.
func Read(file *source.File) ([]*workload.Workload, diag.List, error) {
	if !hasYAMLPrefix(file.Text) || isJSONData(file.Text) {
		return nil, nil, nil
	}
	var r reader
	if mayContainJob(file.Text) || mayContainGenericJob(file.Text) {
		for document := range yamldoc.Split(file) {
			r.readDocument(document, 0)
		}
	}
	if len(r.jobs)+len(r.diagnostics) == 0 && r.err == nil {
		r.readHelmValues(file)
	}
	var workloads []*workload.Workload
	for _, j := range r.jobs {
		j.Services = r.services
		if j.Kind != kube.Generic {
			j.checkNetwork()
		}
		workloads = append(workloads, j.Workload)
		r.diagnostics.Add(j.Diagnostics...)
	}
	return workloads, r.diagnostics, r.err
}

// maxEmbeddingDepth limits the nesting of YAML documents in YAML strings.
const maxEmbeddingDepth = 3

func (r *reader) readDocument(document yamldoc.Document, embeddingDepth int) {
	isJob := mayContainJob(document.Text)
	if r.err != nil || !isJob && !mayContainGenericJob(document.Text) && !hasKind(document.Text, "Service") {
		return
	}
	root, err := document.Parse()
	switch {
	case err == nil:
		r.findJobs(root, embeddingDepth)
	case isJob && embeddingDepth == 0: // A string that does not parse may be a script that writes a job.
		r.recordParseError(document, err)
	}
}

// recordParseError records a job's document that did not parse.
func (r *reader) recordParseError(document yamldoc.Document, err error) {
	syntax, isSyntaxError := errors.AsType[*yamldoc.SyntaxError](err)
	switch {
	case !isSyntaxError:
		r.err = err
	case syntax.Templated:
		r.addUnresolvedJob(&kube.Kind{}, document.Pos(0), "it is not YAML until it is rendered")
	default:
		r.diagnostics.Add(diag.InvalidField.Errorf(syntax.Pos, "this is not valid YAML: %s", syntax.Message))
	}
}

// addUnresolvedJob records a job of which only the position is known.
func (r *reader) addUnresolvedJob(kind *kube.Kind, pos source.Span, reason string) {
	j := &kube.Job{Workload: &workload.Workload{Source: kind.Source, Pos: pos}, Kind: kind}
	j.MarkUnresolved(pos, reason)
	r.addJob(j)
}

// addJob evaluates the containers of parsed, and records the job unless it is empty.
func (r *reader) addJob(parsed *kube.Job) {
	j := &job{Job: parsed, usesEnvsubst: parsed.Object.Contains(isEnvsubstField)}
	for _, podSet := range j.PodSets {
		j.evaluatePodSet(podSet)
	}
	if j.Kind.Check != nil {
		j.Kind.Check(parsed)
	}
	if len(j.Groups)+len(j.Unresolved)+len(j.Diagnostics) > 0 {
		r.jobs = append(r.jobs, j)
	}
}

// findJobs reads each job at or under a node: in a List, an AppWrapper, a tuning
// experiment, or a string of a ConfigMap.
func (r *reader) findJobs(n *yamldoc.Node, embeddingDepth int) {
	if n == nil {
		return
	}
	jobCount := len(r.jobs)
	if kind := findKind(n); kind != nil {
		r.addJob(kind.ReadJob(n))
	} else {
		r.findNestedJobs(n, embeddingDepth)
	}
	if len(r.jobs) == jobCount && n.Get("kind").IsScalar() && n.Get("apiVersion").IsScalar() {
		r.addJob(kube.Generic.ReadJob(n))
	}
}

// findNestedJobs reads the jobs and the Services in n, which is not of a kind in kube.Kinds.
func (r *reader) findNestedJobs(n *yamldoc.Node, embeddingDepth int) {
	if n.Get("kind").String() == "Service" {
		r.services = append(r.services, n.Get("metadata", "name").String())
	}
	if embeddingDepth < maxEmbeddingDepth && strings.Contains(n.Text, "\n") && hasYAMLPrefix(n.Text) {
		for document := range n.Embedded() {
			r.readDocument(document, embeddingDepth+1)
		}
	}
	for _, child := range n.Children {
		r.findJobs(child, embeddingDepth)
	}
}
