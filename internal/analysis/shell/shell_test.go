package shell

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// recordingHost has an empty environment, and records the arguments of each program.
type recordingHost struct{ output strings.Builder }

func (*recordingHost) Getenv(*workload.ExecContext, string) symbolic.Value { return nil }

func (*recordingHost) ClassifyCommand(string) CommandClass { return OtherCommand }

func (*recordingHost) TestsLocalRank(*workload.ExecContext, string) bool { return false }

func (r *recordingHost) Run(p *Process) Result {
	for _, word := range p.Argv[1:] {
		// An Unset word exists only for diagnostics, so bash does not pass it.
		if text, known := word.KnownText(); !known {
			r.output.WriteString("<unknown>")
		} else if text != "" || !word.Has(symbolic.Unset) {
			r.output.WriteString("[" + text + "]")
		}
	}
	return Result{}
}

func evaluateTestScript(script string) (*workload.Workload, *Evaluator, string) {
	w, host := &workload.Workload{}, &recordingHost{}
	e := New(w, host)
	e.EvaluateScript(&workload.ExecContext{Group: &workload.Group{}}, nil, symbolic.FileText(source.NewFile("job.sh", script)))
	return w, e, host.output.String()
}

// generateScripts returns a generator of scripts that only assign, branch and call show.
func generateScripts() *rapid.Generator[string] {
	word := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			`x`, `7`, `\ `, `\$a`, `\\`, `''`, `""`, `'$a  b'`, `"p  q"`, `"\$a \x \""`, `$'\t'`, "\"x\\\ny\"",
			`${a}`, `"$a"`, `${b}`, `"${b}z"`, `${e:-d e}`, `"${a:+y}"`, `${#a}`, `"${b#p}"`, `"${b/x/yy}"`, `"${a:1:2}"`,
			`${list[1]}`, `"${list[@]}"`, `"${list[*]}"`, `${#list[@]}`, `$((n * 2 - 1))`, `$((n++))`, `$(expr $n + 1)`,
			`$(echo "$a"  b)`, "`echo $b`", `"$(printf '%s-%s' "$a" x)"`,
		}), 1, 3).Draw(t, "parts"), "")
	})
	statement := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{
			`a=@ export a`, `a=x export b=@`, `a=@`, `b+=@`, `list=(u v @ @)`, `list+=(@)`, `show @ @`, `(a=@); show "$a"`, `f @ @`,
			`if [ $n -gt 3 ]; then a=@; else show @; fi`, `for i in 1 2; do show $i @; done`,
			`case $n in 3) show @ ;; *) b=@ ;; esac`, `eval 'show "$a"' x`, `eval "show $(printf '%q ' "$a" "it's" "$b")"`, `a=@ bash -c 'show "$a" "$1"' - "$b"`,
			"IFS= read -r -d '' b <<END\n$a \\$b \\x\nEND", "IFS= read -r -d '' a <<'END'\n$a \\$b \\\n x\nEND",
		}).Draw(t, "form")
		for strings.Contains(form, "@") {
			form = strings.Replace(form, "@", strings.ReplaceAll(word.Draw(t, "word"), "@", "\x00"), 1)
		}
		return strings.ReplaceAll(form, "\x00", "@")
	})
	return rapid.Map(rapid.SliceOfN(statement, 1, 6), func(lines []string) string {
		return "a=one b='p x' e= n=3 list=(u 'v w')\nf() { local a=$2; show \"$a\" $# \"$@\"; }\n" +
			strings.Join(lines, "\n") + "\nshow \"$a\" \"$b\" $n\n"
	})
}

func TestAgreesWithBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	const show = `set -f; show() { for word; do printf '[%s]' "$word"; done; }; export -f show` + "\n"
	rapid.Check(t, func(t *rapid.T) {
		script := generateScripts().Draw(t, "script")
		expected, err := exec.Command("bash", "-c", show+script).Output()
		if err != nil {
			t.Fatal(err)
		}
		if _, _, actual := evaluateTestScript(script); actual != string(expected) {
			t.Fatalf("actual   %q\nexpected %q", actual, expected)
		}
	})
}

func TestWordsKeepSourcePositionsThroughNestedShells(t *testing.T) {
	w, _, _ := evaluateTestScript("export FLAGS=\"--a \\\n  --size=8\"\nCMD=\"show \\$FLAGS\"\nbash -c \"$CMD\"\n")
	last := w.Commands[len(w.Commands)-1].Argv[2]
	if pos := last.Pos(); !last.Is("--size=8") || pos.String() != "job.sh:2:3" || pos.Len() != 8 {
		t.Errorf("%s is at %s, %d wide", last, pos, pos.Len())
	}
}

func TestLimits(t *testing.T) {
	const repeatCount = 1 << 16
	for name, c := range map[string]struct {
		script  string
		tooDeep bool
	}{
		"parentheses": {strings.Repeat("(", 16*repeatCount), true},
		"arithmetic":  {"show $((" + strings.Repeat("1+", repeatCount) + "1))", true},
		"comments":    {strings.Repeat("#\n", 64*repeatCount) + "show $?", false},
		"eval":        {`x='eval "$x"'; eval "$x"`, true},
		"recursion":   {"f() { f; f; }; f; show $?", false},
		"doubling":    {"x=ab\n" + strings.Repeat("x=$x$x\n", 64) + "show $x", false},
		"arrays":      {"x=(a b)\n" + strings.Repeat(`x=("${x[@]}" "${x[@]}")`+"\n", 64), false},
		"loops":       {strings.Repeat("for i in 1 2 3 4; do ", 30) + ":" + strings.Repeat("; done", 30), false},
	} {
		w, e, output := evaluateTestScript(c.script)
		if (e.Err != nil) != c.tooDeep || len(w.Unresolved) == 0 && !strings.Contains(output, "<unknown>") {
			t.Errorf("%s: error %v, unresolved %v, output %.40s", name, e.Err, w.Unresolved, output)
		}
	}
}

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
