package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/word"
)

// The imported job is a tree of job.Field. A string may contain references, and a job.Pending
// item of a list represents the words of the parameter field that its Text names.

// referenceStart and referenceEnd delimit a field reference inside a string.
const referenceStart, referenceEnd = "\uE001", "\uE002"

func formatReference(field string) string { return referenceStart + field + referenceEnd }

func newStruct() *job.Field { return &job.Field{Kind: job.Struct} }

func newString(text string) *job.Field { return &job.Field{Kind: job.String, Text: text} }

func newNumber(n int) *job.Field { return &job.Field{Kind: job.Number, Text: strconv.Itoa(n)} }

func newTrue() *job.Field { return &job.Field{Kind: job.Bool, Text: "true"} }

func newList(items ...*job.Field) *job.Field { return &job.Field{Kind: job.List, Fields: items} }

func mapToList[T any](items []T, convert func(T) *job.Field) *job.Field {
	result := newList()
	for _, item := range items {
		result.Fields = append(result.Fields, convert(item))
	}
	return result
}

// newScalar returns text as a number if build would format that number identically, and otherwise as a string.
func newScalar(text string) *job.Field {
	n, err := strconv.ParseFloat(text, 64)
	if err == nil && strconv.FormatFloat(n, 'f', -1, 64) == text && strings.Trim(text, "-.0123456789") == "" && text != "-0" {
		return &job.Field{Kind: job.Number, Text: text}
	}
	return newString(text)
}

// convertWord converts w to a scalar, or to an expand struct if it contains variables.
func convertWord(w word.Word) *job.Field {
	if text, literal := w.Text(); literal {
		return newScalar(text)
	}
	return withField(nil, newString(formatWord(w, strings.NewReplacer("$", "$$").Replace)), "expand")
}

// convertPathWord is convertWord for fields that do not accept a number.
func convertPathWord(w word.Word) *job.Field {
	if text, literal := w.Text(); literal {
		return newString(text)
	}
	return convertWord(w)
}

// formatWord formats w with $NAME and ${NAME:-default} references, and applies escape to its literal text.
func formatWord(w word.Word, escape func(string) string) string {
	var text strings.Builder
	for i, piece := range w {
		switch {
		case piece.Variable == "":
			text.WriteString(escape(piece.Text))
		case piece.HasDefault:
			text.WriteString("${" + piece.Variable + ":-" + formatWord(piece.Default, escape) + "}")
		case i+1 < len(w) && w[i+1].Variable == "" && strings.IndexAny(w[i+1].Text, "/:.,- ") != 0:
			text.WriteString("${" + piece.Variable + "}")
		default:
			text.WriteString("$" + piece.Variable)
		}
	}
	return text.String()
}

// withField returns a copy of parent that has value at path, or parent if value is nil. A nil parent is an empty struct.
func withField(parent, value *job.Field, path ...string) *job.Field {
	if value == nil {
		return parent
	}
	return parent.With(path, value)
}

// setField sets the job's field at path to value, unless value is nil.
func (c *converter) setField(value *job.Field, path ...string) *converter {
	c.job = withField(c.job, value, path...)
	return c
}

// mergeFields adds fields to the job's struct at path, in linear time. They replace existing fields of the same name.
func (c *converter) mergeFields(fields []*job.Field, path ...string) {
	merged, indexes := newStruct(), map[string]int{}
	for _, field := range slices.Concat(cmp.Or(c.job.Get(path...), merged).Fields, fields) {
		if i, exists := indexes[field.Name]; exists {
			merged.Fields[i] = field
		} else {
			indexes[field.Name], merged.Fields = len(merged.Fields), append(merged.Fields, field)
		}
	}
	if len(merged.Fields) > 0 {
		c.setField(merged, path...)
	}
}

// appendItems appends the items of list to the job's list at path.
func (c *converter) appendItems(list *job.Field, path ...string) {
	if existing := c.job.Get(path...); existing != nil {
		list = newList(slices.Concat(existing.Fields, list.Fields)...)
	}
	if len(list.Fields) > 0 {
		c.setField(list, path...)
	}
}

// removeField removes the job's field at path, and each ancestor that becomes empty.
func (c *converter) removeField(path ...string) {
	if c.job.Get(path...) == nil {
		return
	}
	for len(path) > 1 && len(c.job.Get(path[:len(path)-1]...).Fields) == 1 {
		path = path[:len(path)-1]
	}
	c.job = c.job.With(path, nil)
}

// sortFields returns a copy of n that starts with the fields in order, a space-separated list. n may be nil.
func sortFields(n *job.Field, order string) *job.Field {
	if n == nil {
		return nil
	}
	names := strings.Fields(order)
	getRank := func(field *job.Field) int { return slices.Index(append(names, field.Name), field.Name) }
	sorted := *n
	sorted.Fields = slices.SortedStableFunc(slices.Values(n.Fields), func(a, b *job.Field) int { return getRank(a) - getRank(b) })
	return &sorted
}

// hasMatchingText reports whether isMatch is true for the text of n or of a descendant. n may be nil.
func hasMatchingText(n *job.Field, isMatch func(string) bool) bool {
	return n != nil && (isMatch(n.Text) || slices.ContainsFunc(n.Fields, func(child *job.Field) bool { return hasMatchingText(child, isMatch) }))
}

// containsText reports whether a value of the job contains substring.
func (c *converter) containsText(substring string) bool {
	return hasMatchingText(c.job, func(text string) bool { return strings.Contains(text, substring) })
}

// expandsVariable reports whether a value of the job expands the variable name.
func (c *converter) expandsVariable(name string) bool {
	return c.containsText("$"+name) || c.containsText("${"+name)
}

func isEqual(a, b *job.Field) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Name == b.Name && a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Fields, b.Fields, isEqual)
}

// getText returns the text of the job's scalar at path, or "" if it is unset.
func (c *converter) getText(path ...string) string {
	if n := c.job.Get(path...); n != nil {
		return n.Text
	}
	return ""
}
