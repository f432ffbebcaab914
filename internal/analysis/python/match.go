package python

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// matcher compares one command with one parse.
type matcher struct {
	parse
	reader     *Reader
	program    *program
	command    Command
	mismatches []workload.ArgumentMismatch
}

// newMismatch returns a mismatch at rejected, with a note at the parse.
func (m *matcher) newMismatch(rejected symbolic.Value, format string, args ...any) workload.ArgumentMismatch {
	return workload.ArgumentMismatch{
		Value: rejected, Message: fmt.Sprintf(format, args...), Uncertainty: m.uncertainty,
		Definition: diag.Note{Pos: m.pos, Text: "the arguments are parsed here"},
	}
}

func (m *matcher) report(mismatch workload.ArgumentMismatch) {
	if len(m.mismatches) < maxMismatches {
		m.mismatches = append(m.mismatches, mismatch)
	}
}

// getProgramName returns the program as the command names it.
func (m *matcher) getProgramName() string {
	return cmp.Or(m.command.Module, m.command.Script[strings.LastIndex(m.command.Script, "/")+1:])
}

// isOpaque reports whether word may expand to any number of options and values.
func isOpaque(word string) bool {
	return strings.HasPrefix(word, symbolic.Placeholder) || strings.HasPrefix(word, "@") // argparse reads @FILE
}

// isOptionWord reports whether a parser takes word for an option, and not for a value such as -1 or "- a".
func isOptionWord(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return len(word) > 1 && word[0] == '-' && !isDigit(word[1]) && word[1] != '.' && !strings.Contains(name, " ")
}

// optionMatcher matches the words of one command or subcommand.
type optionMatcher struct {
	*matcher
	*optionSet
	words    []symbolic.Value // not yet consumed
	seen     map[*option]bool
	operands []symbolic.Value // the positional words
	// mayHideOptions is set after a word that may supply any option.
	mayHideOptions bool
	// mayHideOperands is set if the number of positional words is not known.
	mayHideOperands bool
	// isAfterUnknown is set while positional words may be the values of an unknown option.
	isAfterUnknown bool
}

func (s *optionSet) match(m *matcher) { s.matchWords(m, m.command.Args) }

func (s *optionSet) matchWords(parent *matcher, words []symbolic.Value) {
	parent.uncertainty = cmp.Or(parent.uncertainty, s.uncertainty)
	m := &optionMatcher{matcher: parent, optionSet: s, words: words, seen: map[*option]bool{}}
	hasRemainder := slices.ContainsFunc(s.positionals, func(o *option) bool { return o.isRemainder })
	for len(m.words) > 0 {
		word := m.words[0]
		m.words = m.words[1:]
		switch text := word.Pattern(); {
		case text == "--":
			return
		case isOptionWord(text):
			m.matchOption(word)
		case s.subcommands[text] != nil && len(s.positionals) == 0:
			m.checkRequired()
			s.subcommands[text].matchWords(parent, m.words)
			return
		case s.subcommands != nil:
			m.reportSubcommand(word)
			return
		case hasRemainder:
			return
		case isOpaque(text):
			m.skipUnknown()
			m.mayHideOptions = true
		case !m.isAfterUnknown:
			m.operands = append(m.operands, word)
			m.mayHideOperands = m.mayHideOperands || strings.ContainsAny(text, "*?[{"+symbolic.Placeholder) && len(s.positionals) > 0
		}
	}
	m.checkRequired()
	m.checkOperands()
}

func (m *optionMatcher) skipUnknown() { m.isAfterUnknown, m.mayHideOperands = true, true }

func (m *optionMatcher) matchOption(word symbolic.Value) {
	nameValue, attachedValue, hasValue := word.Cut("=")
	if !hasValue {
		nameValue = word
	}
	name := nameValue.Pattern()
	m.isAfterUnknown = false
	if strings.Contains(name, symbolic.Placeholder) || m.program.inspectedWords[name] {
		m.skipUnknown()
		m.mayHideOptions = true
		return
	}
	candidates, isExact := m.findOptions(name)
	for _, candidate := range candidates {
		m.seen[candidate] = true
	}
	switch {
	case len(candidates) == 1 && (isExact || !m.hasVersionedOptions && strings.HasPrefix(name, "--")):
		m.matchValues(candidates[0], nameValue, attachedValue, hasValue)
		return
	case len(candidates) == 0 && !slices.ContainsFunc(m.openPrefixes, func(prefix string) bool { return strings.HasPrefix(replaceUnderscores(name), prefix) }):
		m.reportUnknown(nameValue)
	case len(candidates) > 1 && strings.HasPrefix(name, "--"):
		m.reportAmbiguous(nameValue, candidates)
	case !strings.HasPrefix(name, "--"):
		m.mayHideOptions = true // -abc
	}
	m.skipUnknown()
}

