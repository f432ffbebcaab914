package plan

import (
	"encoding/hex"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/word"
)

// OriginKind specifies how a range of the output relates to a field of the job.
type OriginKind byte

// The origin kinds. The zero value is generated text that belongs to no field.
const (
	// FromValue is the field's value, in any quoting.
	FromValue OriginKind = 'v'
	// FromShell is the field's shell text: setup or run.shell.
	FromShell OriginKind = 's'
	// FromLaunch is generated code that launches the program that the field specifies.
	FromLaunch OriginKind = 'l'
)

// Trace resolves the job again with tracing on. A target renders the result
// to the same text as p, with markers around the ranges that have an origin.
func (p *Plan) Trace() *Plan {
	traced := &Plan{Source: p.Source, Job: p.Job, Scheduler: p.Scheduler, isTraced: true}
	traced.resolvePlan()
	return traced
}

// EncodeOrigin returns an origin for word.MarkText, or "" unless tracing is on.
// It is hexadecimal, so no escaping changes it.
func (p *Plan) EncodeOrigin(kind OriginKind, ref job.FieldRef) string {
	if !p.isTraced {
		return ""
	}
	return string(kind) + hex.EncodeToString([]byte(strings.Join(ref.Path, "\x00")))
}

// DecodeOrigin is the inverse of EncodeOrigin. origin must not be empty.
func (p *Plan) DecodeOrigin(origin string) (OriginKind, job.FieldRef) {
	path, _ := hex.DecodeString(origin[1:]) // EncodeOrigin wrote it
	return OriginKind(origin[0]), p.At(strings.Split(string(path), "\x00")...)
}

// MarkValue marks text as the value of ref, if tracing is on.
func (p *Plan) MarkValue(ref job.FieldRef, text string) string {
	return word.MarkText(p.EncodeOrigin(FromValue, ref), text)
}

// MarkLaunch marks generated code as a part of the launch, if tracing is on.
func (r *Role) MarkLaunch(code string) string {
	return word.MarkText(r.EncodeOrigin(FromLaunch, r.programRef), code)
}

// MarkShell returns the shell texts of ref, which is a string or a list, marked if tracing is on.
func (p *Plan) MarkShell(ref job.FieldRef, texts ...string) []string {
	if !p.isTraced {
		return texts
	}
	marked := make([]string, len(texts))
	for i, text := range texts {
		marked[i] = word.MarkText(p.EncodeOrigin(FromShell, getElementRef(ref, i)), strings.TrimRight(text, "\n"))
	}
	return marked
}

// MarkWords returns the texts of ref, which is a scalar or a list, as words that are marked if tracing is on.
func (p *Plan) MarkWords(ref job.FieldRef, texts ...job.Text) []word.Word {
	words := job.ToWords(texts)
	if p.isTraced {
		for i, w := range words {
			words[i] = w.WithOrigin(p.EncodeOrigin(FromValue, getElementRef(ref, i)))
		}
	}
	return words
}

// getElementRef returns the element of a list at index, or ref itself if it is not a list.
func getElementRef(ref job.FieldRef, index int) job.FieldRef {
	if field := ref.Field(); field != nil && field.Kind == job.List {
		return ref.Item(index)
	}
	return ref
}
