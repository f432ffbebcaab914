package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A rankRecord is the JSON line that one process of allreduce.py prints.
type rankRecord struct {
	Host      string
	Rank      int
	LocalRank int `json:"local_rank"`
	WorldSize int `json:"world_size"`
	Sum       int
	Argv      []string
}

var rankRecordPattern = regexp.MustCompile(`(?m)\{"host": .*\}`)

// assertGroup checks that stdout reports exactly one process group. args[0] is its size, as
// NODESxPROCESSES or RANKS. The optional args[1] is a JSON file with the expected argv of each rank.
func (s *script) assertGroup(args []string) error {
	nodeCount, processesPerNode := 0, 1
	dimensionCount, _ := fmt.Sscanf(args[0], "%dx%d", &nodeCount, &processesPerNode)
	if dimensionCount == 0 {
		s.Fatalf("group size %q is neither NODESxPROCESSES nor RANKS", args[0])
	}
	var argv []string
	if len(args) > 1 {
		s.Check(json.Unmarshal([]byte(s.ReadFile(args[1])), &argv))
	}
	var actual []rankRecord
	for _, line := range rankRecordPattern.FindAllString(s.ReadFile("stdout"), -1) {
		var record rankRecord
		s.Check(json.Unmarshal([]byte(line), &record))
		actual = append(actual, record)
	}
	slices.SortFunc(actual, func(a, b rankRecord) int { return a.Rank - b.Rank })

	worldSize := nodeCount * processesPerNode
	expected := make([]rankRecord, worldSize)
	for i := range expected {
		expected[i] = rankRecord{Rank: i, LocalRank: i % processesPerNode, WorldSize: worldSize, Sum: worldSize * (worldSize + 1) / 2, Argv: argv}
	}
	ignoredFields := []string{"Host"}
	if dimensionCount == 1 {
		ignoredFields = append(ignoredFields, "LocalRank")
	}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(rankRecord{}, ignoredFields...)); diff != "" {
		return fmt.Errorf("rank records differ (-expected +actual):\n%s", diff)
	}
	hosts := map[string]bool{}
	for _, record := range actual {
		hosts[record.Host] = true
	}
	if dimensionCount == 2 && len(hosts) != nodeCount {
		return fmt.Errorf("the ranks ran on %d hosts, expected %d", len(hosts), nodeCount)
	}
	return nil
}
