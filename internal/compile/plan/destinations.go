package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/word"
)

// Destination is a file that the job writes, on storage that other jobs can write to.
type Destination struct {
	// Key is equal for two jobs if they write to the same file.
	Key  string
	Path string // as the job specifies it
	Ref  job.FieldRef
	// Text is the content of an entry of files. A log has none.
	Text  string
	IsLog bool
	// IsUncertain is set if Key depends on a value that may differ between jobs at run time.
	IsUncertain bool
}

// ListDestinations returns the job's files and logs, except those whose path is unique to the job.
func (p *Plan) ListDestinations() []Destination {
	var destinations []Destination
	for _, role := range p.Roles {
		for _, file := range role.Files {
			resolver := pathResolver{Role: role}
			if key := resolver.resolveStorageKey(file); key != "" && !resolver.isUnique {
				destinations = append(destinations, Destination{Key: key, Path: file.Path, Ref: file.Ref, Text: file.Text, IsUncertain: resolver.isUncertain})
			}
		}
	}
	if p.Scheduler == scheduler.Slurm {
		destinations = append(destinations, p.listLogs()...)
	}
	return destinations
}

// pathResolver resolves one path as far as the job determines it. Other variables remain as ${NAME}.
type pathResolver struct {
	*Role
	isUnique, isUncertain bool
	substitutionCount     int
}

// maxSubstitutionCount bounds the work for one path, since each variable can double the previous one.
const maxSubstitutionCount = 100

// resolveStorageKey returns the volume and the path of file if other jobs can access it, or else "".
func (r *pathResolver) resolveStorageKey(file File) string {
	resolved := resolveHome(file.Path)
	if workdir := r.Run.Workdir; workdir != nil && !isRooted(resolved) {
		resolved = path.Join(resolveHome(r.expand(workdir.Word, r.Env)), resolved)
	}
	runtime := r.GetContainerRuntime()
	switch m := r.FindMount(resolved); {
	case m != nil && m.Scratch != nil:
		return ""
	case m != nil && m.Host == nil:
		return string(m.KindRef.Field().AppendJSON(nil)) + path.Join("/", m.SubPath, strings.TrimPrefix(resolved, m.Path))
	case m != nil:
		return r.resolveOnHost(path.Join(resolveHome(r.expand(m.Host.Word, r.Env)), m.SubPath, strings.TrimPrefix(resolved, m.Path)))
	case r.Scheduler == scheduler.Local, r.Scheduler == scheduler.Slurm && runtime == "none":
		return r.resolveOnHost(resolved)
	case r.Scheduler != scheduler.Slurm:
		return ""
	case runtime == container.Apptainer.Name && (!path.IsAbs(resolved) || isNodeLocal(resolved)):
		return r.resolveOnHost(resolved) // Apptainer mounts the home, working and temporary directories
	case runtime == container.Pyxis.Name && strings.HasPrefix(resolved, "${HOME}"):
		r.isUncertain = true // a site may mount the home directory
		return resolved
	}
	return ""
}

func (r *pathResolver) resolveOnHost(file string) string {
	if r.Scheduler != scheduler.Slurm {
		return file
	}
	if r.Job.Slurm.Exclusive && isNodeLocal(file) {
		return ""
	}
	if !isRooted(file) {
		r.isUncertain = r.isUncertain || slices.ContainsFunc(r.Job.Slurm.Setup, func(text string) bool {
			return slices.ContainsFunc(analyzeShell(text).Calls, func(name string) bool { return name == "cd" || name == "pushd" })
		})
	}
	return r.joinSubmitDirectory(file)
}

func isRooted(file string) bool { return path.IsAbs(file) || strings.HasPrefix(file, "${") }

func isNodeLocal(file string) bool {
	return strings.HasPrefix(file, "/tmp/") || strings.HasPrefix(file, "/dev/shm/")
}

func resolveHome(file string) string {
	if file == "~" || strings.HasPrefix(file, "~/") {
		return "${HOME}" + file[1:]
	}
	return file
}

// expand substitutes the variables of env, which is in dependency order.
func (r *pathResolver) expand(w word.Word, env []Variable) string {
	var text strings.Builder
	for _, piece := range w {
		name := piece.Variable
		switch index := slices.IndexFunc(env, func(v Variable) bool { return v.Name == name }); {
		case name == "":
			text.WriteString(piece.Text)
		case index >= 0 && r.substitutionCount < maxSubstitutionCount:
			r.substitutionCount++
			text.WriteString(r.expand(env[index].Value, env[:index]))
		case slices.Contains([]string{"JOB_NAME", "JOB_ID", "SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_TASK_ID"}, name),
			name == "SLURM_JOB_NAME" && r.Job.Slurm.Array == nil:
			r.isUnique = true
		default:
			// Many sites give each job its own TMPDIR or SLURM_TMPDIR.
			r.isUncertain = r.isUncertain || index >= 0 || strings.Contains(name, "TMP") || piece.HasDefault ||
				slices.ContainsFunc(r.Job.Slurm.Setup, func(text string) bool { return slices.Contains(analyzeShell(text).Sets, name) })
			text.WriteString("${" + name + "}")
		}
	}
	return text.String()
}

// joinSubmitDirectory resolves file against --chdir. A path that stays relative starts where sbatch runs.
func (p *Plan) joinSubmitDirectory(file string) string {
	if directories := p.listDirectiveValues("chdir"); len(directories) > 0 && !isRooted(file) {
		return path.Join(directories[0].Path, file)
	}
	return path.Clean(file)
}

// listDirectiveValues returns the entries of slurm.directives for the sbatch options with the given names.
func (p *Plan) listDirectiveValues(names ...string) []Destination {
	var values []Destination
	for _, entry := range p.Job.Slurm.Directives {
		if option, _ := slurm.Sbatch.Lookup(entry.Key); slices.Contains(names, option.Name) && !entry.Value.IsBool {
			text, _ := entry.Value.Text()
			values = append(values, Destination{Path: text, Ref: p.At("slurm", "directives", entry.Key)})
		}
	}
	return values
}

// getLogSymbolPattern matches a replacement symbol in one of Slurm's file name patterns, with its optional width.
var getLogSymbolPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\d*.`) })

func (p *Plan) listLogs() []Destination {
	settings := p.Job.Slurm
	candidates := append(p.listDirectiveValues("output", "error"),
		Destination{Path: settings.Output, Ref: p.At("slurm", "output")}, Destination{Path: settings.Error, Ref: p.At("slurm", "error")})
	for i, arg := range settings.SrunArgs {
		text, isLiteral := arg.Text()
		if name, value, _ := strings.Cut(text, "="); isLiteral && (name == "--output" || name == "--error") {
			candidates = append(candidates, Destination{Path: value, Ref: p.At("slurm", "srunArgs").Item(i)})
		}
	}
	// The tasks of an array share %A and %x, and all other jobs share %a.
	uniqueSymbols := "jJAx"
	if settings.Array != nil {
		uniqueSymbols = "jJa"
	}
	var logs []Destination
	for _, log := range candidates {
		isUnique := !strings.Contains(log.Path, `\`) && // a backslash disables all symbols
			slices.ContainsFunc(getLogSymbolPattern().FindAllString(log.Path, -1), func(symbol string) bool {
				return strings.Contains(uniqueSymbols, symbol[len(symbol)-1:])
			})
		if !isUnique && !slices.Contains([]string{"", "/dev/null", "none", "all"}, log.Path) {
			log.Key, log.IsLog = p.joinSubmitDirectory(log.Path), true
			logs = append(logs, log)
		}
	}
	return logs
}
