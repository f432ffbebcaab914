package plan

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/word"
)

func (r *Role) formatFlags(flags job.Map[job.Flag]) []word.Word {
	var words []word.Word
	for _, flag := range flags {
		ref := r.Ref.At("run", "flags", flag.Key)
		addWord := func(w word.Word) { words = append(words, w.WithOrigin(r.EncodeOrigin(FromValue, ref))) }
		isJoined, isOption := strings.HasSuffix(flag.Key, "="), strings.HasPrefix(flag.Key, "-")
		switch values := flag.Value.Values; {
		case isJoined && !isOption:
			addWord(formatHydraValue(flag.Value, r.isMultirun()).Prefixed(flag.Key))
		case isJoined && flag.Value.IsList:
			addWord(word.Join(job.ToWords(values), ",").Prefixed(flag.Key + "[").Append(word.Literal("]")))
		case len(values) == 0:
		case isJoined:
			addWord(values[0].Prefixed(flag.Key))
		case values[0].IsBool && !flag.Value.IsList:
			if !values[0].IsFalse() {
				addWord(word.Literal(flag.Key))
			}
		default:
			// A dotted key is probably a KEY VALUE pair for yacs.
			if !isOption && !strings.Contains(flag.Key, ".") {
				r.diagnostics.Add(ref.Warnf(diag.InvalidField, "the flag %s has no dashes, so the program gets two positional arguments", flag.Key).
					WithSuggestion(`write "--%s", or "%[1]s=" for Hydra`, flag.Key))
			}
			addWord(word.Literal(flag.Key))
			words = append(words, r.MarkWords(ref, values...)...)
		}
	}
	return words
}

// isMultirun reports whether Hydra is asked to sweep, so that a comma separates alternatives.
func (r *Role) isMultirun() bool {
	switches := []string{"--multirun", "-m", "hydra.mode=", "hydra.mode=MULTIRUN"}
	return slices.ContainsFunc(switches, func(name string) bool { return r.Ref.At("run", "flags", name).IsSpecified() }) ||
		slices.ContainsFunc(slices.Concat(r.Run.Command[min(2, len(r.Run.Command)):], r.Run.Args), func(arg job.Text) bool {
			text, _ := arg.Text()
			return slices.Contains(switches, text)
		})
}

// checkArgumentWords warns about an item of run.args that contains both an option and its value.
func (r *Role) checkArgumentWords() {
	for i, arg := range r.Run.Args {
		text, _ := arg.Text()
		if name, _, _ := strings.Cut(text, "="); strings.HasPrefix(name, "-") && strings.Index(name, " ") > 1 {
			r.diagnostics.Add(r.Ref.At("run", "args").Item(i).Warnf(diag.InvalidField, "each item of run.args is one word, and this one contains a space").
				WithSuggestion("make the flag and its value two items, or use run.flags"))
		}
	}
}
