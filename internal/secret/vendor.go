package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"github.com/pelletier/go-toml/v2"
)

// Decoding and compiling all of gitleaks' rules takes several times as long as the rest of a run. Only the keywords are
// read eagerly, and a rule is decoded when one of its keywords occurs near a possible token.

// vendorRule is a [[rules]] table of gitleaks' configuration.
type vendorRule struct {
	ID          string
	Regex       string
	Path        string
	SecretGroup int
	Entropy     float64
	Allowlists  []struct{ Regexes []string }

	pattern, path *regexp.Regexp
	allowed       []*regexp.Regexp
}

type keyword struct {
	text string // in lower case
	rule *lazyRule
}

type lazyRule struct{ get func() *vendorRule }

// skippedRules match only by context, which findByContext implements.
var skippedRules = []string{`"generic-api-key"`, `"hashicorp-tf-password"`}

// getKeywordIndex indexes the rules' keywords by their first byte.
var getKeywordIndex = sync.OnceValue(func() *[256][]keyword {
	var index [256][]keyword
	for _, table := range strings.Split(gitleaks.DefaultConfig, "\n[[rules]]\n")[1:] {
		id, _, _ := strings.Cut(strings.TrimPrefix(table, "id = "), "\n")
		if slices.Contains(skippedRules, id) {
			continue
		}
		rule := &lazyRule{sync.OnceValue(func() *vendorRule { return compileRule(table) })}
		_, list, _ := strings.Cut(table, "\nkeywords = [")
		list, _, _ = strings.Cut(list, "]\n")
		for i, text := range strings.Split(list, `"`) {
			if i%2 == 1 {
				index[text[0]] = append(index[text[0]], keyword{text, rule})
			}
		}
	}
	return &index
})

// gitleaks' patterns accept only a quote, a space or a semicolon after a token. That misses ${NAME:-TOKEN} and [TOKEN, ...].
const (
	narrowTerminator = `(?:[\x60'"\s;]|\\[nr]|$)`
	wideTerminator   = `(?:[\x60'"\s;,:@&|#<>)}\]\\]|\.\s|\.?$)`
)

// compileRule panics on a table that it cannot read; a test compiles them all.
func compileRule(table string) *vendorRule {
	var config struct{ Rules []*vendorRule }
	if err := toml.Unmarshal([]byte("[[rules]]\n"+table), &config); err != nil {
		panic(err)
	}
	rule := config.Rules[0]
	rule.pattern, rule.path = regexp.MustCompile(strings.ReplaceAll(rule.Regex, narrowTerminator, wideTerminator)), regexp.MustCompile(rule.Path)
	for _, list := range rule.Allowlists {
		for _, allowed := range list.Regexes {
			rule.allowed = append(rule.allowed, regexp.MustCompile(allowed))
		}
	}
	return rule
}

func findByVendor(file, text string) []match {
	var matches []match
	for _, region := range findTokenRegions(text) {
		for _, selected := range selectRules(text, region) {
			if rule := selected.rule.get(); rule.path.MatchString(file) {
				for _, window := range selected.windows {
					matches = append(matches, rule.findMatches(text[window.Start:window.End], window.Start)...)
				}
			}
		}
	}
	return matches
}

// findTokenRegions returns the ranges of text around random words. Most job files have none, so the rules are never
// loaded.
func findTokenRegions(text string) []Range {
	var regions []Range
	for word := range scanRandomWords(text) {
		region := Range{max(0, word.Start-maxContextBytes/2), min(len(text), word.End+maxContextBytes/2)}
		// Extend to word boundaries: a truncated word could match a shorter token format.
		for region.Start > 0 && isTokenByte(text[region.Start-1]) {
			region.Start--
		}
		for region.End < len(text) && isTokenByte(text[region.End]) {
			region.End++
		}
		regions = appendMerged(regions, region)
	}
	return regions
}

// selectedRule is a rule with the ranges of text around its keywords.
type selectedRule struct {
	rule    *lazyRule
	windows []Range
}

// selectRules returns the rules that have a keyword in region of text. In a long region, such as an embedded archive,
// nearly every keyword occurs, so each rule is confined to windows.
func selectRules(text string, region Range) []selectedRule {
	var rules []selectedRule
	index, lower := getKeywordIndex(), []byte(text[region.Start:region.End])
	for i, c := range lower { // strings.ToLower may change offsets
		if isUpper(c) {
			lower[i] = c - 'A' + 'a'
		}
	}
	for i, c := range lower {
		for _, word := range index[c] {
			if end := i + len(word.text); end > len(lower) || lower[end-1] != word.text[len(word.text)-1] || string(lower[i:end]) != word.text {
				continue
			}
			length := 4 * maxContextBytes
			if c == '-' { // a PEM block
				length = 32 * maxContextBytes
			}
			n := slices.IndexFunc(rules, func(r selectedRule) bool { return r.rule == word.rule })
			if n < 0 {
				n, rules = len(rules), append(rules, selectedRule{rule: word.rule})
			}
			rules[n].windows = appendMerged(rules[n].windows, Range{region.Start + max(0, i-maxContextBytes), min(region.End, region.Start+i+length)})
		}
	}
	return rules
}

// appendMerged appends next to ranges, or extends the last of them if they overlap. next must not start before that one.
func appendMerged(ranges []Range, next Range) []Range {
	if last := len(ranges) - 1; last >= 0 && next.Start <= ranges[last].End {
		ranges[last].End = max(ranges[last].End, next.End)
		return ranges
	}
	return append(ranges, next)
}

// base64Certificate is "-----BEGIN CERTIFICATE", as a Secret's data has it. A certificate is public.
const base64Certificate = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS"

func (r *vendorRule) findMatches(text string, offset int) []match {
	var matches []match
	for _, groups := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		span := r.selectSecretGroup(groups)
		value := text[span.Start:span.End]
		isAllowed := slices.ContainsFunc(r.allowed, func(allowed *regexp.Regexp) bool {
			return allowed.MatchString(value) || allowed.MatchString(text[groups[0]:groups[1]])
		})
		isTemplateValue := len(value) < 100 && (isPlaceholder(value) || strings.ContainsAny(value, "$<{"))
		if computeEntropy(value) > r.Entropy && !isAllowed && !isTemplateValue && !strings.Contains(value, base64Certificate) {
			matches = append(matches, match{Range{offset + span.Start, offset + span.End}, "a credential (" + r.ID + ")"})
		}
	}
	return matches
}

// selectSecretGroup returns the range of r.SecretGroup, else of the first non-empty group, else of the entire match.
func (r *vendorRule) selectSecretGroup(groups []int) Range {
	for i := 2 * max(1, r.SecretGroup); i < len(groups); i += 2 {
		if groups[i+1] > groups[i] {
			return Range{groups[i], groups[i+1]}
		}
	}
	return Range{groups[0], groups[1]}
}
