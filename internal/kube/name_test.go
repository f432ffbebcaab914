package kube

import (
	"strings"
	"testing"
)

func TestMaximumNameLength(t *testing.T) {
	for _, test := range []struct {
		kind      *Kind
		role      Role
		maxLength int
	}{
		{JobSet, Role{Name: "workers", Pods: 10}, 45},
		{JobSet, Role{Name: "workers", Pods: 11}, 44},
		{JobSet, Role{Name: "workers", NonIndexed: true}, 53},
		{PyTorchJob, Role{Name: "Worker", Pods: 10}, 54},
		{TrainJob, Role{Name: "node", Pods: 100}, 47},
		{Volcano, Role{Name: "worker", Pods: 4}, 54},
		{IndexedJob, Role{Pods: 4}, 61},
	} {
		name := strings.Repeat("a", test.maxLength)
		if test.kind.ValidateName(name, test.role) != nil || test.kind.ValidateName(name+"a", test.role) == nil {
			t.Errorf("%s %+v: the longest name should have %d characters", test.kind.Source, test.role, test.maxLength)
		}
	}
}

func TestInvalidCharacters(t *testing.T) {
	for _, name := range []string{"", "Llama", "llama_7b", "llama3.1", "7b", "-a", "a-"} {
		if JobSet.ValidateName(name, Role{Name: "node"}) == nil {
			t.Errorf("ValidateName(%q) returned no error", name)
		}
	}
}
