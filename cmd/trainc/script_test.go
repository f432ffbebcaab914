package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"trainc": main})
}

// TestScripts runs testdata/script/AREA/NAME.txtar. With UPDATE=1 it rewrites
// the expected output of each failing cmp.
func TestScripts(t *testing.T) {
	areas, err := filepath.Glob("../../testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			params := newScriptParams()
			params.Dir = area
			testscript.Run(t, params)
		})
	}
}

func newScriptParams() testscript.Params {
	return testscript.Params{
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE") != "",
		Setup:               setupScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"edit":     editFile,
			"exits":    checkExitStatus,
			"expand":   expandCredentials,
			"registry": controlRegistry,
		},
	}
}

// setupScript gives each script $REPO, a separate CUE cache, and the fake credentials $HEX40 and $HF.
func setupScript(env *testscript.Env) error {
	repo, err := filepath.Abs("../..")
	random := rand.New(rand.NewPCG(1, 2))
	generateText := func(alphabet string, n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	env.Setenv("REPO", repo)
	env.Setenv("CUE_CACHE_DIR", filepath.Join(env.WorkDir, ".cue-cache"))
	env.Setenv("CUE_REGISTRY", "none")
	setupRegistry(env)
	env.Setenv("HEX40", generateText("0123456789abcdef", 40))
	env.Setenv("HF", "hf_"+generateText("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 34))
	return err
}

// checkExitStatus is exec with an exact status: exits 1 trainc vet job.cue.
func checkExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, expected %s", status, args[0])
	}
}

// editFile copies a file with replacements: edit FROM TO [OLD NEW]...
func editFile(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		if !strings.Contains(text, pair[0]) {
			ts.Fatalf("%s has no %q", args[0], pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o666))
}

// expandCredentials replaces @HEX40@ and @HF@ in the named files with the fake credentials.
func expandCredentials(ts *testscript.TestScript, _ bool, files []string) {
	credentials := strings.NewReplacer("@HEX40@", ts.Getenv("HEX40"), "@HF@", ts.Getenv("HF"))
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(credentials.Replace(ts.ReadFile(file))), 0o666))
	}
}
