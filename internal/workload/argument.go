package workload

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
)

// ArgumentMismatch is a difference between a step's arguments and those that its program's source code accepts.
type ArgumentMismatch struct {
	// Value is the part of an argument that is rejected. It is nil if an argument is missing.
	Value               symbolic.Value
	Message, Suggestion string
	// Definition is where the program defines the option, or else parses its arguments.
	Definition diag.Note
	// Uncertainty is why the program may accept the arguments nevertheless. It is "" if the mismatch is proven.
	Uncertainty string
	// IsNearMiss is set if Value is close to a name that the program accepts.
	IsNearMiss bool
}
