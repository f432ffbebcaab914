package job

import (
	"bytes"
	"encoding/json"
	"slices"

	"trainc.dev/trainc/internal/word"
)

// Map is a mapping that keeps the order in which the user wrote it.
type Map[V any] []Entry[V]

// Entry is one key of a Map with its value.
type Entry[V any] struct {
	Key   string
	Value V
}

// Get returns the value of a key.
func (m Map[V]) Get(key string) (value V, ok bool) {
	if i := slices.IndexFunc(m, func(e Entry[V]) bool { return e.Key == key }); i >= 0 {
		return m[i].Value, true
	}
	return value, false
}

// UnmarshalJSON reads an object.
func (m *Map[V]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		entry := Entry[V]{Key: key.(string)}
		if err := decoder.Decode(&entry.Value); err != nil {
			return err
		}
		*m = append(*m, entry)
	}
	return nil
}

// OneOrMore is a list that the user may write as a single value.
type OneOrMore[T any] []T

// UnmarshalJSON reads a list, one value, or null for none.
func (l *OneOrMore[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}

// Lazy is a list of a large Kubernetes type. Its MarshalJSON method defers encoding/json's reflection on that type,
// which takes a millisecond, until a job has such a value.
type Lazy[T any] []T

// MarshalJSON writes the list.
func (l Lazy[T]) MarshalJSON() ([]byte, error) { return json.Marshal([]T(l)) }

// Scalar is a string, number or boolean, as text.
type Scalar string

// UnmarshalJSON reads any of the three.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// RunTimeVariables are those that trainc sets on each node.
var RunTimeVariables = []string{
	"NNODES", "NODE_RANK", "GPUS_PER_NODE", "MASTER_ADDR", "MASTER_PORT", "JOB_NAME", "JOB_ID", "RESTART_COUNT",
}

// Text is a scalar, or text with variables.
type Text struct {
	word.Word
	IsBool bool // the user wrote true or false, which enables or disables a flag
}

// IsFalse reports whether the user wrote false.
func (t Text) IsFalse() bool { return t.IsBool && t.Word[0].Text == "false" }

// UnmarshalJSON reads a scalar or {expand: "..."}.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		var text struct{ Expand string }
		err := json.Unmarshal(data, &text)
		t.Word = word.Parse(text.Expand)
		for i, piece := range t.Word {
			t.Word[i].AlwaysSet = slices.Contains(RunTimeVariables, piece.Variable)
		}
		return err
	}
	var scalar Scalar
	err := scalar.UnmarshalJSON(data)
	*t = Text{word.Literal(string(scalar)), data[0] == 't' || data[0] == 'f'}
	return err
}

// ToWords returns the texts as words.
func ToWords(texts []Text) []word.Word {
	words := make([]word.Word, len(texts))
	for i, text := range texts {
		words[i] = text.Word
	}
	return words
}

// Flag is the value of one of run.flags. It has no Values if it is null.
type Flag struct {
	Values OneOrMore[Text]
	IsList bool
}

// UnmarshalJSON reads a text, a list of texts, or null.
func (f *Flag) UnmarshalJSON(data []byte) error {
	f.IsList = data[0] == '['
	return f.Values.UnmarshalJSON(data)
}

// Scratch is an empty directory. A zero Limit means as large as the disk allows.
type Scratch struct{ Limit Size }

// UnmarshalJSON reads true or a size.
func (s *Scratch) UnmarshalJSON(data []byte) error {
	if data[0] == 't' {
		return nil
	}
	return s.Limit.UnmarshalJSON(data)
}

// File is the content of one of a job's files: text, or data in one format.
type File struct {
	Text       string
	JSON, YAML json.RawMessage
}

// UnmarshalJSON reads a string, {json} or {yaml}.
func (f *File) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &f.Text)
	}
	type fields File
	return json.Unmarshal(data, (*fields)(f))
}
