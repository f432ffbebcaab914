package plan

import (
	"path"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/word"
)

// rejectLauncherFields rejects fields and the launcher fields of run, which all need a generated command line. It
// ignores a launcher from the profile's defaults.
func (r *Role) rejectLauncherFields(reason, suggestion string, fields ...string) {
	for _, name := range append(fields, "launcher", "launcherArgs") {
		field := r.Ref.At("run", name).Field()
		isLauncherField := strings.HasPrefix(name, "launcher")
		if field == nil || field.Kind <= job.List && len(field.Fields) == 0 ||
			isLauncherField && (field.Origin == job.FromDefaults || field.Text == launcher.None.Name) {
			continue
		}
		r.diagnostics.Add(r.Ref.At("run", name).Errorf(diag.InvalidField, "%s, so run.%s has no effect", reason, name).WithSuggestion("remove it, or %s", suggestion))
	}
	r.Launcher, r.Launch.Extra = launcher.None, nil
}

// checkProgram rejects a command line given as a program, and nested launchers.
func (r *Role) checkProgram() {
	if len(r.Launch.Program) == 0 {
		return
	}
	firstWord, isLiteral := r.Launch.Program[0].Text()
	if ref := r.Ref.At("run", "script"); ref.IsSpecified() && isLiteral {
		if strings.Contains(firstWord, ".py ") || strings.HasPrefix(firstWord, "python ") {
			r.diagnostics.Add(ref.Errorf(diag.InvalidField, "run.script is the path of one file, not a command line").
				WithSuggestion("move the arguments to run.args or run.flags"))
		} else if path.Ext(firstWord) == ".sh" {
			r.diagnostics.Add(ref.Errorf(diag.InvalidField, "run.script is run by Python, and this is a shell script").
				WithSuggestion(`write command: ["bash", %q]`, firstWord))
		}
	}
	if program, _, hasSpace := strings.Cut(firstWord, " "); hasSpace && len(r.Run.Command) == 1 && !strings.Contains(program, "/") {
		r.diagnostics.Add(r.Ref.At("run", "command").Errorf(diag.InvalidField, "each item of run.command is one word, and this one is an entire command line").
			WithSuggestion(`write each word as an item, as in ["python", "train.py"], or use run.shell`))
	}
	if outerLauncher := launcher.MatchWords(r.Launch.Wrapper); outerLauncher != nil && r.Launcher != launcher.None {
		r.diagnostics.Add(r.Ref.At("run", "wrapper").Errorf(diag.GPUCountMismatch, "run.wrapper starts %s, which would start the %s launcher once for each GPU", outerLauncher.Name, r.Launcher.Name).
			WithSuggestion("remove it, and set run.launcher"))
	}
	if r.Run.Script == nil && r.Launcher != launcher.None {
		command := r.Launch.Program
		if r.Run.Module != "" {
			command = word.Literals("python", "-m", r.Run.Module)
		}
		if innerLauncher := launcher.MatchWords(command); innerLauncher != nil {
			r.diagnostics.Add(r.programRef.Errorf(diag.GPUCountMismatch, "%s starts %s, and the %s launcher would start that once for each GPU", r.programRef, innerLauncher.Name, r.Launcher.Name).
				WithSuggestion(`specify only the training program, or set run.launcher to "none"`))
		}
	}
}

func (r *Role) checkLauncherArgs() {
	ref := r.Ref.At("run", "launcherArgs")
	if len(r.Launch.Extra) > 0 && !r.Launcher.AcceptsArguments() {
		r.diagnostics.Add(ref.Errorf(diag.InvalidField, "the launcher %q takes no launcherArgs", r.Launcher.Name).
			WithSuggestion("pass the program's arguments in run.args or run.flags"))
		return
	}
	for i, arg := range r.Launch.Extra {
		text, _ := arg.Text()
		name, _, _ := strings.Cut(text, "=")
		if flag := r.Launcher.FindDerivedOption(text); flag != "" {
			r.diagnostics.Add(ref.Item(i).Errorf(diag.InvalidField, "trainc derives %s from the job, so it cannot be in launcherArgs", flag).
				WithSuggestion("remove it; nodes, gpusPerNode, run.processesPerNode and run.port set these values"))
		} else if strings.HasPrefix(name, "-") && strings.Contains(name, " ") {
			r.diagnostics.Add(ref.Item(i).Errorf(diag.InvalidField, "each item of launcherArgs is one word, and this one contains a space").
				WithSuggestion("make the flag and its value two items, or join them with ="))
		}
	}
}
