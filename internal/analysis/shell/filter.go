package shell

import (
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
)

// evalFilter returns the output of a utility that scripts use to compute counts or select hosts. ok is false for other
// programs.
func (s *shell) evalFilter(name string, args []value, stdin value) (output value, ok bool) {
	switch name {
	case "echo":
		return s.evalEcho(args), true
	case "printf":
		if len(args) > 2 && args[0].Is("-v") {
			s.setVariable(args[1].String(), s.evalPrintf(args[2:]), args[1].Pos())
			return nil, true
		}
		return s.evalPrintf(args), true
	case "expr":
		return s.evalArithmeticText(s.joinWords(args, " ")), true
	case "bc":
		if len(args) == 0 && stdin != nil {
			return s.evalArithmeticText(stdin), true
		}
	case "cat":
		if len(args) == 1 {
			stdin = s.files[args[0].String()]
		}
		return stdin, stdin != nil && len(args) < 2
	case "tee":
		if len(args) == 1 && stdin != nil {
			s.files[args[0].String()] = stdin
		}
		return stdin, stdin != nil
	case "seq":
		return evalSeq(args)
	case "head", "tail", "sed", "awk", "cut", "tr", "wc", "grep", "sort", "uniq", "xargs":
		if stdin != nil {
			return s.evalTextFilter(name, args, stdin), true
		}
	}
	return nil, false
}

func (s *shell) evalEcho(args []value) value {
	end := newLiteral("\n")
	for ; len(args) > 0 && args[0].Is("-n", "-e", "-ne", "-en"); args = args[1:] {
		if !args[0].Is("-e") {
			end = nil
		}
	}
	return s.concatValues(s.joinWords(args, " "), end)
}

// quoteWords evaluates printf '%q ', with a quoting that is equivalent to bash's.
func (s *shell) quoteWords(words []value) value {
	var pieces []value
	for _, w := range words {
		pieces = append(pieces, newLiteral("'"), w.Map(func(p *symbolic.Part) {
			if p.Kind == symbolic.Literal {
				p.Text = strings.ReplaceAll(p.Text, "'", `'\''`)
			}
		}), newLiteral("' "))
	}
	return s.concatValues(pieces...)
}

// evalPrintf supports %s, %d and the format '%q '. Any other directive produces unknown text.
func (s *shell) evalPrintf(args []value) value {
	if len(args) == 0 {
		return newEmpty()
	}
	format, known := args[0].KnownText()
	if format == "%q " {
		return s.quoteWords(args[1:])
	}
	if !known || !s.ConsumeBudget(len(format)>>2) {
		return newUnknown(args[0])
	}
	var pieces []value
	rest := args[1:]
	for {
		text, directive, more := strings.Cut(format, "%")
		pieces = append(pieces, symbolic.Text(decodeEscapes(text), args[0].Pos()))
		verb := strings.IndexFunc(directive, func(r rune) bool { return !strings.ContainsRune("0123456789.-+ #", r) })
		if !more || verb < 0 {
			break
		}
		directive, format = directive[:verb+1], directive[verb+1:]
		switch {
		case directive == "%":
			pieces = append(pieces, newLiteral("%"))
		case len(rest) == 0:
		case directive == "s" || directive == "d" && rest[0].PositiveInt() > 0:
			pieces, rest = append(pieces, rest[0]), rest[1:]
		default:
			pieces, rest = append(pieces, newUnknown(rest[0])), rest[1:]
		}
	}
	if len(rest) > 0 { // the format would be used again
		return newUnknown(args[0])
	}
	return s.concatValues(pieces...)
}

func evalSeq(args []value) (output value, ok bool) {
	if len(args) == 1 {
		args = []value{newLiteral("1"), args[0]}
	}
	if len(args) != 2 {
		return nil, false
	}
	from, fromOK := args[0].Int()
	to, toOK := args[1].Int()
	if !fromOK || !toOK || to < from || to-from >= maxUnrolledIterations {
		return nil, false
	}
	var lines strings.Builder
	for n := from; n <= to; n++ {
		lines.WriteString(strconv.Itoa(n) + "\n")
	}
	return newLiteral(lines.String()).DerivedFrom(args...), true
}

// evalTextFilter evaluates the common commands that select or count the lines or fields of stdin.
func (s *shell) evalTextFilter(name string, args []value, stdin value) value {
	options := strings.ReplaceAll(s.joinWords(args, "").Pattern(), " ", "")
	matchesFilter := func(filters ...string) bool { return slices.Contains(filters, name+" "+options) }
	selectsFirstLine := matchesFilter("head -n1", "head -1", "head --lines=1", "sed -n1p", "sed 1q", "sed q", "awk NR==1", "awk NR==1{print$1}", "awk NR==1{print}")
	line := trimValue(stdin, "\n")
	text, known := stdin.KnownText()
	s.ConsumeBudget(len(text) >> 8)
	newSymbol := func(kind symbolic.Kind) value { return symbolic.Symbol(kind, line.String(), line.Pos()) }
	switch isSinglePart := len(line) == 1; {
	case isSinglePart && line.Has(symbolic.HostList) && selectsFirstLine:
		return newSymbol(symbolic.FirstHost)
	case isSinglePart && line.Has(symbolic.HostList) && matchesFilter("tail -n1", "tail -1"):
		return newSymbol(symbolic.OtherHost)
	case isSinglePart && line.Has(symbolic.HostList) && matchesFilter("wc -l", "wc -w"):
		return s.getNodeCount()
	case isSinglePart && line.Has(symbolic.FirstHost, symbolic.OtherHost, symbolic.CurrentHost, symbolic.HostRange) &&
		(selectsFirstLine || matchesFilter("awk {print$1}", "cut -d-f1")):
		return line // the same host, by its address
	case !known || stdin.Has(symbolic.Unset):
	case selectsFirstLine:
		first, _, _ := stdin.Cut("\n")
		return first
	case matchesFilter("wc -l"):
		return symbolic.Derive(strings.Count(text, "\n"), stdin)
	case matchesFilter("wc -w"):
		return symbolic.Derive(len(strings.Fields(text)), stdin)
	case matchesFilter("awk -F,{printNF}"):
		return symbolic.Derive(strings.Count(text, ",")+1, stdin)
	case matchesFilter("tr ,\\n", "tr ,"):
		return symbolic.Text(strings.ReplaceAll(text, ",", decodeEscapes(args[len(args)-1].String())), stdin.Pos()).DerivedFrom(stdin)
	case name == "cut" && len(options) == len("-d(-f1") && strings.HasPrefix(options, "-d") && strings.HasSuffix(options, "-f1"):
		field, _, _ := line.Cut(options[2:3])
		return field
	}
	return symbolic.Symbol(getDerivedKind(stdin), "...", stdin.Pos())
}
