package importer_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/importer"
	"trainc.dev/trainc/internal/source"
)

var (
	scriptCount = flag.Int("scripts", 100, "number of batch scripts in the differential test")
	scriptSeed  = flag.Uint64("scripts.seed", 1, "seed of the batch scripts in the differential test")
)

// stubPrograms replace Slurm and the training program. python3 records its arguments, environment and working directory.
var stubPrograms = map[string]string{
	"scontrol": "echo node1",
	"srun": `tasks=$STUB_TASKS gpus=$STUB_GPUS
while [[ $1 == -* ]]; do
  case $1 in
  --ntasks=*) tasks=${1#*=} ;;
  --gres=*) gpus=${1##*:} ;;
  --chdir=*) cd "${1#*=}" || exit ;;
  --export=ALL,*) export "${1#*,}" ;;
  --export=ALL | --kill-on-bad-exit=1) ;;
  *) export STUB_OPTIONS="$STUB_OPTIONS $1" ;;
  esac
  shift
done
for ((i = 0; i < tasks; i++)); do
  STUB_TASKS=$tasks STUB_GPUS=$gpus SLURM_NODEID=0 SLURM_PROCID=$i SLURM_LOCALID=$i "$@" || exit
done`,
	"torchrun": `while [[ $1 == -* ]]; do shift; done
exec python3 "${@//\$\$/\$}"`,
	"python3": `[[ $1 == -u ]] && shift
{ printf 'argument %q\n' "$@"; echo "directory $PWD"; export -p; } >>"$STUB_RECORD"`,
	"prepare": `echo "prepare $* with ${A-unset} ${B-unset} ${C-unset} in $PWD" >>"$STUB_RECORD"`,
}

// workspaceFiles are the files that the generated scripts source or match.
var workspaceFiles = map[string]string{
	"config.sh":  "A=/from/file\nEXTRA='--lr 0.5'\n",
	"exports.sh": "export B=\"sourced $C\"\n",
	"a.txt":      "one two\n",
	"b.txt":      "",
	"data/c.txt": "",
}

// batchCase is a generated batch script, with the arguments of sbatch.
type batchCase struct {
	script    string
	arguments []string
}

type scriptGenerator struct{ *rand.Rand }

func (g scriptGenerator) pickOne(choices ...string) string { return choices[g.IntN(len(choices))] }

// generateValue returns the right-hand side of an assignment.
func (g scriptGenerator) generateValue() string {
	if g.IntN(3) > 0 {
		return g.pickOne("one", "7", "0.10", "/data/set", `"two words"`, "$A", `"${B}/x"`, "$HOME/cache", "$SCRATCH/$SLURM_JOB_ID", "$N", `"$1"`)
	}
	return g.pickOne(`'$A'`, `"*.txt"`, "010", "~/src", `"~/src"`, "a:~/b", "$((N + 1))", "$((N * 010))", "$(cat a.txt)", "$(pwd)", "$PWD", `$'a\tb'`, `""`,
		"${A:-fallback}", "${COUNT:-fallback}", "${INHERITED:---option}", "${MISSING:-fallback}", "${MISSING-fallback}", "${B:+set}", "${A%/*}", "${#C}", "${A/e/E}", "${1:-first}",
		`"$(echo "$A" | tr a-z A-Z)"`, "$(basename /a/b.txt .txt)", `"$A $B"`, `"it's"`, "$INHERITED", "$((${COUNT:-2} * 3))")
}

func (g scriptGenerator) generateStatement() string {
	name, value := g.pickOne("A", "B", "C"), g.generateValue()
	switch g.IntN(6) {
	case 0, 1:
		return name + "=" + value
	case 2, 3:
		return "export " + name + "=" + value
	}
	return strings.NewReplacer("NAME", name, "VALUE", value).Replace(g.pickOne(
		"source ./config.sh", ". ./exports.sh", "set -a; source ./config.sh; set +a", "export NAME", "unset NAME", "export -n NAME", "NAME+=VALUE",
		"declare -i NAME=2*500", "declare -u NAME=VALUE", ": ${NAME:=VALUE}", "printf -v NAME %03d 7", "read -r NAME <a.txt", "eval 'NAME=evaluated'",
		"export A=first B=$A", "N=010", "N=$((N + 2))", "((N += 1))", "let N++", `if [ -f a.txt ]; then NAME=VALUE; fi`, `[ -z "$INHERITED" ] && export NAME=VALUE || true`,
		": \"${NAME:=VALUE}\"", "readonly D=VALUE", "read -rd '' NAME <<EOF || true\ntext $N\nEOF", "NAME=$(cat <<'EOF'\n$N\nEOF\n)",
		"for NAME in x y; do :; done", "update() { NAME=VALUE; }; update", "LIST=(*.txt)", `LIST=(--name "a b"); LIST+=(VALUE)`,
		"mkdir data", "false", "false | true", "set +e", "set -e", "set -f", "shopt -s nullglob", "IFS=/", "cd data", "cd $SCRATCH", "shift", "set -- x VALUE",
		"prepare", `prepare "$NAME"`, "NAME=$(prepare)", `echo "$NAME" >>"$STUB_RECORD"`, `echo "$NAME"`, `trap 'prepare "$NAME"' EXIT`,
		"export HOME=/scratch", "PATH=$PATH:/opt/bin", "export PYTHONPATH=/src:$PYTHONPATH", "export INHERITED=changed", "export INHERITED=$INHERITED:more",
	))
}

