package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"trainc.dev/trainc/internal/importer"
	"trainc.dev/trainc/internal/source"
)

// The allocation count measures the work, since a test of the elapsed time would depend on the machine.
func TestAllocationCountIsLinear(t *testing.T) {
	countAllocations := func(pairCount int) float64 {
		var script strings.Builder
		script.WriteString("#!/bin/bash\n#SBATCH --nodes=1 --gres=gpu:1\n")
		for i := range pairCount {
			fmt.Fprintf(&script, "export V%d=x\nmkdir -p d$V%[1]d\n", i)
		}
		script.WriteString("srun python3 show.py\n")
		return testing.AllocsPerRun(1, func() {
			if result, err := importer.ImportFile(source.NewFile("job.sbatch", script.String())); err != nil || result.Job == nil {
				t.Fatal(err, result.Diagnostics)
			}
		})
	}
	if small, large := countAllocations(100), countAllocations(400); large > 5*small {
		t.Errorf("4 times the statements took %.1f times the allocations", large/small)
	}
}
