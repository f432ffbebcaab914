package secret

import (
	"slices"
	"strings"
)

// nameKind classifies a name by how strongly it implies a credential, which determines the entropy required of its
// value.
type nameKind int

const (
	nonSecret      nameKind = iota
	wandbSetting            // --use_wandb: only a value in the format of a W&B key counts
	loginOperand            // an argument of a login command: a token, unless it is a host or a path
	urlSignature            // a percent-encoded token
	possibleSecret          // DATA_KEY, TOKEN_FOR_EVAL: only a long random value counts
	token                   // machine-generated, so its value is random
	password                // user-chosen, so its value may be a word
)

// IsName reports whether name, a variable, field or flag, denotes a credential: HF_TOKEN and --wandb-api-key do;
// EOS_TOKEN and TOKEN_FILE do not.
func IsName(name string) bool { return classifyName(name) >= token }

var (
	passwordWords = []string{"password", "passwd", "passphrase", "pgpassword", "sshpass"}
	tokenWords    = []string{
		"token", "secret", "apikey", "apitoken", "authtoken", "accesstoken", "accesskey", "secretkey", "hftoken",
	}
	possibleSecretWords = []string{"key", "auth", "authorization", "credential", "credentials", "creds", "pat", "api"}

	// keyQualifiers are the words after which "key" denotes a credential.
	keyQualifiers = []string{
		"api", "access", "secret", "private", "auth", "license", "account", "app", "subscription", "encryption",
		"signing", "client", "wandb", "hf", "openai", "anthropic", "comet", "neptune", "ngc", "aws", "kaggle",
	}
	// modelWords are the words after which "token" denotes model input, and "pass" a training step.
	modelWords = []string{
		"eos", "bos", "eod", "eot", "pad", "unk", "mask", "sep", "cls", "special", "start", "end", "stop", "first",
		"last", "next", "new", "per", "max", "min", "num", "n", "image", "video", "audio", "class", "placeholder",
		"initializer", "prompt", "forward", "backward", "single", "multi", "second", "one", "two",
	}
	// metadataWords indicate metadata about a credential, or a key that is not secret.
	metadataWords = []string{
		"name", "names", "ref", "file", "path", "dir", "id", "url", "endpoint", "hash", "sha", "md", "digest",
		"checksum", "fingerprint", "commit", "revision", "version", "public", "pub", "gpg", "cache", "host", "kms",
		"existing", "pull", "run", "experiment", "idempotency",
	}
)

func classifyName(name string) nameKind {
	if !mayBeSecretName(name) {
		return nonSecret
	}
	words := splitName(name)
	if len(words) == 0 {
		return nonSecret
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	switch {
	case slices.Contains(passwordWords, last):
		return password
	case slices.Contains(modelWords, before):
		return nonSecret
	case (last == "pass" || last == "pwd") && before != "":
		return password
	case last == "secret" && slices.Contains(metadataWords, before): // imagePullSecret, existingSecret
		return nonSecret
	case slices.Contains(tokenWords, last), last == "key" && slices.Contains(keyQualifiers, before):
		return token
	case containsAny(words, metadataWords):
		return nonSecret
	case containsAny(words, possibleSecretWords), containsAny(words, tokenWords), containsAny(words, passwordWords):
		return possibleSecret
	case slices.Contains(words, "wandb") && !containsAny(words, []string{"group", "tag", "tags", "notes", "project", "resume"}):
		return wandbSetting
	}
	return nonSecret
}

// mayBeSecretName is a prefilter that excludes most names without allocating.
func mayBeSecretName(name string) bool {
	const lower = 0x20
	for i := 0; i+3 <= len(name); i++ {
		switch string([]byte{name[i] | lower, name[i+1] | lower, name[i+2] | lower}) {
		case "key", "tok", "sec", "pas", "pwd", "aut", "cre", "pat", "api", "ndb":
			return true
		}
	}
	return false
}

// splitName returns the words of a name in any casing style, in lower case and
// without numbers: "hfToken2" gives hf, token.
func splitName(name string) []string {
	var spaced strings.Builder
	for i := range len(name) {
		c := name[i]
		if i > 0 && isUpper(c) && isLower(name[i-1]) {
			spaced.WriteByte(' ')
		}
		if !isLetter(c) {
			c = ' '
		}
		spaced.WriteByte(c)
	}
	return strings.Fields(strings.ToLower(spaced.String()))
}

func containsAny(words, expected []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(expected, word) })
}
