package secret

import (
	"iter"
	"slices"
	"strings"
)

// The context of a credential is read from the raw text, not from a syntax
// tree, so that comments, broken files and embedded languages are covered too.

// candidate is a value whose context indicates that it may be a credential.
type candidate struct {
	value
	kind        nameKind
	description string // see match
}

func newCandidates(values []value, kind nameKind, description string) []candidate {
	candidates := make([]candidate, len(values))
	for i, v := range values {
		candidates[i] = candidate{v, kind, description}
	}
	return candidates
}

// scanWords yields each name or flag in text.
func scanWords(text string) iter.Seq[Range] { return scanRuns(text, isNameByte) }

// scanRuns yields each maximal range of bytes that satisfy isMember.
func scanRuns(text string, isMember func(byte) bool) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		start := 0
		for i := 0; i <= len(text); i++ {
			if i < len(text) && isMember(text[i]) {
				continue
			}
			if i > start && !yield(Range{start, i}) {
				return
			}
			start = i + 1
		}
	}
}

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' }

// findCandidatesAfter returns the values that word, a name or a command, may mark as credentials.
func (d *document) findCandidatesAfter(word Range) []candidate {
	text, name := d.text, d.text[word.Start:word.End]
	switch name {
	case "login", "wandb.login", "sshpass":
		return findLoginArguments(text, word)
	case "curl", "skopeo", "smbclient", "mysql", "mysqldump", "mariadb", "mongosh", "redis-cli":
		return findPasswordOptions(text, word)
	case "Bearer", "bearer", "Basic":
		return []candidate{{scanValue(text, skipCharacters(text, word.End, " "), plainText), token, "an authorization header"}}
	case "sig", "signature", "Signature", "X-Amz-Signature", "X-Goog-Signature", "x-goog-signature":
		if isParameter(text, word, `?&;="'`) {
			return []candidate{{scanValue(text, word.End+1, plainText), urlSignature, "the signature in a URL"}}
		}
	case "pwd", "Pwd", "PWD", "password", "Password":
		if isParameter(text, word, "?&;") || name == "Pwd" && strings.HasPrefix(text[word.End:], "=") {
			// ODBC quotes with braces.
			start := word.End + 1
			if skipCharacters(text, start, "{") == start+1 && strings.HasSuffix(text[:word.Start], ";") {
				start++
			}
			return []candidate{{scanValue(text, start, plainText), password, "the value of " + name}}
		}
	case "key", "Key", "KEY": // "# wandb key ..."
		before := strings.TrimSuffix(getLookbehind(text, word.Start), " ")
		if qualifier := before[strings.LastIndexAny(before, " #\n")+1:]; slices.Contains(keyQualifiers, strings.ToLower(qualifier)) {
			name = qualifier + " " + name
		}
	}
	kind := classifyName(name)
	if kind == nonSecret {
		return nil
	}
	description := "the value of " + name
	if isRandomString(name) {
		description = "a credential"
	}
	values, isAssigned := d.findAssignedValues(word, kind)
	if !isAssigned {
		// "setenv HF_TOKEN x" and "# my token x" have only a space as the separator, as prose does.
		if v := values[0]; kind < token || v.Start == word.End || v.End-v.Start < 20 && !strings.HasSuffix(getLookbehind(text, word.Start), "setenv ") {
			return nil
		}
		kind = token
	}
	if kind == password && name[0] == '-' && isHelpText(text, word.Start) {
		kind = token // a password that is not random is an example
	}
	return newCandidates(values, kind, description)
}

// isParameter reports whether word is followed by = and preceded by one of separators, as in a URL or a connection string.
func isParameter(text string, word Range, separators string) bool {
	before := strings.TrimSuffix(getLookbehind(text, word.Start), " ")
	return before != "" && strings.IndexByte(separators, before[len(before)-1]) >= 0 && strings.HasPrefix(text[word.End:], "=")
}

// isHelpText reports whether offset is in a usage line, or in a heredoc that cat prints to the terminal.
func isHelpText(text string, offset int) bool {
	before := text[max(0, offset-4*maxContextBytes):offset]
	if line := strings.ToLower(getLinePrefix(text, offset)); strings.Contains(line, "usage:") || strings.Contains(line, "example:") || strings.Contains(line, "e.g.") {
		return true
	}
	operator := strings.LastIndex(before, "<<")
	if operator < 0 {
		return false
	}
	rest, body, _ := strings.Cut(before[operator+len("<<"):], "\n")
	removeRedirection := strings.NewReplacer("1>&2", "", ">&2", "").Replace
	command := strings.TrimSpace(removeRedirection(getLinePrefix(before, operator)))
	delimiter := strings.Trim(removeRedirection(rest), `-'"\ `)
	return (command == "cat" || strings.HasSuffix(command, "{ cat")) && !strings.ContainsAny(delimiter, "|> ") && !strings.Contains(body, delimiter+"\n")
}

// findInURLs returns the password of each scheme://user:password@host, and each user that may be a token.
func findInURLs(text string) []candidate {
	var candidates []candidate
	for offset := 0; ; {
		i := strings.Index(text[offset:], "://")
		if i < 0 {
			return candidates
		}
		offset += i + len("://")
		authority := getLookahead(text, offset)
		if end := strings.IndexAny(authority, "/ \t\r\n\"'"); end >= 0 {
			authority = authority[:end]
		}
		end := strings.LastIndexByte(authority, '@')
		if end < 0 {
			continue
		}
		start, kind := findSeparator(authority[:end], ':')+1, password
		if start == 0 {
			kind = possibleSecret
		}
		candidates = append(candidates, candidate{value{Range{offset + start, offset + end}, plainText}, kind, "the password in a URL"})
	}
}

// findSeparator returns the index of the first separator in text that is not inside ${...}, or -1.
func findSeparator(text string, separator byte) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == separator && depth <= 0:
			return i
		}
	}
	return -1
}

// maxContextBytes bounds every lookbehind and lookahead, so that a scan takes linear time.
const maxContextBytes = 512

func getLookahead(text string, start int) string {
	return text[start:min(len(text), start+8*maxContextBytes)]
}

func getLookbehind(text string, end int) string { return text[max(0, end-maxContextBytes):end] }

// getLinePrefix returns the text before offset on its line.
func getLinePrefix(text string, offset int) string {
	before := getLookbehind(text, offset)
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// skipCharacters returns the index of the first byte at or after offset that is not in characters.
func skipCharacters(text string, offset int, characters string) int {
	rest := getLookahead(text, offset)
	return offset + len(rest) - len(strings.TrimLeft(rest, characters))
}
