package symbolic

import "strings"

// WithPlaceholders returns v with each <NAME>, {{ name }} and __NAME__ replaced by an Input part.
func (v Value) WithPlaceholders() Value {
	x := v.Index()
	var result Value
	consumed := 0
	for i := 0; i < len(x.Text); i++ {
		size := measurePlaceholder(x.Text, i)
		if size == 0 {
			continue
		}
		if consumed < i {
			result = append(result, x.Slice(consumed, i)...)
		}
		result = append(result, Part{Kind: Input, Text: x.Slice(i, i+size).String(), Pos: x.Pos(i, i+size)})
		consumed = i + size
		i = consumed - 1
	}
	switch consumed {
	case 0:
		return v
	case len(x.Text):
		return result
	}
	return append(result, x.Slice(consumed, len(x.Text))...)
}

const maxPlaceholderLength = 120

// measurePlaceholder returns the length of the placeholder that starts at offset i, or 0.
func measurePlaceholder(text string, i int) int {
	if c := text[i]; c != '<' && c != '{' && c != '_' {
		return 0
	}
	rest, _, _ := strings.Cut(text[i:min(i+maxPlaceholderLength, len(text))], "\n")
	matchDelimited := func(opener, closer string) (string, int) {
		after, hasOpener := strings.CutPrefix(rest, opener)
		content, _, hasCloser := strings.Cut(after, closer)
		if !hasOpener || !hasCloser || content == "" {
			return "", 0
		}
		return content, len(opener + content + closer)
	}
	if _, size := matchDelimited("{{", "}}"); size > 0 {
		return size
	}
	if name, size := matchDelimited("__", "__"); size > 0 && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" {
		return size
	}
	// These conditions distinguish a placeholder from "sort <in >out", "cat <<EOF>out" and "$((a<b?c>d))".
	name, size := matchDelimited("<", ">")
	if size == 0 || i > 0 && text[i-1] == '<' || strings.HasSuffix(name, " ") || strings.HasSuffix(name, " 2") ||
		strings.ContainsAny(name, "<$&;\"`") || strings.ContainsAny(name[:1], " (=") {
		return 0
	}
	return size
}
