// Package cmdline describes the options of other programs, and parses their
// command lines, whose words may be symbolic.
package cmdline

import (
	"slices"
	"strings"
	"sync"
)

// Arity is the number of values that an option accepts.
type Arity int

// The arities, with the suffix that selects each in a Definition.
const (
	NoValue       Arity = iota
	RequiredValue       // "=": --name=VALUE or --name VALUE
	OptionalValue       // "?": only --name=VALUE
	TwoValues           // "==": --name KEY VALUE
)

// Role identifies the meaning of an option across programs. Zero is no role.
type Role int

// Spec describes one option.
type Spec struct {
	Name  string // the first name in its definition
	Arity Arity
	Role  Role
}

// Definition declares options that share a role. Options is a space-separated
// list of NAME[/ALIAS...][ARITY], as in "--hostfile/-H=". A name without a dash
// implies "-" if it has one letter, and otherwise "--".
type Definition struct {
	Role    Role
	Options string
}

// Table is the options of one program. It is indexed on first use. A nil Table has no options.
type Table struct {
	Definitions []Definition
	// AllowsPrefixes is set if a unique prefix of a long option selects that option.
	AllowsPrefixes bool
	// AllowsUnderscores is set if "-" and "_" are interchangeable in a long option.
	AllowsUnderscores bool
	// AllowsClusters is set if short options follow getopt: -N2, -OQ.
	AllowsClusters bool

	indexOnce sync.Once
	specs     []Spec
	byName    map[string]Spec
}

func (t *Table) buildIndex() {
	t.byName = map[string]Spec{}
	for _, definition := range t.Definitions {
		for entry := range strings.FieldsSeq(definition.Options) {
			names := strings.TrimRight(entry, "=?")
			spec := Spec{Role: definition.Role, Arity: Arity(slices.Index([]string{"", "=", "?", "=="}, entry[len(names):]))}
			spec.Name, _, _ = strings.Cut(names, "/")
			t.specs = append(t.specs, spec)
			for name := range strings.SplitSeq(names, "/") {
				t.byName[t.normalizeName(name)] = spec
			}
		}
	}
}

func (t *Table) normalizeName(name string) string {
	switch {
	case strings.HasPrefix(name, "-"):
	case len(name) == 1:
		name = "-" + name
	default:
		name = "--" + name
	}
	if t.AllowsUnderscores && strings.HasPrefix(name, "--") {
		return strings.ReplaceAll(name, "_", "-")
	}
	return name
}

// ListSpecs returns the options in the order of their definitions.
func (t *Table) ListSpecs() []Spec {
	if t == nil {
		return nil
	}
	t.indexOnce.Do(t.buildIndex)
	return t.specs
}

// Lookup returns the option that name selects. Leading dashes are optional, as in a Definition.
func (t *Table) Lookup(name string) (Spec, bool) {
	if t.ListSpecs() == nil {
		return Spec{}, false
	}
	if spec, ok := t.byName[t.normalizeName(name)]; ok {
		return spec, true
	}
	if completions := t.ListCompletions(name); len(completions) == 1 {
		return completions[0], true
	}
	return Spec{}, false
}

// ListCompletions returns the long options that start with prefix, if t allows prefixes.
func (t *Table) ListCompletions(prefix string) (completions []Spec) {
	if prefix = t.normalizeName(prefix); !t.AllowsPrefixes || len(prefix) <= len("--") {
		return nil
	}
	for _, spec := range t.ListSpecs() {
		if strings.HasPrefix(t.normalizeName(spec.Name), prefix) {
			completions = append(completions, spec)
		}
	}
	return completions
}

// GetName returns the name of the first option that has role, or "".
func (t *Table) GetName(role Role) string {
	for _, spec := range t.ListSpecs() {
		if spec.Role == role {
			return spec.Name
		}
	}
	return ""
}
