package e2e

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/wait"

	"trainc.dev/trainc/internal/e2e/stub"
)

var (
	toolsDir         = os.Getenv("TRAINC_TOOLS")
	clusterDir       = os.Getenv("TRAINC_CLUSTER_DIR") // set only inside the cluster's namespaces
	repositoryDir, _ = filepath.Abs("../..")
	traincPath       = filepath.Join(repositoryDir, "bin", "trainc")
)

// TestMain re-executes the test binary on the head node of a new Slurm cluster.
func TestMain(m *testing.M) {
	log.SetFlags(0)
	if program := stub.Programs[filepath.Base(os.Args[0])]; program != nil {
		status, err := program(os.Args[1:])
		if err != nil {
			log.Fatalf("%s stub: %v", filepath.Base(os.Args[0]), err)
		}
		os.Exit(status)
	}
	if toolsDir == "" || os.Geteuid() != 0 {
		log.Fatal(`these tests require root and TRAINC_TOOLS; run "make tools e2e"`)
	}
	if clusterDir == "" {
		const script = "cluster/slurm.sh"
		log.Fatal(syscall.Exec(script, append([]string{script}, os.Args...), os.Environ()))
	}
	m.Run()
}

// TestScripts runs testdata/script/AREA/NAME.txtar, and each script in
// testdata/profile once for every built-in profile, as $PROFILE.
func TestScripts(t *testing.T) {
	areas, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		runScripts(t, filepath.Base(area), area)
	}

	table, err := runCommand(traincPath, "profiles")
	rows := strings.Split(strings.TrimSpace(table), "\n")[1:]
	if err != nil || len(rows) == 0 {
		t.Fatalf("no profiles are listed: %v", err)
	}
	for _, row := range rows {
		profile := strings.Fields(row)[0]
		runScripts(t, "profile-"+profile, "testdata/profile", "PROFILE="+profile)
	}
}

func runScripts(t *testing.T, name, dir string, env ...string) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		testscript.Run(t, testscript.Params{
			Dir:                 dir,
			RequireExplicitExec: true,
			Cmds:                commands,
			Setup: func(e *testscript.Env) error {
				e.Vars = append(e.Vars, env...)
				return setUpScript(e)
			},
		})
	})
}

// commands are documented in docs/testing.md.
var commands = map[string]func(*testscript.TestScript, bool, []string){
	"create_pods":       newCommand(1, (*script).createPods),
	"apply_manifest":    newCommand(1, (*script).applyManifest),
	"wait_for_log":      newCommand(1, (*script).waitForLog),
	"edit_file":         newCommand(4, (*script).editFile),
	"enable_controller": newCommand(1, (*script).enableController),
	"evict_pods":        newCommand(1, (*script).evictPods),
	"wait_for_job":      newCommand(0, (*script).waitForJob),
	"assert_group":      newCommand(1, (*script).assertGroup),
	"kubectl":           newCommand(1, (*script).runKubectl),
	"install_stubs":     newCommand(1, (*script).installStubs),
	"submit_job":        newCommand(1, (*script).submitJob),
	"run_job":           newCommand(1, (*script).runJob),
}

// A script is the state of one running test script.
type script struct {
	*testscript.TestScript
	job       job // most recently submitted
	namespace string
}

type scriptKey struct{}

// newCommand adapts run to a testscript command. "!" negates the error that run returns;
// run reports unconditional failures through Check or Fatalf.
func newCommand(minArgs int, run func(*script, []string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < minArgs {
			ts.Fatalf("received %d arguments, expected at least %d", len(args), minArgs)
		}
		s := ts.Value(scriptKey{}).(*script)
		s.TestScript = ts
		switch err := run(s, args); {
		case !negated:
			ts.Check(err)
		case err == nil:
			ts.Fatalf("unexpected success")
		default:
			ts.Logf("[%v]", err)
		}
	}
}

func setUpScript(env *testscript.Env) error {
	s := &script{}
	env.Values[scriptKey{}] = s
	env.Defer(func() {
		if err := s.removeJob(); err != nil {
			env.T().Log("removing the last job:", err)
		}
	})

	secretBytes := make([]byte, 20)
	_, _ = rand.Read(secretBytes) // never returns an error
	secret := hex.EncodeToString(secretBytes)
	path := []string{
		filepath.Join(env.WorkDir, "bin"), filepath.Dir(traincPath),
		filepath.Join(toolsDir, "bin"), filepath.Join(toolsDir, "torch", "bin"), os.Getenv("PATH"),
	}
	for name, value := range map[string]string{
		"GOCACHE":         os.Getenv("GOCACHE"),
		"GOMODCACHE":      os.Getenv("GOMODCACHE"),
		"HOME":            env.WorkDir,
		"LANG":            "C.UTF-8",
		"OMP_NUM_THREADS": "1",
		"PATH":            strings.Join(path, ":"),
		"REPO":            repositoryDir,
		"SECRET":          secret,
		"TRAINC_TOOLS":    toolsDir,
	} {
		env.Setenv(name, value)
	}
	return errors.Join(
		os.CopyFS(env.WorkDir, os.DirFS("testdata/common")),
		os.WriteFile(filepath.Join(env.WorkDir, "secret.txt"), []byte(secret), 0o600))
}

// editFile copies args[0] to args[1], applying the OLD NEW replacement pairs in args[2:].
func (s *script) editFile(args []string) error {
	text := s.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		if len(pair) != 2 || !strings.Contains(text, pair[0]) {
			s.Fatalf("%s does not contain %q, or the replacement argument is missing", args[0], pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return os.WriteFile(s.MkAbs(args[1]), []byte(text), 0o666)
}

// installStubs links the named stubs into the first directory on the script's PATH.
func (s *script) installStubs(names []string) error {
	executable, err := os.Executable()
	s.Check(errors.Join(err, os.MkdirAll(s.MkAbs("bin"), 0o777)))
	for _, name := range names {
		if stub.Programs[name] == nil {
			s.Fatalf("no stub is named %q", name)
		}
		s.Check(os.Symlink(executable, s.MkAbs(filepath.Join("bin", name))))
	}
	return nil
}

// waitTimeout detects hangs. It is not a performance assertion.
const waitTimeout = 6 * time.Minute

func waitUntil(condition func() (bool, error)) error {
	return wait.PollUntilContextTimeout(context.Background(), 400*time.Millisecond, waitTimeout, true,
		func(context.Context) (bool, error) { return condition() })
}

// runCommand returns the combined output of program, and does not modify the script's stdout or stderr.
func runCommand(program string, args ...string) (string, error) {
	text, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", program, err, text)
	}
	return string(text), err
}
