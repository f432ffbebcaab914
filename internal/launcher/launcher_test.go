package launcher

import (
	"strings"
	"testing"

	"trainc.dev/trainc/internal/word"
)

func TestMatchWords(t *testing.T) {
	for line, expected := range map[string]*Launcher{
		"/opt/bin/torchrun train.py":                   Torchrun,
		"python3 -u -m torch.distributed.run train.py": Torchrun,
		"python3.11 -m torch.distributed.launch":       Torchrun,
		"accelerate launch train.py":                   Accelerate,
		"mpiexec -n 2 train":                           MPIRun,
		"accelerate env":                               nil,
		"python3 -u -m train":                          nil,
		"":                                             nil,
	} {
		if actual := MatchWords(word.Literals(strings.Fields(line)...)); actual != expected {
			t.Errorf("MatchWords(%q) = %v, expected %v", line, actual, expected)
		}
	}
}
