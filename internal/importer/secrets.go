package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/driver/suppress"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Each credential is replaced with a token before parsing, so that no later stage can copy it. A token consists of
// tokenStart, an index and tokenEnd.
const tokenStart, tokenEnd = "trainc.withheld.", ".x"

// credential is a literal secret in the input.
type credential struct {
	token      string
	linePrefix string // the text before it on its line
	pos        source.Span
}

// redactCredentials returns the file of findings with a token for each credential. Line numbers do not change.
func redactCredentials(findings secret.Findings) (*source.File, []credential) {
	file, text := findings.File, findings.File.Text
	// A shorter value may also occur as a non-secret word elsewhere in text.
	const minUniqueLength = 12
	var (
		credentials  []credential
		out          strings.Builder
		replacements []string
		tokens       = map[string]string{}
		cursor       int
	)
	for _, span := range findings.ListRanges() {
		value := text[span.Start:span.End]
		if tokens[value] == "" {
			tokens[value] = fmt.Sprint(tokenStart, len(credentials), tokenEnd)
			before := text[strings.LastIndexByte(text[:span.Start], '\n')+1 : span.Start]
			pos := file.NewSpan(span.Start, span.Start)
			credentials = append(credentials, credential{tokens[value], before, pos})
		}
		if len(value) >= minUniqueLength {
			replacements = append(replacements, value, tokens[value])
		}
		out.WriteString(text[cursor:span.Start] + tokens[value] + strings.Repeat("\n", strings.Count(value, "\n")))
		cursor = span.End
	}
	return file.WithText(strings.NewReplacer(replacements...).Replace(out.String() + text[cursor:])), credentials
}

// findCredentials returns the findings of file, and a warning for each credential in the files that it includes.
func findCredentials(file *source.File) (secret.Findings, diag.List) {
	findings := secret.FindReachable(driver.New(driver.Options{Mode: driver.Import}).Attach(file))
	warnings := suppress.Apply(secret.ListDiagnostics(findings[1:]), new(source.File))
	for i := range warnings {
		warnings[i].Severity = diag.Warning
	}
	findings[0].File = file // the evaluator must not read the included files
	return findings[0], warnings
}

// assignCredentialVariables assigns each credential the name of the variable through which the job receives it.
func (c *converter) assignCredentialVariables() {
	var variables workload.Env
	if c.step != nil {
		variables = slices.Clone(c.step.Env)
	}
	if c.group.Pod != nil {
		_, container := c.group.Pod.GetMainContainer()
		variables = append(variables, container.Env...)
	}
	for _, command := range c.workload.Commands {
		variables = append(variables, command.Assigns...)
	}
	for _, credential := range c.credentials {
		base := deriveSecretName(credential.linePrefix)
		if i := slices.IndexFunc(variables, func(v workload.Variable) bool { return strings.TrimSpace(v.Value.String()) == credential.token }); i >= 0 {
			base = variables[i].Name
		}
		name := base
		for n := 2; c.isCredential(name); n++ {
			name = fmt.Sprint(base, "_", n)
		}
		c.substitutions = append(c.substitutions, job.Entry[string]{Key: credential.token, Value: name})
	}
}

func (c *converter) isCredential(variable string) bool {
	return slices.ContainsFunc(c.substitutions, func(e job.Entry[string]) bool { return e.Value == variable && strings.HasPrefix(e.Key, tokenStart) })
}

// deriveSecretName derives a credential's variable name from the command or flag in linePrefix.
func deriveSecretName(linePrefix string) string {
	words := strings.Fields(strings.TrimRight(linePrefix, `="' `))
	switch {
	case slices.Contains(words, "wandb"):
		return "WANDB_API_KEY"
	case slices.Contains(words, "huggingface-cli") || slices.Contains(words, "hf"):
		return "HF_TOKEN"
	case len(words) > 0 && secret.IsName(words[len(words)-1]):
		return strings.ToUpper(strings.ReplaceAll(job.SanitizeName(words[len(words)-1]), "-", "_"))
	}
	return "SECRET_TOKEN"
}

// addSecret declares variable under secrets.
func (c *converter) addSecret(variable string) {
	source := newStruct()
	if c.group.Pod != nil {
		source = withField(source, newString(job.SanitizeName(variable)), "name")
	}
	c.setField(cmp.Or(c.job.Get("secrets", variable), source), "secrets", variable)
}

// formatSecretSuggestion returns the instruction for providing the secret variable to the job.
func (c *converter) formatSecretSuggestion(variable string) string {
	if c.group.Pod != nil {
		return fmt.Sprintf("kubectl create secret generic %s --from-file=%s=FILE", job.SanitizeName(variable), variable)
	}
	return "export " + variable + " before you submit the job"
}

// setVariable sets v to value in the map at the path section, or declares it under secrets if it is a credential.
func (c *converter) setVariable(v workload.Variable, value word.Word, section ...string) {
	c.setField(c.convertVariable(v, value), slices.Concat(section, []string{v.Name})...)
}

// convertVariable returns the field for v with value. If v is a credential, it declares v under secrets and returns nil.
func (c *converter) convertVariable(v workload.Variable, value word.Word) *job.Field {
	text, literal := value.Text()
	isItself := len(value) == 1 && value[0].Variable == v.Name && !value[0].HasDefault
	switch {
	case isItself && secret.IsName(v.Name) || c.isCredential(v.Name):
		c.addSecret(v.Name)
	case literal && secret.IsName(v.Name) && strings.Contains(text, referenceStart):
		c.addSecret(v.Name)
		c.warnings.Add(diag.UnsetVariable.Warnf(v.Pos, "%s is a placeholder for a credential, so it is now under secrets", v.Name).
			WithSuggestion("%s", c.formatSecretSuggestion(v.Name)))
	default:
		return c.substituteSize(v.Name, convertWord(value)).WithName(v.Name)
	}
	return nil
}

// declareCredentials declares the credentials that the job uses, and adds a warning to rotate each credential.
func (c *converter) declareCredentials() {
	for _, credential := range c.credentials {
		variable, _ := c.substitutions.Get(credential.token)
		d := diag.PlaintextSecret.Warnf(credential.pos, "this credential is omitted from the job, but the original file still contains it").WithSuggestion("rotate it")
		if c.containsText(credential.token) {
			c.reject(credential.pos, "this credential is in a field that cannot reference a secret", "rotate it, and pass the new one in a variable")
		} else if c.job.Get("secrets", variable) != nil || c.expandsVariable(variable) {
			c.addSecret(variable)
			d.Message = "this credential is now the secret " + variable + ", but the original file still contains it"
			d.Suggestion = "rotate it, then " + c.formatSecretSuggestion(variable)
		}
		c.warnings.Add(d)
	}
}
