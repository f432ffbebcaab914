package sizing

import "testing"

func TestCheckCapacity(t *testing.T) {
	for _, test := range []struct {
		capacity      Capacity
		requested     int64
		isPod         bool
		expectedLimit int64
		expectedFits  bool
	}{
		{Capacity{}, 1000, true, 0, true},
		{Capacity{}, 0, true, 0, true},
		{Capacity{Total: 80}, 80, false, 80, true},
		{Capacity{Total: 80}, 81, false, 80, false},
		{Capacity{Total: 80}, 79, true, 80, true},
		{Capacity{Total: 80}, 80, true, 80, false},
		{Capacity{Total: 80, Allocatable: 80}, 80, true, 80, false},
		{Capacity{Total: 80, Allocatable: 70}, 70, true, 70, true},
		{Capacity{Total: 80, Allocatable: 70}, 71, true, 70, false},
		{Capacity{Total: 80, Allocatable: 70}, 80, false, 80, true},
		{Capacity{Allocatable: 70}, 71, true, 70, false},
	} {
		if limit, fits := test.capacity.Check(test.requested, test.isPod); limit != test.expectedLimit || fits != test.expectedFits {
			t.Errorf("%+v: got limit %d and fits %t", test, limit, fits)
		}
	}
}
