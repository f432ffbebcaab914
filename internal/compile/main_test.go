package compile_test

import (
	"flag"
	"os"
	"testing"

	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/source"
)

// TestMain seeds the property tests. -rapid.seed=0 generates new cases.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		panic("rapid's flags have changed")
	}
	os.Exit(m.Run())
}

type fatalReporter interface{ Fatalf(string, ...any) }

func buildJob(t fatalReporter, target, job string) driver.Result {
	result, err := driver.New(driver.Options{Mode: driver.Build, Target: target}).CheckFile(source.NewFile("job.cue", "job: {\n"+job+"\n}"))
	if err != nil {
		t.Fatalf("%v\n%s", err, job)
	}
	return result
}
