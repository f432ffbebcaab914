package secret

import (
	"iter"
	"slices"
	"strings"
)

// scanArguments yields each argument of the command whose name ends at offset, with the text of the previous argument.
// The command may be shell code, a list of strings or a Python call.
func scanArguments(text string, offset int) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if rest := text[offset:]; strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, `",`) || strings.HasPrefix(rest, `',`) {
			offset++
		} else if skipCharacters(text, offset, ", ") == offset {
			return
		}
		previous := ""
		for range maxItemCount {
			offset = skipCharacters(text, offset, " \t,")
			if strings.HasPrefix(text[offset:], "\\\n") {
				offset = skipCharacters(text, offset, "\\\n \t")
			}
			if strings.HasPrefix(text[offset:], "key=") {
				offset += len("key=")
			}
			argument := scanValue(text, offset, plainText)
			if argument.End == argument.Start || !yield(previous, argument) {
				return
			}
			previous, offset = text[argument.Start:argument.End], argument.skip(text)
		}
	}
}

// findLoginArguments returns the credential arguments of a login command: `wandb login KEY`, `docker login -p PASSWORD`,
// `echo KEY | docker login --password-stdin`.
func findLoginArguments(text string, word Range) []candidate {
	const description = "the credential of a login command"
	var candidates []candidate
	if head := getLinePrefix(text, word.Start); strings.Contains(head, "|") {
		if i := strings.Index(head, "echo "); i >= 0 {
			start := skipCharacters(text, word.Start-len(head)+i+len("echo"), " ")
			if strings.HasPrefix(text[start:], "-n ") {
				start += len("-n ")
			}
			v := scanValue(text, start, bareWord)
			v.syntax = bareWord
			candidates = append(candidates, candidate{v, password, description})
		}
	}
	for previous, argument := range scanArguments(text, word.End) {
		switch {
		case previous == "-p" || previous == "<<<":
			candidates = append(candidates, candidate{argument, password, description})
		case !slices.Contains(identityFlags, previous):
			candidates = append(candidates, candidate{argument, loginOperand, description})
		}
	}
	return candidates
}

// identityFlags take an identifier that has the entropy of a credential.
var identityFlags = []string{"-u", "--username", "--tenant", "-t", "--client-id", "--subscription"}

// passwordOption describes the options of a command whose names do not show that they take a password.
type passwordOption struct {
	names     []string
	separator byte // between the user and the password, or 0 if the value is only the password
}

func getPasswordOption(command string) passwordOption {
	switch command {
	case "curl":
		return passwordOption{[]string{"-u", "--user", "-U", "--proxy-user"}, ':'}
	case "skopeo":
		return passwordOption{[]string{"--creds", "--src-creds", "--dest-creds"}, ':'}
	case "smbclient":
		return passwordOption{[]string{"-U", "--user"}, '%'}
	case "redis-cli":
		return passwordOption{names: []string{"-a"}}
	}
	return passwordOption{names: []string{"-p"}}
}

// findPasswordOptions returns the passwords in the options of the command at word, as in `curl -u USER:PASSWORD`.
func findPasswordOptions(text string, word Range) []candidate {
	command := text[word.Start:word.End]
	option := getPasswordOption(command)
	var candidates []candidate
	for previous, argument := range scanArguments(text, word.End) {
		for _, name := range option.names {
			v, isShort := argument, len(name) == 2
			rest, hasName := strings.CutPrefix(text[v.Start:v.End], name)
			switch {
			case previous == name || isShort && isOptionCluster(previous) && previous[len(previous)-1] == name[1]:
			case hasName && rest != "" && (isShort || rest[0] == '='):
				v.Start = v.End - len(strings.TrimPrefix(rest, "="))
			default:
				continue
			}
			if option.separator != 0 {
				i := findSeparator(text[v.Start:v.End], option.separator)
				if i < 0 {
					continue
				}
				v.Start += i + 1
			}
			if v.Start == v.End && v.syntax != quotedText { // -u bob:"PASSWORD"
				v = scanValue(text, v.Start, plainText)
			}
			candidates = append(candidates, candidate{v, password, "the password for " + command})
		}
	}
	return candidates
}

// isOptionCluster reports whether word is several short options, such as -sSu.
func isOptionCluster(word string) bool {
	return len(word) > 2 && len(word) < 8 && word[0] == '-' && isLetter(word[1])
}