// findOptions returns the options that name may select.
func (m *optionMatcher) findOptions(name string) (candidates []*option, isExact bool) {
	isLong := strings.HasPrefix(name, "--")
	if !isLong && m.allowsSingleDash {
		name, isLong = "-"+name, true
	}
	if o := m.options[name]; o != nil {
		return []*option{o}, true
	}
	normalize := func(name string) string { return name }
	if m.ignoresSeparators || m.isRewritten {
		normalize = replaceUnderscores
	}
	name = normalize(name)
	for _, candidate := range m.names {
		o, candidate := m.options[candidate], normalize(candidate)
		if candidate == name {
			return []*option{o}, true
		}
		isAbbreviation := (m.allowsAbbreviations || !isLong) && strings.HasPrefix(candidate, name)
		if (isAbbreviation || !isLong && candidate == name[:2]) && !slices.Contains(candidates, o) && len(candidates) < maxListedNames {
			candidates = append(candidates, o)
		}
	}
	return candidates, false
}

// matchValues consumes and checks the values of o.
func (m *optionMatcher) matchValues(o *option, name, attachedValue symbolic.Value, hasValue bool) {
	if hasValue {
		if o.maxValues == 0 && attachedValue.Pattern() != "" {
			m.reportAbout(o, m.newMismatch(attachedValue, "%s takes no value", o.name))
		}
		m.checkValue(o, attachedValue)
		return
	}
	count := 0
	for ; count < o.maxValues && len(m.words) > 0; count++ {
		text, isNeeded := m.words[0].Pattern(), count < o.minValues
		if !o.isRemainder && isOptionWord(text) && (!m.allowsDashValues || !isNeeded) || !isNeeded && m.subcommands[text] != nil {
			break
		}
		if isOpaque(text) {
			m.skipUnknown()
			m.mayHideOptions = m.mayHideOptions || !isNeeded || text == symbolic.Placeholder
		}
		if m.mayHideOperands = m.mayHideOperands || o.isConditional; !m.isAfterUnknown {
			m.checkValue(o, m.words[0])
		}
		m.words = m.words[1:]
	}
	if count < o.minValues && !m.isAfterUnknown {
		m.reportAbout(o, m.newMismatch(name, "%s takes %s, but has %d", o.name, diag.FormatCount(o.minValues, "value"), count))
	}
}

func (m *optionMatcher) checkValue(o *option, argument symbolic.Value) {
	text, isKnown := argument.KnownText()
	if !isKnown || strings.ContainsAny(text, "{*$") { // a brace expansion, a glob or a template
		return
	}
	isChoice := func(choice string) bool {
		return choice == text || o.valueType == intType && strings.TrimLeft(text, "+0") == strings.TrimLeft(choice, "0")
	}
	switch {
	case !o.valueType.accepts(text):
		m.reportAbout(o, m.newMismatch(argument, "%s takes %s, not %q", o.name, o.valueType, text))
	case o.choices != nil && !slices.ContainsFunc(o.choices, isChoice):
		mismatch := m.newMismatch(argument, "%s does not accept %q", o.name, text)
		if m.suggestName(&mismatch, text, o.choices); !mismatch.IsNearMiss && len(o.choices) <= maxListedNames {
			mismatch.Suggestion = "use " + diag.JoinWords(o.choices, "or")
		}
		m.reportAbout(o, mismatch)
	}
}

const versionedUncertainty = "the installed release of transformers may have other options"

// reportAbout reports a mismatch with the definition of o.
func (m *optionMatcher) reportAbout(o *option, mismatch workload.ArgumentMismatch) {
	if o.pos.IsValid() {
		mismatch.Definition = diag.Note{Pos: o.pos, Text: o.name + " is defined here"}
	}
	if m.hasVersionedOptions && mismatch.Uncertainty == "" {
		mismatch.Uncertainty, mismatch.IsNearMiss = versionedUncertainty, true
	}
	m.report(mismatch)
}

