package load

import (
	"slices"
	"strconv"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"

	"trainc.dev/trainc/internal/compile/job"
)

// policyCache memoizes the unification of a profile with the jobs of a sweep. A profile can refer only to fields that it
// declares, so jobs that agree on those top-level fields get the same result.
type policyCache struct {
	policy  cue.Value
	names   []string // the top-level fields that policy declares
	results sync.Map // from appendCacheKey's result to *policyResult
}

// policyResult is the profile's tree after unification with a job's values for policyCache.names.
type policyResult struct {
	tree *job.Field // nil if the result must not be reused
	// addedNames are the other top-level fields, which the profile's conditions have added.
	addedNames []string
}

// newPolicyCache returns nil if policy may constrain fields that it does not name.
func newPolicyCache(policy cue.Value) *policyCache {
	names, isComplete := listConstrainedFields(policy)
	if !isComplete {
		return nil
	}
	return &policyCache{policy: policy, names: names}
}

// listConstrainedFields returns the fields of policy. isComplete is false if it is closed or has a pattern.
func listConstrainedFields(policy cue.Value) (names []string, isComplete bool) {
	fields, err := policy.Fields(cue.Optional(true), cue.Patterns(true))
	for err == nil && fields.Next() {
		if fields.Selector().ConstraintType() == cue.PatternConstraint {
			return nil, false
		}
		names = append(names, getSelectorName(fields.Selector()))
	}
	return names, err == nil && policy.Allows(cue.AnyString)
}

// lookupTree returns the profile's tree for a job, or nil if the job needs its own unification. c may be nil.
func (c *policyCache) lookupTree(jobSource job.Source) *job.Field {
	if c == nil {
		return nil
	}
	root := jobSource.Root
	jobSource.Root = &job.Field{Fields: slices.DeleteFunc(slices.Clone(root.Fields), func(field *job.Field) bool { return !slices.Contains(c.names, field.Name) })}
	key := string(appendCacheKey(nil, jobSource.Root))
	cached, exists := c.results.Load(key)
	if !exists {
		cached, _ = c.results.LoadOrStore(key, c.computeResult(jobSource))
	}
	result := cached.(*policyResult)
	if slices.ContainsFunc(result.addedNames, func(name string) bool { return root.Get(name) != nil }) {
		return nil
	}
	return result.tree
}

// computeResult returns no tree if there is a diagnostic, since its position differs for each job.
func (c *policyCache) computeResult(projection job.Source) *policyResult {
	unified, diagnostics := unifyWithPolicy(c.policy, projection, isNotFromProfile)
	names, isComplete := listConstrainedFields(unified)
	if len(diagnostics) > 0 || !isComplete {
		return &policyResult{}
	}
	if projection.Root = readJob(unified, job.FromProfile); len(checkSchema(projection, job.FromProfile)) > 0 {
		return &policyResult{}
	}
	return &policyResult{projection.Root, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(c.names, name) })}
}

// appendCacheKey appends an encoding of field that distinguishes the job's values from the profile's.
func appendCacheKey(key []byte, field *job.Field) []byte {
	key = strconv.AppendBool(append(strconv.AppendQuote(key, field.Name), byte(field.Kind)), isNotFromProfile(field))
	if isNotFromProfile(field) {
		key = strconv.AppendQuote(key, field.Text)
	}
	for _, child := range field.Fields {
		key = appendCacheKey(key, child)
	}
	return append(key, ';')
}

// getReferencedProfile returns the profile that field, a job's profile field, evaluates to. The jobs of a sweep that
// refer to the same declaration share one, with a cache.
func (f *File) getReferencedProfile(field cue.Value) *profile {
	value, _ := field.Default()
	root, path := field.ReferencePath()
	if len(f.Entries) < 2 || len(path.Selectors()) == 0 || path.Selectors()[0].String() == "jobs" || !root.LookupPath(path).Exists() {
		return &profile{value: value}
	}
	type declaration struct {
		instance *build.Instance
		path     string
	}
	get, _ := f.profiles.LoadOrStore(declaration{root.BuildInstance(), path.String()}, sync.OnceValue(func() *profile {
		return &profile{value: value, cache: newPolicyCache(value)}
	}))
	return get.(func() *profile)()
}
