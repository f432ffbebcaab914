package pod

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/word"
)

// ResumeExitStatus is the status of a training container whose workers were signalled to save a checkpoint.
const ResumeExitStatus = 143

func (b *templateBuilder) setProgram() {
	j, operator := b.Job, b.operator
	env := append([]corev1.EnvVar{NewEnvVar("JOB_NAME", j.Name)}, b.listIDEnv()...)
	env = append(env, NewEnvVar("GPUS_PER_NODE", b.GPUsPerNode))
	if b.Elastic == nil || b.Elastic.MinNodes == b.Elastic.MaxNodes {
		env = append(env, NewEnvVar("NNODES", b.NodeCount))
	}
	env = append(append(env, operator.Env...), b.listSecretEnv()...)
	node := start.Node{Prologue: slices.Concat(operator.Prologue, b.renderDownloadWait())}
	if operator.UIDAnnotation == kube.JobSetUID && b.UsesGeneratedID() {
		node.Prologue = append([]string{start.JobIDCheck}, node.Prologue...)
	}
	if b.Resume != nil {
		// The kubelet sends TERM and waits. The pod must then exit with a failure, or its index would count as completed.
		grace := b.Resume.Grace.Seconds()
		b.template.Spec.TerminationGracePeriodSeconds, node.Termination = &grace, start.Termination{Signal: "TERM", ExitStatus: ResumeExitStatus}
		if operator.Timer == PodDeadline && b.GetSecondsUntilSignal() > 0 {
			// After the kubelet's KILL, the exit status would not identify a resume.
			node.Termination.TimeoutSeconds = max(1, grace-2)
		}
	}
	for _, variable := range b.Env {
		if text, isLiteral := variable.Value.Text(); isLiteral {
			env = append(env, NewEnvVar(variable.Name, b.MarkValue(variable.Ref, text)))
		} else {
			node.Env = append(node.Env, variable)
		}
	}
	b.container.Env = env
	if b.UsesEntrypoint {
		b.setEntrypoint(node.Env)
		return
	}
	script := start.RenderScript(b.Role, node)
	b.diagnostics.Add(b.CheckScriptSize(script)...)
	b.container.Command = []string{"bash", "-c", Escape(script)}
}

// listIDEnv returns JOB_ID and RUN_ID. Without a run id they are the owner's uid, which a restart does not change.
func (b *templateBuilder) listIDEnv() []corev1.EnvVar {
	if runID := b.Job.Build.RunID; runID != "" {
		return []corev1.EnvVar{NewEnvVar("JOB_ID", b.GetJobID()), NewEnvVar("RUN_ID", runID)}
	}
	names := []string{"JOB_ID"}
	if b.SetsRunID {
		names = append(names, "RUN_ID")
	}
	var env []corev1.EnvVar
	for _, name := range names {
		if key := b.operator.UIDAnnotation; key != "" {
			env = append(env, NewAnnotationEnvVar(name, key))
		} else {
			b.diagnostics.Add(b.RequireRunID(name, "the pods of the "+b.Job.Target+" target cannot read their owner's uid")...)
		}
	}
	return env
}

func (b *templateBuilder) listSecretEnv() []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, secret := range b.Job.Secrets {
		if secret.Value.Name == "" {
			b.diagnostics.Add(b.NewUnsupportedFieldError(b.At("secrets", secret.Key), "on Kubernetes the value comes from a Secret, and none is named").
				WithSuggestion(`add name: "SECRET"; the other fields can remain`))
		}
		env = append(env, corev1.EnvVar{Name: secret.Key, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			Name: secret.Value.Name,
			Key:  cmp.Or(secret.Value.Key, secret.Key),
		}}})
	}
	return env
}

// setEntrypoint keeps the image's entrypoint, so there is no start script. expanded lists the variables that would need
// one.
func (b *templateBuilder) setEntrypoint(expanded []plan.Variable) {
	const suggestion = "specify the program in run.command"
	reject := func(d diag.Diagnostic) { b.diagnostics.Add(d.WithSuggestion(suggestion)) }
	const noShellReason = "no shell runs before the image's entrypoint"
	for _, variable := range expanded {
		reject(b.NewUnsupportedFieldError(variable.Ref, noShellReason))
	}
	for _, arg := range b.Launch.Program {
		text, isLiteral := arg.Text()
		if !isLiteral {
			reject(b.NewUnsupportedFieldError(b.Ref.At("run", "command"), noShellReason+", so its arguments cannot use expand"))
		}
		b.container.Args = append(b.container.Args, word.MarkText(arg.Origin(), Escape(text)))
	}
	if workdir := b.Run.Workdir; workdir != nil {
		if b.container.WorkingDir, _ = workdir.Text(); !strings.HasPrefix(b.container.WorkingDir, "/") || len(workdir.Variables()) > 0 {
			reject(b.NewUnsupportedFieldError(b.Ref.At("run", "workdir"), noShellReason+", so it must be an absolute path"))
		}
	}
	if len(b.Setup) > 0 {
		reject(b.NewUnsupportedFieldError(b.Ref.At("run", "command"), noShellReason+", so the setup lines of the job or its hardware would not run"))
	}
	if len(b.Files) > 0 {
		reject(b.NewUnsupportedFieldError(b.At("files"), noShellReason))
	}
}
