package slurm

import (
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Marker starts a directive.
const Marker = "#SBATCH"

// ParseDirective reads what follows the Marker on one line. The word hetjob
// separates the parts of a heterogeneous job.
func ParseDirective(line symbolic.Value) (options []workload.Option, isSeparator bool, diagnostics diag.List) {
	words, diagnostics := splitDirective(line.Index())
	if len(diagnostics) > 0 {
		return nil, false, diagnostics
	}
	options, rest, diagnostics := Sbatch.Parse(words)
	for len(rest) > 0 && rest[0].Has(symbolic.Input, symbolic.Unknown) { // a template placeholder for options
		var more []workload.Option
		more, rest, _ = Sbatch.Parse(rest[1:])
		options = append(options, more...)
	}
	if image, ok := workload.FindLastOption(options, "container-image"); ok && strings.Contains(line.Pattern(), image.Value.Pattern()+"#") {
		diagnostics.Add(diag.InvalidDirective.Warnf(image.Value.Pos(), "the # starts a comment, so the image's name ends here").
			WithSuggestion("put the name in quotes"))
	}
	switch {
	case len(rest) == 0 || len(diagnostics) > 0:
	case strings.ContainsAny(rest[len(rest)-1].Pattern(), "}]"): // a template placeholder, such as { account }
		options = options[:max(len(options)-1, 0)]
	case rest[0].Is("hetjob", "packjob"):
		isSeparator = true
	default:
		diagnostics.Add(newOperandDiagnostic(rest[0], options))
		options = options[:max(len(options)-1, 0)] // The truncated value would cause a second error.
	}
	return options, isSeparator, diagnostics
}

func newOperandDiagnostic(word symbolic.Value, before []workload.Option) diag.Diagnostic {
	diagnostic := diag.InvalidDirective.Errorf(word.Pos(), "sbatch rejects a directive with a word that is not an option")
	text := word.Pattern()
	switch {
	case strings.HasPrefix(text, "–") || strings.HasPrefix(text, "—"):
		return addDashEdit(diagnostic.WithSuggestion("this is a typographic dash: type - or --"))
	case len(before) == 0:
		return diagnostic.WithSuggestion("start an option with --, and a comment with #")
	}
	last := before[len(before)-1]
	if last.Value == nil || last.Value.Is("", "=") || strings.HasPrefix(text, "=") {
		return diagnostic.WithSuggestion("write --%s=VALUE without spaces", last.Name)
	}
	return diagnostic.WithSuggestion("put a value that has spaces in quotes, and start a comment with #")
}

// splitDirective splits a line by sbatch's rules, which are not the shell's: a bare # starts a comment
// even inside a word, and a backslash escapes inside single quotes but never protects a space.
func splitDirective(line *symbolic.Index) (words []symbolic.Value, diagnostics diag.List) {
	var (
		word        symbolic.Value
		quote       byte
		escaped     bool
		quoteOffset int
		start       int // of the bytes that are not yet in word
	)
	skipByte := func(i int) {
		if start < i {
			word = append(word, line.Slice(start, i)...)
		}
		start = i + 1
	}
	text := strings.TrimRight(line.Text, "\r\n")
	for i := 0; i <= len(text); i++ {
		c := byte('#')
		if i < len(text) {
			c = text[i]
		}
		space := c == ' ' || c == '\t'
		switch {
		case i == len(text) && quote != 0:
			return nil, diag.List{diag.InvalidDirective.Errorf(line.Pos(quoteOffset, quoteOffset+1), "this quote is never closed").
				WithSuggestion(`close it, or write \%c`, quote)}
		case i == len(text) || quote == 0 && (space || c == '#' && !escaped):
			if skipByte(i); word != nil {
				words = append(words, word)
			}
			if !space {
				return words, nil
			}
			word, escaped = nil, false
		case escaped:
			escaped = false
		case c == '\\':
			skipByte(i)
			escaped = true
		case c == quote:
			skipByte(i)
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			skipByte(i)
			quote, quoteOffset = c, i
		}
	}
	return words, nil
}

// addDashEdit adds an edit to d, which is at a word with a typographic dash, if the word is a long option of sbatch.
func addDashEdit(d diag.Diagnostic) diag.Diagnostic {
	if !d.Pos.IsValid() {
		return d
	}
	word := d.Pos.File.Text[d.Pos.Start:]
	word = word[:min(d.Pos.Len(), len(word))]
	option := strings.TrimLeft(word, "–—-")
	name, _, _ := strings.Cut(option, "=")
	// Lookup also accepts an abbreviation, which may be a short option with its value.
	if spec, err := Sbatch.Lookup("--" + name); err != nil || spec.Name != name {
		return d
	}
	return d.WithEdit(d.Pos.WithLen(len(word)-len(option)), "--")
}
