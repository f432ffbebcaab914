package yamldoc

import "strings"

// maskCharacter replaces each byte of a template marker while YAML is parsed.
const maskCharacter = "_"

// maxMarkerLength bounds the search for the end of a marker.
const maxMarkerLength = 1000

// maskTemplate converts a Helm or Jinja template to valid YAML with the same offsets. A marker within a value becomes
// maskCharacter. A marker that represents entire lines becomes spaces, and its offset is in directives.
func maskTemplate(text string) (masked string, directives []int) {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") && !strings.Contains(text, "{#") {
		return text, nil
	}
	out := []byte(text)
	for start := 0; start < len(text); start++ {
		end := start + measureMarker(text, start)
		if end == start {
			continue
		}
		replacement := maskCharacter[0]
		if isDirective(out, text, start, end) {
			replacement, directives = ' ', append(directives, start)
		}
		for i := start; i < end; i++ {
			if out[i] != '\n' {
				out[i] = replacement
			}
		}
		start = end - 1
	}
	return string(out), directives
}

// measureMarker returns the length of the template marker at start, or 0.
func measureMarker(text string, start int) int {
	rest := text[start:min(len(text), start+maxMarkerLength)]
	if len(rest) < 4 || rest[0] != '{' {
		return 0
	}
	closer := "}}"
	switch afterDollar := start > 0 && text[start-1] == '$'; {
	case (rest[1] == '%' || rest[1] == '#') && !afterDollar: // ${#array[@]} is shell
		closer = rest[1:2] + "}"
	case rest[1] != '{':
		return 0
	}
	if !strings.ContainsAny(rest[2:3], " -/") {
		rest, _, _ = strings.Cut(rest, "\n")
	}
	if end := strings.Index(rest[2:], closer); end >= 0 {
		return end + 4
	}
	return 0
}

func isDirective(masked []byte, text string, start, end int) bool {
	marker := text[start:end]
	if strings.Contains(marker, "nindent") || strings.Contains(marker, "\n") {
		return true
	}
	for i := start - 1; i >= 0 && masked[i] != '\n'; i-- {
		if masked[i] != ' ' && masked[i] != '\t' || start-i > maxMarkerLength {
			return false
		}
	}
	after, _, _ := strings.Cut(text[end:min(len(text), end+maxMarkerLength)], "\n")
	after = strings.TrimSpace(after)
	return after == "" || after[0] == '#' || measureMarker(after, 0) > 0 && strings.HasSuffix(after, "}")
}

// IsPlaceholder reports whether n, expected to be a name, a number or a quantity, is an unsubstituted placeholder.
func (n *Node) IsPlaceholder() bool {
	if n == nil || n.Kind != String {
		return false
	}
	if strings.ContainsAny(n.Text, "$<{[%@") || strings.Contains(n.Text, "__") || strings.Contains(n.Text, "...") {
		return true
	}
	for word := range strings.FieldsFuncSeq(n.Text, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '_' }) {
		switch word {
		case n.Text, "NAME", "USER", "USERNAME", "REPLACE", "PLACEHOLDER", "TODO", "XXX", "YOUR":
			return true
		}
		if strings.Contains(strings.Trim(word, "_"), "_") { // NUM_NODES
			return true
		}
	}
	return false
}

// hasStructuralPlaceholder reports whether text has a placeholder that is invalid YAML: as an entire line, in a flow
// list, or starting with @ or %.
func hasStructuralPlaceholder(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		_, value, _ := strings.Cut(line, ": ")
		switch {
		case strings.HasPrefix(line, "%{"), // Terraform's directives
			len(line) > 2 && strings.ContainsAny(line[:1], "$<{%@.") && !strings.HasPrefix(line, "<<:") && !strings.ContainsAny(line, ` "`),
			strings.IndexAny(value, "@%{") == 0 && !strings.Contains(value, ":"),
			strings.HasPrefix(value, "[") && strings.Contains(value, "${"):
			return true
		}
	}
	return false
}
