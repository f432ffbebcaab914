// Bench measures trainc and comparable tools as processes on generated inputs,
// and prints a Markdown table. See docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
)

// A benchmark lists trainc's command, then the commands that it is compared with.
// generateInput generates the files that they name.
type benchmark struct {
	name     string
	commands []string
}

func newBenchmark(name string, commands ...string) benchmark { return benchmark{name, commands} }

const (
	gitleaks   = "gitleaks dir --no-banner "
	cueExport  = "cue export --out yaml -e out "
	shellcheck = "shellcheck --severity=error "
)

var benchmarks = []benchmark{
	newBenchmark("build jobset", "trainc build job.cue --target jobset", "helm template bench-job chart", cueExport+"bare-1.cue"),
	newBenchmark("build pytorchjob", "trainc build job.cue --target pytorchjob"),
	newBenchmark("build helm", "trainc build job.cue --target helm"),
	newBenchmark("build trainjob", "trainc build job.cue --target trainjob"),
	newBenchmark("build volcano", "trainc build job.cue --target volcano"),
	newBenchmark("build local", "trainc build job.cue --target local"),
	newBenchmark("build sbatch", "trainc build job.cue --target sbatch"),
	newBenchmark("build 2,000 nodes", "trainc build job.cue --target jobset -t nodes=2000", "trainc build job.cue --target jobset -t nodes=2"),
	newBenchmark("build, importing h100-ib", "trainc build job.cue --target jobset", "trainc build imports.cue --target jobset"),
	newBenchmark("build, importing gke-a3-tcpx", "trainc build job.cue --target jobset --profile gke-a3-tcpx", "trainc build imports-tcpx.cue --target jobset"),
	newBenchmark("sweep of 1,000", "trainc build sweep.cue -t count=1000", cueExport+"bare-1000.cue"),
	newBenchmark("sweep under a site's policy", "trainc build site-sweep.cue -t count=1000", cueExport+"bare-1000.cue"),
	newBenchmark("sweep of 10,000", "trainc build sweep.cue -t count=10000", "trainc build sweep.cue -t count=1000"),
	newBenchmark("explain a job", "trainc build job.cue --target jobset", "trainc explain job.cue --target jobset -t nodes=2", "trainc explain job.cue --target jobset -t nodes=2000"),
	newBenchmark("explain hand-written files", "trainc build job.cue --target jobset", "trainc explain jobset.yaml", "trainc explain train.sbatch"),
	newBenchmark("explain a sweep", "trainc build sweep.cue -t count=1000", "trainc explain sweep.cue -t count=1000"),
	newBenchmark("import", "trainc build job.cue --target jobset", "trainc import jobset.yaml", "trainc import train.sbatch"),
	newBenchmark("vet CUE", "trainc vet job.cue", gitleaks+"job.cue"),
	newBenchmark("vet YAML", "trainc vet jobset.yaml", gitleaks+"jobset.yaml"),
	newBenchmark("vet shell", "trainc vet train.sbatch", gitleaks+"train.sbatch", shellcheck+"train.sbatch"),
	newBenchmark("vet 400 job files", "trainc vet jobs", gitleaks+"jobs"),
	newBenchmark("vet their 200 scripts", "trainc vet jobs/*.sbatch", shellcheck+"jobs/*.sbatch"),
	newBenchmark("vet a tree of 50,000", "trainc vet tree", gitleaks+"tree"),
}

func main() {
	log.SetFlags(0)
	filter := flag.String("only", "", "measure the rows that match this regular expression")
	flag.Parse()
	if err := runBenchmarks(*filter); err != nil {
		log.Fatal("bench: ", err)
	}
}

func runBenchmarks(filter string) error {
	namePattern, err := regexp.Compile(filter)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Chdir(dir); err != nil {
		return err
	}

	fmt.Println("| Work | Command | Wall (ms) | CPU (ms) | Peak memory (MB) | Wall / first |")
	fmt.Println("|---|---|--:|--:|--:|--:|")
	for _, r := range benchmarks {
		if !namePattern.MatchString(r.name) {
			continue
		}
		usages, err := measureCommands(r.commands)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		label := r.name
		for i, c := range usages {
			fmt.Printf("| %s | `%s` | %.1f | %.1f | %.0f | %.2f |\n",
				label, r.commands[i], c.wallSeconds*1e3, c.cpuSeconds*1e3, c.peakMemoryBytes/1e6, c.wallSeconds/usages[0].wallSeconds)
			label = ""
		}
	}
	return nil
}
