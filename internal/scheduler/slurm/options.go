// Package slurm describes sbatch and srun: their options, the grammar of #SBATCH lines, their units, and the nodes,
// tasks and variables that a request yields.
package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
)

// The options, in the syntax of cmdline.Definition. Long aliases are accepted but no longer documented.
const (
	commonOptions = `account/A= acctg-freq= bb= bbf= begin/b= chdir/D/workdir= cluster-constraint= clusters/M/cluster= comment=
		constraint/C= container= container-id= container-type= contiguous core-spec/S= cores-per-socket= cpu-freq= cpus-per-gpu=
		cpus-per-task/c= deadline= delay-boot= dependency/d= distribution/m= error/e= exclude/x= exclusive? export=
		extra= extra-node-info/B= gid= gpu-bind= gpu-freq= gpus/G= gpus-per-node= gpus-per-socket= gpus-per-task=
		gres= gres-flags= help/h hint= hold/H input/i= job-name/J= licenses/L= mail-type= mail-user= mcs-label= mem=
		mem-bind/mem_bind= mem-per-cpu= mem-per-gpu= mem-update= mincpus= network= nice? no-kill/k? nodefile/F= nodelist/w= nodes/N=
		ntasks/n= ntasks-per-core= ntasks-per-gpu= ntasks-per-node/tasks-per-node= ntasks-per-socket= oom-kill-step? open-mode=
		output/o= overcommit/O oversubscribe/s partition/p= power= prefer= priority= profile= propagate? qos/q=
		quiet/Q reboot reservation= resources= resv-ports? segment= signal= sockets-per-node= spread-job stepmgr switches=
		test-only thread-spec= threads-per-core= time/t= time-min= tmp= tres-bind= tres-per-task= uid= usage
		use-min-nodes verbose/v version/V wckey=`
	sbatchOptions = `array/a= batch= consolidate-segments export-file= external get-user-env? ignore-pbs kill-on-invalid-dep=
		no-requeue parsable requeue? spread-segments wait/W wait-all-nodes= wrap=`
	srunOptions = `accel-bind= bcast? bcast-exclude= compress? cpu-bind/cpu_bind= disable-status/X epilog= exact external-launcher
		het-group/pack-group= immediate/I? jobid= kill-on-bad-exit/K? label/l mpi= msg-timeout= multi-prog no-allocate/Z overlap
		preserve-env/E prolog= pty? quit-on-interrupt relative/r= send-libs? slurmd-debug= task-epilog= task-prolog=
		threads/T= unbuffered/u wait/W= wait-for-children`
	sallocOptions = "bell immediate/I? kill-command/K? no-bell no-shell wait-all-nodes="
	// Options of common plugins other than pyxis: Shifter, X11 and uenv.
	pluginOptions = "image= module= volume= environment= uenv= view= x11?"
)

// Program is sbatch, srun or salloc.
type Program struct {
	Name    string
	options *cmdline.Table
}

// The programs.
var (
	Sbatch = Program{"sbatch", newTable(sbatchOptions)}
	Srun   = Program{"srun", newTable(srunOptions)}
	Salloc = Program{"salloc", newTable(sallocOptions)}
)

func newTable(options string) *cmdline.Table {
	definitions := []cmdline.Definition{{Options: commonOptions}, {Options: options}, {Options: pluginOptions}}
	return &cmdline.Table{AllowsPrefixes: true, AllowsClusters: true, Definitions: append(definitions, container.Pyxis.Options.Definitions...)}
}

// UnknownOption is the error for a name that is not in the table.
type UnknownOption struct {
	Program, Spelling string
	// Candidates are the options that Spelling abbreviates or resembles.
	Candidates []string
	// IsTypo is set if Spelling is an ambiguous prefix or a misspelling. Otherwise a newer Slurm or a site's plugin may
	// define the option.
	IsTypo bool
}

func (e *UnknownOption) Error() string {
	return fmt.Sprintf("%s has no option %s", e.Program, e.Spelling)
}

// Suggestion returns a suggestion that lists Candidates, or "".
func (e *UnknownOption) Suggestion() string {
	if len(e.Candidates) == 0 {
		return ""
	}
	return "did you mean " + diag.JoinWords(e.Candidates, "or") + "?"
}

// Lookup returns the option that optionName selects, with or without dashes: "--nodes", "N", "tasks-per-node" or a
// unique prefix. The error is an *UnknownOption.
func (p Program) Lookup(optionName string) (cmdline.Spec, error) {
	name := strings.TrimLeft(optionName, "-")
	isShort := len(name) == 1 && !strings.HasPrefix(optionName, "--")
	if !isShort {
		name = "--" + name
	}
	if spec, ok := p.options.Lookup(name); ok {
		return spec, nil
	}
	candidates := listLongNames(p.options.ListCompletions(name))
	isTypo := len(candidates) > 0
	if !isTypo && !isShort {
		normalized := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
		known := listLongNames(p.options.ListSpecs())
		similar := slices.DeleteFunc(slices.Clone(known), func(option string) bool { return !isMisspelling(normalized, option) })
		if isTypo = len(similar) > 0; !isTypo {
			similar = known
		}
		if nearest := diag.FindNearest(normalized, similar); nearest != "" {
			candidates = []string{nearest}
		} else if isTypo {
			candidates = similar
		}
	}
	slices.Sort(candidates)
	return cmdline.Spec{}, &UnknownOption{p.Name, optionName, candidates, isTypo}
}

// isMisspelling reports whether name is a prefix or a permutation of option, or differs from it by one edit, or by two if
// it is long.
func isMisspelling(name, option string) bool {
	const minLongNameLength = 12
	maxDistance := 1
	if len(name) >= minLongNameLength {
		maxDistance = 2
	}
	return levenshtein.Distance(name, option, nil) <= maxDistance || strings.HasPrefix(option, name) ||
		slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(option))))
}

func listLongNames(specs []cmdline.Spec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = "--" + spec.Name
	}
	return names
}