func (g scriptGenerator) generateArgument() string {
	if g.IntN(3) > 0 {
		return g.pickOne("--lr 1.0", "--fast", `"$A"`, "$B", `--name="$C"`, "--steps $N", "model.size=7", `--out "$SCRATCH/$SLURM_JOB_ID"`, `"$1"`, `"$@"`)
	}
	return g.pickOne("*.txt", `"*.txt"`, "data/?.txt", "{x,y}", "~/src", `"~/src"`, "$EXTRA", "$INHERITED", `"$INHERITED"`, "$((N + 1))", "$((010 + 1))", `""`,
		"$(cat a.txt)", `"$(cat a.txt)"`, "$PWD", "$HOME", "$PYTHONPATH", `"${LIST[@]}"`, "${1:-base.yaml}", "$2", `"${@:2}"`, "$#", `"${C:-none}"`, `"${A##*/}"`,
		"key=a,b", `'key=f(x)'`, "key=a=b", "key=", "key=null", "sizes=[1,2]", `"key=$A"`, "--key=a,b", `'$A'`, `a\ b`, "--flag false", "--version 1.10")
}

func (g scriptGenerator) generateCase() batchCase {
	lines := []string{"#!/bin/bash", "#SBATCH --nodes=1 --gres=gpu:2", g.pickOne("", "set -e", "set -eo pipefail"), "N=4",
		g.pickOne("A=a B=b C=c", "A=a; B=b", "export A=a\nC=c", "")}
	for range g.IntN(6) {
		lines = append(lines, g.generateStatement())
	}
	command := "show.py"
	for range 1 + g.IntN(3) {
		command += " " + g.generateArgument()
	}
	srun := g.pickOne("", "", "", "", "", "A=prefix ", `B="$B:prefix" `) + "srun " +
		g.pickOne("", "", "", "", "--mpi=pmix ", "--ntasks=2 ", "--gres=gpu:1 ", "--export=ALL,C=option ", "--chdir=/tmp ", `--job-name="$A" `)
	switch g.IntN(12) {
	case 0:
		lines = append(lines, srun+g.pickOne("env -u A ", "env B=env ")+"python3 "+command)
	case 1:
		lines = append(lines, "srun torchrun --standalone --nproc_per_node=2 "+command)
	case 2:
		inner := strings.Join([]string{g.generateStatement(), g.generateStatement(), "python3 " + command}, "\n")
		lines = append(lines, srun+"bash -c '"+strings.ReplaceAll(inner, "'", `'\''`)+"'")
	case 3:
		lines = append(lines, `COMMAND="python3 show.py --in $A --count $N"`, srun+g.pickOne("$COMMAND", `bash -c "$COMMAND"`))
	case 4:
		lines = append(lines, "train() {", g.generateStatement(), "python3 "+command, "}", g.pickOne("train", "export -f train; srun bash -c train"))
	default:
		lines = append(lines, srun+"python3 "+command)
	}
	if g.IntN(8) == 0 {
		lines = append(lines, `prepare after "$B"`)
	}
	return batchCase{strings.Join(lines, "\n") + "\n", []string{g.pickOne("first.yaml", "it's", "a&b"), "second", "--tag", "$(c);d"}}
}

// workspace is a directory with stubPrograms and workspaceFiles.
type workspace string

func newWorkspace(t *testing.T) workspace {
	w := workspace(t.TempDir())
	for name, body := range stubPrograms {
		w.writeFile(t, "bin/"+name, "#!/bin/bash\n"+body+"\n")
	}
	for name, content := range workspaceFiles {
		w.writeFile(t, "work/"+name, content)
	}
	return w
}

