package manifest

import (
	"iter"
	"strings"

	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
)

// shellReference is a $NAME or ${NAME} in a text.
type shellReference struct {
	name       string
	start, end int
}

func scanShellReferences(text string) iter.Seq[shellReference] {
	return func(yield func(shellReference) bool) {
		for offset := 0; offset < len(text); offset++ {
			if strings.HasPrefix(text[offset:], "$$") {
				offset++
				continue
			}
			rest, isReference := strings.CutPrefix(text[offset:], "$")
			rest, braced := strings.CutPrefix(rest, "{")
			if !isReference {
				continue
			}
			name, after := word.CutName(rest)
			ref := shellReference{name, offset, len(text) - len(after)}
			if braced {
				ref.end += strings.IndexByte(after, '}') + 1
			}
			if isVariableName(ref.name) && !yield(ref) {
				return
			}
			offset = max(offset, ref.end-1)
		}
	}
}

// convertAllReferencesToInputs converts each $NAME in source, which no shell expands, to an Input: envsubst or the
// program may expand it.
func convertAllReferencesToInputs(source symbolic.Value) symbolic.Value {
	return convertReferencesToInputs(source, func(string) bool { return true })
}

func convertReferencesToInputs(source symbolic.Value, isInput func(reference string) bool) symbolic.Value {
	if !source.Has(symbolic.Literal) || !strings.Contains(source.Pattern(), "$") {
		return source
	}
	value := make(symbolic.Value, 0, len(source))
	for _, part := range source {
		partValue, consumed := symbolic.Value{part}, 0
		if part.Kind == symbolic.Literal {
			for ref := range scanShellReferences(part.Text) {
				if !isInput(part.Text[ref.start:ref.end]) {
					continue
				}
				if ref.start > consumed {
					value = append(value, partValue.Slice(consumed, ref.start)...)
				}
				sourceText := partValue.Slice(ref.start, ref.end)
				value, consumed = append(value, kube.NewInput(sourceText.String(), sourceText.Pos())...), ref.end
			}
		}
		if consumed == 0 {
			value = append(value, part)
		} else if consumed < len(part.Text) {
			value = append(value, partValue.Slice(consumed, len(part.Text))...)
		}
	}
	return value
}

func isVariableName(text string) bool {
	name, rest := word.CutName(text)
	return name != "" && name[0] > '9' && rest == ""
}
