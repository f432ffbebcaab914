package load

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// groupByPath groups CUE's errors by field. A failed disjunction yields an error for each alternative.
func groupByPath(err error) [][]errors.Error {
	var groups [][]errors.Error
	index := map[string]int{}
	for _, failure := range errors.Errors(err) {
		key := strings.Join(failure.Path(), ".")
		i, ok := index[key]
		for parent := failure.Path(); !ok && len(parent) > 1; {
			parent = parent[:len(parent)-1]
			i, ok = index[strings.Join(parent, ".")]
			ok = ok && isDisjunctionError(groups[i][0])
		}
		if !ok || key == "" {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], failure)
	}
	return groups
}

func messageContains(failure errors.Error, phrases ...string) bool {
	format, _ := failure.Msg()
	return source.ContainsAny(format, phrases...)
}

func isDisjunctionError(failure errors.Error) bool {
	return messageContains(failure, "empty disjunction")
}
func isNotAllowed(failure errors.Error) bool { return messageContains(failure, "field not allowed") }
func isRequired(err error) bool {
	return messageContains(errors.Errors(err)[0], "required but not present")
}

func isIncomplete(failure errors.Error) bool {
	return messageContains(failure, "non-concrete", "incomplete", "invalid interpolation", "unresolved disjunction", "not concrete")
}

// getCustomMessage returns the text of an error("...") call, which CUE passes as the whole message.
func getCustomMessage(failures []errors.Error) (string, bool) {
	format, args := failures[0].Msg()
	if format == "%s" && len(args) == 1 {
		return fmt.Sprint(args[0]), true
	}
	return "", false
}

func unquotePath(labels []string) job.Path {
	path := make(job.Path, len(labels))
	for i, name := range labels {
		path[i] = name
		if unquoted, err := strconv.Unquote(name); err == nil {
			path[i] = unquoted
		}
	}
	return path
}

func listErrorPositions(failure errors.Error) []source.Span {
	var positions []source.Span
	for _, pos := range errors.Positions(failure) {
		if span := job.ConvertPosition(pos); span.IsValid() {
			positions = append(positions, span)
		}
	}
	return positions
}

// describeErrors describes a group of CUE errors. It includes numbers but no strings, which may be secrets; the masked
// excerpt shows those.
func describeErrors(failures []errors.Error) string {
	failure := failures[0]
	_, args := failure.Msg()
	formatArgument := func(i int) string {
		if text := fmt.Sprint(args[i]); !strings.ContainsAny(text, `"'{[`) {
			return text
		} else if text[0] == '{' {
			return "a set of fields"
		} else if text[0] == '[' {
			return "a list"
		}
		return "text"
	}
	if strings.Contains(errors.String(failure), "@tag not allowed within") {
		return "a parameter cannot be declared here; declare it at the top of the file, and refer to it"
	}
	if reason, ok := getCustomMessage(failures); ok {
		return reason
	}
	switch {
	case isDisjunctionError(failure):
		return "its value is none of those that are allowed for it"
	case messageContains(failure, "conflicting values") && len(args) >= 2 && formatArgument(0) == formatArgument(1):
		return "it is given two different values"
	case messageContains(failure, "conflicting values") && len(args) >= 2:
		return fmt.Sprintf("it is given both as %s and as %s", formatArgument(0), formatArgument(1))
	case messageContains(failure, "incompatible list lengths"):
		return "it is given as two different lists, which CUE does not join"
	case messageContains(failure, "out of bound") && len(args) == 2 && formatArgument(0) != "text":
		return fmt.Sprintf("it is %s, but is declared as %s", formatArgument(0), formatArgument(1))
	case messageContains(failure, "out of bound", "does not satisfy"):
		return "its value violates a constraint that is declared for it"
	case messageContains(failure, "cycle"):
		return "it depends on itself"
	case isNotAllowed(failure):
		return "a #definition that it is combined with has no such field; drop the # from that name, or end it with ..."
	case messageContains(failure, "Addition of lists"):
		return `lists are not joined with +; import "list", and write list.Concat([a, b])`
	case messageContains(failure, "imported and not used"):
		return "this import is unused, which CUE does not allow"
	case messageContains(failure, "explicit error"):
		return "it is forbidden"
	case isIncomplete(failure):
		return "it depends on something that has no value"
	case messageContains(failure, "invalid operands") && len(args) >= 3:
		return fmt.Sprintf(`%s and %s cannot be combined with %v; "\(x)" puts a number into text`, formatArgument(0), formatArgument(1), args[2])
	}
	message := errors.String(failure)
	return strings.TrimPrefix(message, strings.Join(failure.Path(), ".")+": ")
}

// translateFileErrors translates CUE errors that are independent of any job.
func translateFileErrors(file *source.File, err error) diag.List {
	if translated := (*importError)(nil); errors.As(err, &translated) {
		translated.Pos = cmp.Or(translated.Pos, file.LocateStart())
		return diag.List{translated.Diagnostic}
	}
	var diagnostics diag.List
	for _, failures := range groupByPath(err) {
		if messageContains(failures[0], "no tag for") && len(errors.Errors(err)) > 1 {
			continue // the tag is declared at a position that another error reports
		}
		diagnostics.Add(translateErrors(file.LocateStart(), unquotePath(failures[0].Path()), failures))
	}
	return diagnostics
}