func (m *optionMatcher) reportUnknown(nameValue symbolic.Value) {
	if len(m.mismatches) >= maxMismatches {
		return
	}
	name := nameValue.Pattern()
	mismatch := m.newMismatch(nameValue, "%s has no option %s", m.getProgramName(), name)
	nearest := m.suggestName(&mismatch, name, m.names)
	if m.hasVersionedOptions && mismatch.Uncertainty == "" {
		mismatch.Uncertainty = versionedUncertainty
		if related := m.findRelatedName(name); !mismatch.IsNearMiss && related != "" {
			mismatch.IsNearMiss, mismatch.Suggestion = true, cmp.Or(mismatch.Suggestion, formatSuggestion(related))
		}
	} else if mismatch.Uncertainty != "" && mismatch.IsNearMiss && m.program.isMentioned(name) {
		mismatch.IsNearMiss = false
	}
	m.seen[m.options[nearest]] = true // a misspelt option is not also missing
	m.report(mismatch)
}

// findRelatedName returns an option of the repository that has the first or the last word of name, or "". That
// suffices for a near miss where only a later release of another package could define name.
func (m *optionMatcher) findRelatedName(name string) (related string) {
	words := strings.Split(normalizeName(name), "-")
	for _, candidate := range m.names {
		switch normalized := "-" + normalizeName(candidate) + "-"; {
		case !m.options[candidate].pos.IsValid():
		case strings.Contains(normalized, "-"+normalizeName(name)+"-"):
			return candidate
		case strings.HasPrefix(normalized, "-"+words[0]+"-") || strings.HasSuffix(normalized, "-"+words[len(words)-1]+"-"):
			related = cmp.Or(related, candidate)
		}
	}
	return related
}

func (m *optionMatcher) reportAmbiguous(name symbolic.Value, candidates []*option) {
	var names []string
	for _, o := range candidates {
		if !o.isConditional {
			names = append(names, o.name)
		}
	}
	if len(names) > 1 {
		mismatch := m.newMismatch(name, "%s is an ambiguous abbreviation for %s", name, m.getProgramName())
		mismatch.Suggestion = "use " + diag.JoinWords(names, "or")
		m.reportAbout(&option{}, mismatch)
	}
}

func (m *optionMatcher) reportSubcommand(word symbolic.Value) {
	if name, isKnown := word.KnownText(); isKnown && len(m.positionals) == 0 && !m.isAfterUnknown && !isOpaque(name) {
		mismatch := m.newMismatch(word, "%s has no subcommand %q", m.getProgramName(), name)
		m.suggestName(&mismatch, name, slices.Sorted(maps.Keys(m.subcommands)))
		m.report(mismatch)
	}
}

func (m *optionMatcher) checkRequired() {
	for _, name := range m.names {
		o := m.options[name]
		// A launcher passes --local_rank.
		if o.isRequired && !m.seen[o] && !m.mayHideOptions && normalizeName(name) != "local-rank" {
			m.seen[o] = true
			m.reportAbout(o, m.newMismatch(nil, "%s requires %s", m.getProgramName(), o.name))
		}
	}
}

func (m *optionMatcher) checkOperands() {
	remaining, isPositionKnown := m.operands, !m.mayHideOperands
	for _, o := range m.positionals {
		if len(remaining) < o.minValues && !m.mayHideOperands {
			m.reportAbout(o, m.newMismatch(nil, "%s requires the argument %s", m.getProgramName(), o.name))
		}
		count := min(len(remaining), o.maxValues)
		if o.minValues != o.maxValues {
			isPositionKnown, m.mayHideOperands = false, m.mayHideOperands || count > 0
		}
		for _, word := range remaining[:count] {
			if isPositionKnown {
				m.checkValue(o, word)
			}
		}
		remaining = remaining[count:]
	}
	if len(remaining) > 0 && strings.Trim(remaining[0].Pattern(), " \\") != "" { // those are remnants of a continuation
		m.reportAbout(&option{}, m.newMismatch(remaining[0], "%s does not accept the argument %q", m.getProgramName(), remaining[0]))
	}
}
