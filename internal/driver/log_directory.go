package driver

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
)

// checkLogDirectories warns about each Slurm log whose directory does not exist. It reads the file system, so it is not a
// part of the compiler, whose output depends only on the job.
func checkLogDirectories(p *plan.Plan) (diagnostics diag.List) {
	if p.Scheduler != scheduler.Slurm {
		return nil
	}
	refs, changesDirectory := []job.FieldRef{p.At("slurm", "output"), p.At("slurm", "error")}, false
	for _, entry := range p.Job.Slurm.Directives {
		switch option, _ := slurm.Sbatch.Lookup(entry.Key); option.Name {
		case "output", "error":
			refs = append(refs, p.At("slurm", "directives", entry.Key))
		case "chdir":
			changesDirectory = true
		}
	}
	const consequence = "before Slurm 23.02, the job then fails without a log"
	for _, ref := range refs {
		if ref.Field() == nil {
			continue
		}
		directory := path.Dir(ref.Field().Text)
		prefix, _, hasPattern := strings.Cut(directory, "%")
		if hasPattern {
			prefix = path.Dir(prefix)
		}
		switch {
		case source.ContainsAny(directory, "%j", "%J", "%A"):
			diagnostics.Add(ref.Warnf(diag.InvalidDirective, "the directory %s contains the job id, so it cannot exist at submission; %s", directory, consequence).
				WithSuggestion("move the job id to the file name"))
		// Only the cluster has an absolute path. The job is submitted from the current directory or from its file's.
		case !path.IsAbs(prefix) && !changesDirectory && !isDirectory(prefix) && !isDirectory(filepath.Join(filepath.Dir(p.File.Name), prefix)):
			diagnostics.Add(ref.Warnf(diag.InvalidDirective, "the directory %s does not exist; %s", prefix, consequence).
				WithSuggestion("create it where you submit the job, and commit a file such as %s/.gitkeep", prefix))
		}
	}
	return diagnostics
}

func isDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
