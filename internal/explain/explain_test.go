package explain

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func generateJob(t *rapid.T) *Job {
	generateSize := func(name string) Count { return Count(rapid.IntRange(1, 6).Draw(t, name)) }
	p := Parallel{Tensor: generateSize("tensor"), Context: generateSize("context"), Data: generateSize("data"), Pipeline: generateSize("pipeline"), Expert: 1}
	ranks := p.Tensor * p.Context * p.Data * p.Pipeline
	var divisors []Count
	for n := range min(ranks, 24) {
		if ranks%(n+1) == 0 {
			divisors = append(divisors, n+1)
		}
	}
	perNode := rapid.SampledFrom(divisors).Draw(t, "ranks on a node")
	j := &Job{
		Name: rapid.String().Draw(t, "name"), Nodes: ranks / perNode, GPUsPerNode: perNode, GPUs: ranks,
		ProcessesPerNode: perNode, Ranks: ranks, Parallel: p, Batch: unknownBatch,
	}
	j.computeGroups()
	return j
}

// The closed-form results must equal an enumeration of every rank in Megatron's order.
func TestGroupsMatchEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := generateJob(t)
		axes := j.Parallel.listFactors()
		for _, group := range j.Groups {
			axisIndex := slices.IndexFunc(axes, func(a axis) bool { return a.kind == group.Kind })
			nodes, crosses := map[[4]Count][]Count{}, false
			var coordinates [4]Count // a mixed-radix counter, with tensor as the lowest digit
			for rank := range j.Ranks {
				if got := j.getGroupIndex(rank, group.Kind); got != coordinates[axisIndex] {
					t.Fatalf("rank %d has %s position %d, expected %d", rank, group.Kind, got, coordinates[axisIndex])
				}
				groupKey := coordinates
				groupKey[axisIndex] = 0
				nodes[groupKey] = slices.Compact(append(nodes[groupKey], rank/j.ProcessesPerNode))
				crosses = crosses || len(nodes[groupKey]) > 1
				for i := range coordinates {
					if coordinates[i] = (coordinates[i] + 1) % axes[i].size; coordinates[i] != 0 {
						break
					}
				}
			}
			if first := nodes[[4]Count{}]; group.CrossesNodes != crosses || int(group.Nodes) != len(first) {
				t.Fatalf("got %+v, but rank 0's group is on nodes %v and crossing is %v", group, first, crosses)
			}
		}
	})
}

func TestSVGIsWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := generateJob(t)
		var document struct {
			Title string `xml:"title"`
		}
		if err := xml.Unmarshal([]byte(RenderSVG(j)), &document); err != nil || !strings.HasSuffix(document.Title, j.formatRankEquation()) {
			t.Fatalf("title %q, error %v", document.Title, err)
		}
	})
}

func TestColorChangesNoText(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[\\d+m")
	rapid.Check(t, func(t *rapid.T) {
		jobs := []*Job{generateJob(t)}
		unstyled, styled := RenderText(jobs, false), RenderText(jobs, true)
		if styled == unstyled || styles.ReplaceAllString(styled, "") != unstyled {
			t.Fatalf("plain:\n%s\ncoloured:\n%s", unstyled, styled)
		}
	})
}
