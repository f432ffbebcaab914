package manifest

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// Most files in a repository are unrelated. The functions in this file exclude them without parsing.

// hasYAMLPrefix reports whether the first line of text, other than blanks and comments, is a key, an item, a bracket or
// a Markdown fence. It excludes prose and code that only quote a job.
func hasYAMLPrefix(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' && !strings.HasPrefix(line, "#!") {
			continue
		}
		key, _, isField := strings.Cut(line, ":")
		return strings.IndexByte("{[-%`", line[0]) >= 0 || isField && !strings.ContainsAny(strings.TrimSpace(key), " =(#")
	}
	return false
}

// isJSONData reports whether text is JSON without a Kubernetes object, such as a data set whose strings resemble YAML.
func isJSONData(text string) bool {
	start := strings.TrimLeft(text, "[{ \t\n")
	return len(start) < len(strings.TrimLeft(text, " \t\n")) && strings.HasPrefix(start, `"`) && !source.ContainsAny(text, `"apiVersion"`, `"kind"`)
}

// IsStream reports whether text starts a stream of Kubernetes objects, any later one of which may be a job.
func IsStream(text string) bool {
	return (strings.HasPrefix(text, "apiVersion:") || strings.Contains(text, "\napiVersion:")) && hasYAMLPrefix(text)
}

// MayContainSecrets reports whether text is a Kubernetes workload of any kind, or an object that supplies one's variables.
func MayContainSecrets(text string) bool {
	if !strings.Contains(text, "apiVersion") || !hasYAMLPrefix(text) || isJSONData(text) {
		return false
	}
	hasContainer := source.ContainsAny(text, "containers:", "image:", `"containers"`, `"image"`)
	for name := range scanKindNames(text) {
		if name == "Secret" || name == "ConfigMap" || hasContainer && name != "" && name != "CustomResourceDefinition" {
			return true
		}
	}
	return false
}

func mayContainJob(text string) bool {
	if !strings.Contains(text, "spec") {
		return false
	}
	names := slices.Collect(scanKindNames(text))
	if slices.Contains(names, "CustomResourceDefinition") && !strings.Contains(text, "\n---") {
		return false // A CRD names the kind and its fields, and is expensive to parse.
	}
	return slices.ContainsFunc(kube.Kinds, func(kind *kube.Kind) bool {
		isNamed := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, kind.Name) })
		if kind.Keywords != nil {
			return isNamed && source.ContainsAny(text, kind.Keywords...)
		}
		return hasMajority(isNamed, strings.Contains(text, kind.APIVersion), strings.Contains(text, kind.SpecField))
	})
}

// mayContainGenericJob reports whether text may contain an object that kube.Generic reads.
func mayContainGenericJob(text string) bool {
	return source.ContainsAny(text, "containers:", `"containers"`) && strings.Contains(text, "apiVersion") &&
		source.ContainsAny(text, kube.Generic.Keywords...) && (strings.Contains(text, "\n---") || !hasKind(text, "CustomResourceDefinition"))
}

// findKind returns the kind of object, or nil. Two of kind, API group and SpecField must match,
// so that an error in the third is reported.
func findKind(object *yamldoc.Node) *kube.Kind {
	spec := object.Get("spec")
	if spec == nil {
		return nil
	}
	name, apiGroup := object.Get("kind").String(), kube.ParseAPIGroup(object.Get("apiVersion").String())
	for _, kind := range kube.Kinds {
		hasSpecField := kind.SpecField != "" && spec.Get(kind.SpecField) != nil
		if hasMajority(strings.EqualFold(name, kind.Name), apiGroup == kube.ParseAPIGroup(kind.APIVersion), hasSpecField) {
			return kind
		}
	}
	return nil
}

// hasMajority reports whether at least two of a, b and c are true.
func hasMajority(a, b, c bool) bool { return a && (b || c) || b && c }

func hasKind(text, name string) bool {
	return slices.Contains(slices.Collect(scanKindNames(text)), name)
}

// scanKindNames yields each different value of a "kind" field, in YAML or JSON.
func scanKindNames(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for hasMore := true; hasMore; {
			_, text, hasMore = strings.Cut(text, "kind")
			value, isField := strings.CutPrefix(strings.TrimLeft(text, `\"' `), ":")
			value = strings.TrimLeft(value, "\\\"' \t")
			name := value[:len(value)-len(strings.TrimLeftFunc(value, unicode.IsLetter))]
			if isField && !seen[name] {
				if seen[name] = true; !yield(name) {
					return
				}
			}
		}
	}
}