// translateErrors returns one diagnostic for failures, at their last position in the user's file, with a note at the
// first.
func translateErrors(fallback source.Span, path job.Path, failures []errors.Error) diag.Diagnostic {
	var local, others []source.Span
	for _, failure := range failures {
		for _, pos := range listErrorPositions(failure) {
			if pos.FileName() == fallback.FileName() {
				local = append(local, pos)
			} else {
				others = append(others, pos)
			}
		}
	}
	slices.SortFunc(local, source.Span.Compare)
	positions := slices.Concat(others, local)
	span := fallback
	if n := len(positions); n > 0 && !job.IsBuiltIn(positions[n-1]) {
		span = positions[n-1]
	}
	if _, args := failures[0].Msg(); messageContains(failures[0], "reference %q not found") {
		return newUnknownReferenceError(span, fmt.Sprint(args[0]))
	}
	d := diag.InvalidField.Errorf(span, "%s", describeErrors(failures))
	if len(path) > 0 {
		d.Message = fmt.Sprintf("%s: %s", path, d.Message)
	}
	if len(positions) > 1 && (positions[0].FileName() != span.FileName() || positions[0].Line() != span.Line()) {
		d = d.WithNote(positions[0], "the conflicting value is here")
	}
	if messageContains(failures[0], "conflicting values", "incompatible list lengths") {
		if d.Suggestion = "set it once"; !isDataFile(span.FileName()) {
			d.Suggestion += "; for a value that may be overridden, write a default, as in *2 | int"
		}
	}
	return d
}

func isDataFile(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file)))
}

func newUnknownReferenceError(span source.Span, name string) diag.Diagnostic {
	d := diag.InvalidField.Errorf(span.WithLen(len(name)), "%s is not defined here", name)
	switch {
	case slices.Contains(sizeFields[:3], name):
		return d.WithSuggestion("add %s: int to the job, and trainc derives its value", name)
	case getJobSchema().lookupField(name) != nil:
		return d.WithSuggestion("add %s: _ to the job, and trainc derives its value", name)
	case slices.Contains([]string{"strings", "list", "math", "strconv", "regexp", "path"}, name):
		return d.WithSuggestion("for CUE's package of that name, put import %q at the top of the file", name)
	case name == "profiles" || name == "schemas":
		return d.WithSuggestion(`put import "%s/%s" at the top of the file`, job.Module, name)
	case name == "True" || name == "False":
		return d.WithSuggestion("write %s", strings.ToLower(name)).WithEdit(d.Pos, strings.ToLower(name))
	}
	return d.WithSuggestion("if it is text, put it in double quotes")
}

// translateJobErrors translates the conflicts within one job.
func translateJobErrors(jobSource job.Source, value cue.Value, err error) diag.List {
	prefix := listSelectorNames(value.Path())
	fallback := cmp.Or(job.ConvertPosition(value.Pos()), jobSource.File.LocateStart())
	var diagnostics diag.List
	for _, failures := range groupByPath(err) {
		path := unquotePath(failures[0].Path())
		inside := len(path) > len(prefix) && slices.Equal(path[:len(prefix)], prefix)
		if inside {
			path = path[len(prefix):]
		} else if _, custom := getCustomMessage(failures); custom && len(path) == 1 {
			path = nil // the path of the list that limitSize inserts
		}
		d := translateErrors(fallback, path, failures)
		// A job that is unified with schemas.#Job fails in CUE before checkSchema runs.
		if allowed := getJobSchema().lookupPath(path); inside && isNotAllowed(failures[0]) && allowed == nil {
			if parent := getJobSchema().lookupPath(path[:len(path)-1]); parent != nil && parent.object != nil {
				specific := newUnknownFieldError(jobSource.At(path...), parent)
				d.Message, d.Suggestion, d.Notes = specific.Message, specific.Suggestion, nil
			}
		} else if inside && allowed != nil && slices.ContainsFunc(failures, involvesSchema) {
			d.Message, d.Suggestion, d.Notes = fmt.Sprintf("%s must be %s", path, describeExpected(allowed)), "", nil
		}
		diagnostics.Add(d)
	}
	return diagnostics
}

func involvesSchema(failure errors.Error) bool {
	return slices.ContainsFunc(listErrorPositions(failure), func(pos source.Span) bool {
		return strings.HasPrefix(pos.FileName(), job.Module+"/schemas/")
	})
}

// translateSyntaxError reports the first error only: the others follow from it.
func translateSyntaxError(file *source.File, err error) diag.List {
	failure := errors.Errors(err)[0]
	span := file.LocateStart()
	message := errors.String(failure)
	if positions := errors.Positions(failure); len(positions) > 0 && positions[0].Filename() != "" {
		span = file.NewSpan(positions[0].Offset(), positions[0].Offset())
	} else if rest, ok := strings.CutPrefix(message, file.Name+":"); ok {
		// The YAML decoder reports the line number only in its message.
		line, text, _ := strings.Cut(rest, ":")
		if number, err := strconv.Atoi(line); err == nil {
			span, rest = file.LocateColumn(number, 1), text
		}
		message = strings.TrimSpace(rest)
	}
	message = strings.TrimPrefix(message, fmt.Sprintf("invalid JSON for file %q: ", file.Name))
	d := diag.InvalidField.Errorf(span, "syntax error: %s", message)
	for _, entry := range syntaxSuggestions {
		if strings.Contains(message, entry.phrase) {
			d.Suggestion = entry.suggestion
		}
	}
	return diag.List{d}
}

var syntaxSuggestions = []struct{ phrase, suggestion string }{
	{"missing ','", `check for a missing comma or quote; keys such as "--lr" and values such as "12h" need double quotes`},
	{"'EOF'", "close every { and ["},
	{"unknown escape sequence", `write \\ for a backslash, or use a raw string: #"..."#`},
	{"not terminated", `close the quote; text of several lines goes between """ and """`},
	{"expected label or ':'", "write name: value, with text in double quotes; a comment starts with //"},
	{"found '='", "write name: value"},
	{"illegal character", "use straight double quotes for text, and // for comments"},
	{"illegal character U+0060", "remove the backticks, such as those of a Markdown code fence"},
}
