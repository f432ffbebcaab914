package load

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// applyToJob unifies the job's values with the profile, and returns them merged with the profile's values.
func (p *profile) applyToJob(source job.Source) (*job.Field, diag.List) {
	if p.tree != nil && source.Root.Get("hardware") == nil {
		return overlayTrees(source.Root, p.tree), nil
	}
	if tree := p.cache.lookupTree(source); tree != nil {
		return overlayTrees(source.Root, tree), nil
	}
	unified, diagnostics := unifyWithPolicy(p.value, source, isNotFromProfile)
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	source.Root = overlayTrees(source.Root, readJob(unified, job.FromProfile))
	return source.Root, checkSchema(source, job.FromProfile)
}

func isNotFromProfile(field *job.Field) bool { return field.Origin != job.FromProfile }

// unifyWithPolicy unifies a policy with those values of a job that keep accepts.
func unifyWithPolicy(policy cue.Value, source job.Source, keep func(*job.Field) bool) (cue.Value, diag.List) {
	data := toSyntax(removeFields(source.Root, nil, []string{"profile", "partitions"}), keep)
	if data == nil {
		return policy, nil
	}
	unified := policy.FillPath(cue.Path{}, data)
	var diagnostics diag.List
	for _, failures := range groupByPath(unified.Validate()) {
		diagnostics.Add(newViolationError(policy, source, failures))
	}
	return unified, diagnostics
}

// newViolationError converts the CUE errors at one path to a diagnostic about a conflict between the job and its
// profile.
func newViolationError(policy cue.Value, source job.Source, failures []errors.Error) diag.Diagnostic {
	path := getRelativePath(policy, failures[0])
	ref := source.At(path...)
	// A conditional rule depends on the job's other values, such as its partition.
	field, constraint := ref.Field(), lookupConstraint(policy, path)
	if others := toSyntax(removeFields(source.Root, nil, []string{"profile", "partitions"}).With(path, nil), isNotFromProfile); others != nil && len(path) > 0 {
		if specific := lookupConstraint(policy.FillPath(cue.Path{}, others), path); specific.Exists() && specific.Err() == nil {
			constraint = specific
		}
	}
	subject := ref.String()
	if field.HasValue() && field.Kind > job.List {
		verb := map[bool]string{false: "is", true: "evaluates to"}[field.Origin == job.Derived]
		subject = fmt.Sprintf("%s %s %s", ref, verb, describeValue(path, field))
	}
	rule := diag.PolicyViolation
	var d diag.Diagnostic
	switch reason, custom := getCustomMessage(failures); {
	case custom:
		d = ref.Errorf(rule, "%s: %s", subject, reason)
	case isNotAllowed(failures[0]):
		d = ref.Errorf(rule, "the profile does not allow the field %s", ref).
			WithSuggestion("if the profile is a #definition, drop the # or unify it with schemas.#Profile")
	case constraint.Exists() && constraint.Err() == nil && subject != ref.String():
		d = ref.Errorf(rule, "%s, but the profile allows only %s", subject, describeConstraint(constraint))
	case subject != ref.String():
		d = ref.Errorf(rule, "%s, which the profile does not allow", subject)
	default:
		d = ref.Errorf(rule, "the profile does not allow this %s", cmp.Or(subject, "job"))
	}
	if d.Suggestion == "" {
		d = d.WithSuggestion("change the job, or ask the profile's owners")
	}
	for _, failure := range failures {
		if positions := listErrorPositions(failure); len(positions) > 0 {
			return d.WithNote(positions[0], "the profile's rule is here")
		}
	}
	return d.WithNote(job.ConvertPosition(cmp.Or(constraint.Pos(), policy.Pos())), "the profile's rule is here")
}

// getRelativePath returns the path of failure relative to policy.
func getRelativePath(policy cue.Value, failure errors.Error) job.Path {
	path := unquotePath(failure.Path())
	if prefix := len(policy.Path().Selectors()); prefix <= len(path) && slices.Equal(path[:prefix], listSelectorNames(policy.Path())) {
		return path[prefix:]
	}
	return path
}

func listSelectorNames(path cue.Path) job.Path {
	var names job.Path
	for _, selector := range path.Selectors() {
		names = append(names, getSelectorName(selector))
	}
	return names
}

// lookupConstraint returns the constraint of policy at path, including optional fields and patterns.
func lookupConstraint(policy cue.Value, path job.Path) cue.Value {
	for _, name := range path {
		selectors := []cue.Selector{cue.Str(name), cue.Str(name).Optional()}
		if i, err := strconv.Atoi(name); err == nil {
			selectors = append(selectors, cue.Index(i), cue.AnyIndex)
		}
		var next cue.Value
		for _, selector := range selectors {
			if next = policy.LookupPath(cue.MakePath(selector)); next.Exists() {
				break
			}
		}
		policy = next
	}
	return policy
}

var boundDescriptions = map[cue.Op]string{
	cue.LessThanEqualOp:    "values up to",
	cue.LessThanOp:         "values below",
	cue.GreaterThanEqualOp: "values from",
	cue.GreaterThanOp:      "values above",
	cue.NotEqualOp:         "values other than",
	cue.RegexMatchOp:       "text that matches",
	cue.NotRegexMatchOp:    "text that does not match",
}

// describeConstraint describes a constraint such as <=64 or "gpu" | "debug" without CUE syntax.
func describeConstraint(constraint cue.Value) string {
	op, operands := constraint.Eval().Expr()
	if description, ok := boundDescriptions[op]; ok && len(operands) == 1 {
		return fmt.Sprint(description, " ", operands[0])
	}
	if op != cue.OrOp && op != cue.AndOp {
		return fmt.Sprint(constraint)
	}
	var parts []string
	for _, operand := range operands {
		if part := describeConstraint(operand); op == cue.OrOp || !slices.Contains([]string{"int", "number", "string"}, part) {
			parts = append(parts, part)
		}
	}
	if op == cue.OrOp {
		return diag.JoinWords(parts, "or")
	}
	return strings.ReplaceAll(diag.JoinWords(parts, "and"), "and values ", "and ")
}