func (w workspace) writeFile(t *testing.T, name, content string) {
	path := filepath.Join(string(w), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// runScript runs script as sbatch would, and returns the lines that the stubs record and whether it succeeds.
func (w workspace) runScript(t *testing.T, script string, arguments []string) (record []string, succeeds bool) {
	getDirective := func(prefix string) string {
		if match := regexp.MustCompile(`(?m)^#SBATCH.* ` + prefix + `(\d+)`).FindStringSubmatch(script); match != nil {
			return match[1]
		}
		return "1"
	}
	root := string(w)
	w.writeFile(t, "record", "")
	command := exec.Command("bash", append([]string{"-c", script, "job"}, arguments...)...)
	command.Dir = root + "/work"
	command.Env = []string{
		"PATH=" + root + "/bin:" + os.Getenv("PATH"), "HOME=" + root, "SCRATCH=" + root + "/work/data", "INHERITED=from outside", "COUNT=5", "PYTHONPATH=/lib",
		"SLURM_JOB_ID=42", "SLURM_JOB_NODELIST=node1", "STUB_RECORD=" + root + "/record",
		"STUB_TASKS=" + getDirective("--ntasks-per-node="), "STUB_GPUS=" + getDirective("--gres=gpu:"),
	}
	succeeds = command.Run() == nil
	text, err := os.ReadFile(root + "/record")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n"), succeeds
}

// removeVariables returns record without the exported variables in names.
func removeVariables(record, names []string) []string {
	return slices.DeleteFunc(record, func(line string) bool {
		declaration, _, _ := strings.Cut(line, "=")
		words := strings.Fields(declaration)
		// Without a value, the variable is exported but is not in the environment.
		return len(words) == 3 && words[0] == "declare" && (slices.Contains(names, words[2]) || strings.Contains(words[2], "_VALUE") || strings.HasPrefix(words[2], "TAG_") || declaration == line)
	})
}

var (
	tagPattern    = regexp.MustCompile(`@tag\((arg\w+)\)`)
	exportPattern = regexp.MustCompile(`slurm.setup now exports (.*), so that`)
)

// listTags returns the -t settings that pass c.arguments to the imported job.
func (c batchCase) listTags(jobText []byte) (tags []string) {
	arguments, numberedCount := c.arguments, strings.Count(c.script, "\nshift\n")
	for _, match := range tagPattern.FindAllSubmatch(jobText, -1) {
		if name := string(match[1]); name != "args" {
			index := int(name[3] - '0')
			tags, numberedCount = append(tags, name+"="+arguments[index-1]), max(numberedCount, index)
		}
	}
	if strings.Contains(string(jobText), "@tag(args)") {
		tags = append(tags, "args="+strings.Join(arguments[numberedCount:], " "))
	}
	return tags
}

func TestRebuiltScriptRunsSameProgram(t *testing.T) {
	w, generator := newWorkspace(t), scriptGenerator{rand.New(rand.NewPCG(*scriptSeed, 0))}
	var correctCount, acceptedCount, derivedCount int
	for range *scriptCount {
		c := generator.generateCase()
		expected, succeeds := w.runScript(t, c.script, c.arguments)
		if !succeeds {
			continue
		}
		correctCount++
		imported, err := importer.ImportFile(source.NewFile("job.sbatch", c.script))
		if err != nil {
			t.Fatal(err)
		}
		if imported.Job == nil {
			continue
		}
		acceptedCount++
		if strings.Contains(string(imported.Job), `"show.py"`) {
			derivedCount++
		}
		tags := c.listTags(imported.Job)
		built, err := driver.New(driver.Options{Mode: driver.Build, Tags: tags}).CheckFile(source.NewFile("job.cue", string(imported.Job)))
		if err != nil || len(built.Outputs) != 1 {
			t.Errorf("the job does not build with the tags %q: %v %v\n%s\n%s", tags, err, built.Diagnostics, c.script, imported.Job)
			continue
		}
		// These variables may differ: bash's and srun's own, those that trainc documents, and those that import reports.
		ignored := slices.Concat([]string{"_", "SHLVL", "OLDPWD", "SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID", "RUN_ID"}, job.RunTimeVariables, plan.RankVariables)
		for _, d := range imported.Diagnostics {
			if match := exportPattern.FindStringSubmatch(d.Message); match != nil {
				ignored = append(ignored, strings.Fields(strings.ReplaceAll(match[1], ",", ""))...)
			}
		}
		actual, succeeds := w.runScript(t, string(built.Outputs[0].Text), nil)
		isReportedFailure := !succeeds && strings.Contains(fmt.Sprint(imported.Diagnostics), "the job now stops if")
		if diff := cmp.Diff(removeVariables(expected, ignored), removeVariables(actual, ignored)); (diff != "" || !succeeds) && !isReportedFailure {
			t.Errorf("the rebuilt script differs (-original +rebuilt) with the tags %q:\n%s\n%s\n%s", tags, diff, c.script, imported.Job)
		}
	}
	t.Logf("of %d correct scripts, import accepted %d, and derived the launch of %d", correctCount, acceptedCount, derivedCount)
	if correctCount < *scriptCount/2 || acceptedCount*100 < correctCount*80 || derivedCount*100 < correctCount*35 {
		t.Error("expected at least 50% correct scripts, 80% of those accepted, and 35% with a derived launch")
	}
}
