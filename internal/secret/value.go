package secret

import "strings"

// value is a word or a quoted text, without its quotes.
type value struct {
	Range
	syntax valueSyntax
}

// valueSyntax is the certainty that a value is literal text.
type valueSyntax int

const (
	bareWord   valueSyntax = iota // may be an identifier, as in connect(password=args.password)
	plainText                     // unquoted where no identifier is possible, as in PASSWORD=text
	quotedText                    // has explicit bounds, so it may contain spaces and brackets
)

// findAssignedValues returns the values of the name at word. If no assignment follows word, it returns the next value.
func (d *document) findAssignedValues(word Range, kind nameKind) (values []value, isAssigned bool) {
	text, name := d.text, d.text[word.Start:word.End]
	if values, isPair := findPairedValues(text, word, kind); isPair {
		return values, true
	}
	start, isAssigned := findValueStart(text, word)
	if !isAssigned {
		return []value{scanValue(text, start, bareWord)}, false
	}
	start = skipValueLabel(text, start)
	rest, isVariable := text[word.End:], name == strings.ToUpper(name)
	switch {
	case strings.HasPrefix(text[start:], "[") && name[0] != '-' || strings.HasPrefix(text[start:], `["`) || strings.HasPrefix(rest, "=("):
		return scanListItems(text, start+1), true
	case isVariable && (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\n") || strings.HasPrefix(rest, "=") && IsEnvFile(d.name)):
		return []value{scanLineValue(text, word, start, kind)}, true
	case isVariable && strings.HasPrefix(rest, "="):
		return []value{scanValue(text, start, plainText)}, true
	}
	return []value{scanValue(text, start, bareWord)}, true
}

// findValueStart returns the offset of the value of the name at word, and whether the syntax between them is an
// assignment.
func findValueStart(text string, word Range) (start int, isAssigned bool) {
	offset := skipCharacters(text, word.End, `\"']`) // os.environ["HF_TOKEN"], "token": ...
	offset = skipCharacters(text, offset, " \t")
	for _, operator := range []string{":=", ":-", "?=", "=>", "?:", "!:", "=", ":"} {
		if strings.HasPrefix(text[offset:], operator) {
			offset = skipCharacters(text, offset+len(operator), " \t")
			if strings.HasPrefix(text[offset:], `*"`) { // a CUE default
				offset++
			}
			return skipScalarHeader(text, offset), true
		}
	}
	if text[word.Start] != '-' {
		return skipCharacters(text, offset, " ,"), false // setdefault("HF_TOKEN", "...")
	}
	// A flag's value may be on a continued line, or be the next item of a list.
	offset = skipCharacters(text, offset, " \t,\\\r\n")
	if strings.HasPrefix(text[offset:], "- ") {
		offset = skipCharacters(text, offset+1, " ")
	}
	return offset, true
}

// skipScalarHeader returns the offset of a YAML block scalar's text if offset is at its | or >, and otherwise offset.
func skipScalarHeader(text string, offset int) int {
	end := skipCharacters(text, offset, "|>+-")
	if end > offset && skipCharacters(text, end, "\r\n") > end {
		return skipCharacters(text, end, "\r\n ")
	}
	return offset
}

// skipValueLabel returns the offset of TEXT if offset is at the struct {value: TEXT} or {expand: TEXT}, with or without
// braces, and otherwise offset.
func skipValueLabel(text string, offset int) int {
	start := skipCharacters(text, offset, "{\" \t\n")
	for _, label := range []string{"value", "expand"} {
		if rest, hasLabel := strings.CutPrefix(text[start:], label); hasLabel && strings.HasPrefix(strings.TrimPrefix(rest, `"`), ":") {
			offset, _ = findValueStart(text, Range{start, start + len(label)})
		}
	}
	return offset
}

// scanValue returns the word or the quoted text that begins at start. unquoted is the syntax of a word.
func scanValue(text string, start int, unquoted valueSyntax) value {
	rest := getLookahead(text, start)
	for _, quote := range []string{`"`, `'`, `\"`, `$'`} {
		if body, isQuoted := strings.CutPrefix(rest, quote); isQuoted {
			start += len(quote)
			return value{Range{start, start + measureQuotedText(body, strings.TrimPrefix(quote, "$"))}, quotedText}
		}
	}
	end, depth := 0, 0 // of ${...}
	for ; end < len(rest) && rest[end] != '\n'; end++ {
		switch c := rest[end]; {
		case strings.HasPrefix(rest[end:], "${"):
			depth++
		case depth > 0 && c == '}':
			depth--
		case strings.HasPrefix(rest[end:], `\ `) && end > 0 && skipCharacters(rest, end+1, " \n#") == end+2:
			end++
		case depth == 0 && strings.IndexByte(" \t\r\"'`,;&|)}]\\", c) >= 0:
			return value{Range{start, start + end}, unquoted}
		}
	}
	return value{Range{start, start + end}, unquoted}
}

// measureQuotedText returns the length of body up to its closing quote, or else up to the end of the line.
func measureQuotedText(body, quote string) int {
	for i := 0; i < len(body); i++ {
		switch {
		case body[i] == '\n' || body[i] == '\r' || strings.HasPrefix(body[i:], quote) || body[i] == '"' && quote == `\"`:
			return len(strings.TrimSuffix(body[:i], `\`))
		case quote == `"` && (strings.HasPrefix(body[i:], `\"`) || strings.HasPrefix(body[i:], `\\`)):
			i++
		}
	}
	return len(body)
}

// scanLineValue is scanValue for the value of key in YAML or an env file, where a password extends to the end of the line.
func scanLineValue(text string, key Range, start int, kind nameKind) value {
	unquoted := plainText
	if strings.IndexAny(getLookahead(text, start)[:min(1, len(text)-start)], "!&*") == 0 { // a YAML tag, anchor or alias
		unquoted = bareWord
	}
	v := scanValue(text, start, unquoted)
	if kind != password || v.syntax != plainText || strings.Trim(getLinePrefix(text, key.Start), " -") != "" || isRandomString(text[v.Start:v.End]) {
		return v
	}
	line, _, _ := strings.Cut(getLookahead(text, start), "\n")
	line, _, _ = strings.Cut(line, " #")
	if line = strings.TrimRight(line, " \t\\"); !strings.ContainsAny(line, "=:,") {
		v.End = start + len(line)
	}
	return v
}

// maxItemCount limits the items of a list, and the arguments of a command, that are scanned.
const maxItemCount = 32

// scanListItems returns the items of the list or the array whose content begins at offset.
func scanListItems(text string, offset int) []value {
	var items []value
	for range maxItemCount {
		item := scanValue(text, skipValueLabel(text, skipCharacters(text, offset, " \t\n,")), bareWord)
		if item.End == item.Start {
			break
		}
		items, offset = append(items, item), item.skip(text)
	}
	return items
}

// skip returns the offset after v and its closing quote.
func (v value) skip(text string) int {
	switch {
	case v.syntax != quotedText:
		return v.End
	case strings.HasPrefix(text[v.End:], `\"`):
		return v.End + 2
	}
	return min(v.End+1, len(text))
}

// findPairedValues finds the value of {name: WORD, value: ...}, in block or flow
// style and in either order, and any earlier one that was commented out.
func findPairedValues(text string, word Range, kind nameKind) (values []value, isPair bool) {
	before := strings.TrimRight(getLookbehind(text, word.Start), `"' `)
	before, isField := strings.CutSuffix(before, ":")
	before, isName := strings.CutSuffix(strings.TrimRight(before, `"' `), "name")
	if !isField || !isName {
		return nil, false
	}
	item := findListItem(text, max(0, word.Start-maxContextBytes)+len(before), word.End)
	for key := range scanWords(text[item.Start:item.End]) {
		key = Range{item.Start + key.Start, item.Start + key.End}
		if text[key.Start:key.End] != "value" {
			continue
		}
		if start, isAssigned := findValueStart(text, key); isAssigned {
			values = append(values, scanLineValue(text, key, start, kind))
		}
	}
	return values, true
}

// findListItem returns the range of the YAML, JSON or CUE list item that contains text[start:end].
func findListItem(text string, start, end int) Range {
	from := max(0, start-maxContextBytes)
	before, after := text[from:start], getLookahead(text, end)
	for _, opener := range []string{"{", "- "} {
		if i := strings.LastIndex(before, opener); i >= 0 {
			from, before = from+i, before[i:]
		}
	}
	for _, closer := range []string{"}", " - ", "\n- ", "name:"} {
		after, _, _ = strings.Cut(after, closer)
	}
	return Range{from, end + len(after)}
}
