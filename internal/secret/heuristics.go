package secret

import (
	"encoding/base64"
	"math"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"trainc.dev/trainc/internal/source"
)

// isCredential reports whether value, assigned to a name of kind k, is a credential.
func (k nameKind) isCredential(value string, syntax valueSyntax) bool {
	if k == urlSignature {
		value, _ = url.PathUnescape(value) // invalid escapes give no credential
	}
	if k == nonSecret || k == loginOperand && len(value) < 20 || isPlaceholder(value) {
		return false
	}
	if isReference(value) && (k != password || syntax == bareWord || !hasSymbolPrefix(value)) {
		return false
	}
	switch k {
	case wandbSetting:
		return len(value) == 40 && isHex(value) && isRandomString(value)
	case loginOperand:
		return !strings.ContainsAny(value, "/.") && isRandomString(value)
	case possibleSecret:
		return HasHighEntropy(value)
	case token, urlSignature:
		// By chance, a long base64 key may have fewer transitions than isRandomString requires.
		isBase64 := !strings.ContainsFunc(value, func(r rune) bool { return !isRunByte(r) })
		return isRandomString(value) || len(value) >= 32 && isBase64 && countClassTransitions(value)*6 >= len(value) && computeEntropy(value) > 4
	}
	return isRandomString(value) || isProbablePassword(value, syntax)
}

var placeholderWords = []string{
	"your", "example", "changeme", "change_me", "change-me", "placeholder", "dummy", "xxxx", "todo", "fixme",
	"replace", "insert", "redacted", "fake", "sample", "_here", "-here", "...", "***",
	"withheld", "undefined", "required", "notset", "not_set", "not-set", "provided",
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	// A Secret's data is in base64, its placeholders too.
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && utf8.Valid(decoded) {
		lower += " " + strings.ToLower(string(decoded))
	}
	return source.ContainsAny(lower, placeholderWords...)
}

// isReference reports whether value refers to a credential: a variable, a template marker, a path, or an address in a
// secret store.
func isReference(value string) bool {
	if value == "" || strings.ContainsAny(value[:1], "$<{[(%@~.`!&*-") || strings.HasPrefix(value, "__") {
		return true
	}
	return isAbsolutePath(value) || containsReferencePattern(value)
}

func containsReferencePattern(value string) bool {
	return source.ContainsAny(value, referencePatterns...)
}

// hasSymbolPrefix reports whether value is a password that starts like a reference, such as !winter2031. It excludes
// @NAME1@, --flag1, .Values.key1, ~user1/file and %(name1)s.
func hasSymbolPrefix(value string) bool {
	if rest, ok := strings.CutPrefix(value, "$"); ok { // not a variable, if a symbol follows
		return hasDigitAndSymbol(rest) && !strings.ContainsAny(rest, "${(/ ")
	}
	return len(value) > 1 && strings.IndexByte("%@~.!&*-(", value[0]) >= 0 && strings.ContainsAny(value, "0123456789") &&
		!strings.ContainsAny(value[1:], value[:1]+"/.( ") && !containsReferencePattern(value)
}

// isAbsolutePath distinguishes a path from a credential that starts with a slash. The first element of a path is a word.
func isAbsolutePath(value string) bool {
	rest, isAbsolute := strings.CutPrefix(value, "/")
	if !isAbsolute || isBase64Key(value) {
		return false
	}
	first, _, isNested := strings.Cut(rest, "/")
	switch {
	case strings.Contains(value, "$"):
		return true
	case strings.ContainsAny(first, "!#%^&*+="):
		return false
	case isNested: // /gpfs01/keys, /Data1/keys
		return first == strings.ToLower(first) && countClassTransitions(first) < 3 || countClassTransitions(first) == 0 || countClassTransitions(value)*4 < len(value)
	}
	return path.Ext(first) != ""
}

// referencePatterns also match encrypted and hashed values.
var referencePatterns = []string{"$apr1$", "$2a$", "$2b$", "$2y$", "${", "$(", `\(`, "{{", "://", "arn:", "vault:", "sha256:", "ENC[", "projects/"}

// isBase64Key distinguishes a base64 key that starts with a slash from a path.
func isBase64Key(value string) bool {
	return len(value) >= 40 && !strings.ContainsAny(value, "._-") && strings.ToLower(value) != value && isRandomString(value)
}

// minEntropyBits is the entropy below which a value is a placeholder, such as a1a1a1a1a1a1.
const minEntropyBits = 2.5

// isRandomString reports whether value appears machine-generated: it has a run with frequent transitions between digits,
// uppercase and lowercase letters.
func isRandomString(value string) bool {
	if len(value) < 12 || strings.ContainsAny(value, " \t\n") {
		return false
	}
	if isUUID(value) {
		return computeEntropy(value) >= minEntropyBits
	}
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isRunByte(r) }) {
		if len(run) >= 12 && (countClassTransitions(run)*4 >= len(run) || len(run) >= 32 && isHex(run)) {
			return computeEntropy(value) >= minEntropyBits
		}
	}
	return false
}

func isRunByte(r rune) bool {
	return r < 0x80 && (isLetter(byte(r)) || isDigit(byte(r)) || r == '+' || r == '/')
}

// countClassTransitions counts the changes of character class in run, except an uppercase letter that starts a camelCase
// word.
func countClassTransitions(run string) int {
	count := 0
	for i := 1; i < len(run); i++ {
		a, b := run[i-1], run[i]
		startsWord := i+2 < len(run) && isLower(run[i+1]) && isLower(run[i+2])
		switch {
		case isDigit(a) && isLetter(b), isLetter(a) && isDigit(b):
			count++
		case isLower(a) && isUpper(b) && !startsWord:
			count += 2 // includes the transition back to lowercase
		}
	}
	return count
}

func isProbablePassword(value string, syntax valueSyntax) bool {
	if len(value) < 6 || strings.ContainsAny(value, "\t\n") || strings.ContainsAny(value, "{}") && (syntax != quotedText || !hasDigitAndSymbol(value)) ||
		syntax != quotedText && strings.ContainsAny(value, "()[]") || computeEntropy(value) < 2 {
		return false
	}
	if strings.Contains(value, " ") && (syntax == bareWord || !isPassphrase(value)) {
		return false
	}
	if strings.ContainsAny(value, "0123456789!#%^&*@") {
		return true
	}
	// "db-password" names a Secret's key, and DB_PASS a variable.
	return syntax != bareWord && len(value) >= 10 && !strings.ContainsAny(value, "()[]") && !strings.Contains(strings.ToLower(value), "pass") &&
		(strings.Contains(value, " ") || classifyName(value) == nonSecret)
}

func hasDigitAndSymbol(value string) bool {
	return strings.ContainsAny(value, "0123456789") && strings.ContainsAny(value, "!#%^&*")
}

// instructionWords occur in the description of a password.
var instructionWords = []string{
	"enter", "please", "must", "should", "set", "unset", "not", "optional", "default", "provide", "specify", "ask", "put",
	"fill", "see", "here", "used", "missing", "empty", "none", "string",
}

// isPassphrase reports whether text, which contains a space, is neither an instruction nor the code between two quoted
// texts, as in: read -p "Password: " reply; echo "".
func isPassphrase(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsAny(text[:1], ",;+)|>") && !strings.ContainsAny(text, "$`<=") &&
		!containsAny(splitName(text), instructionWords)
}

// computeEntropy returns the Shannon entropy of value in bits per byte.
func computeEntropy(value string) float64 {
	var counts [256]int
	for i := range len(value) {
		counts[value[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			frequency := float64(count) / float64(len(value))
			bits -= frequency * math.Log2(frequency)
		}
	}
	return bits
}

func isUUID(value string) bool {
	return len(value) == 36 && strings.Count(value, "-") == 4 && isHex(strings.ReplaceAll(value, "-", ""))
}

func isHex(s string) bool  { return strings.Trim(s, "0123456789abcdefABCDEF") == "" }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
