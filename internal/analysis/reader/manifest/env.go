package manifest

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// readEnv builds the environment in order: an entry can reference only the preceding entries.
func (c *container) readEnv() {
	c.values, c.entries = map[string]symbolic.Value{}, c.node.Get("env").IndexByName()
	for _, entry := range c.node.Get("env").Items() {
		name := entry.Get("name")
		c.setVariable(workload.Variable{Name: name.String(), Value: c.readEntryValue(entry), Pos: name.Pos()})
	}
	for _, variable := range c.podSet.InjectedEnv {
		c.setVariable(variable)
	}
	for _, variable := range c.podSet.DefaultEnv {
		if c.values[variable.Name] == nil {
			c.setVariable(variable)
		}
	}
}

func (c *container) setVariable(variable workload.Variable) {
	c.env, c.values[variable.Name] = append(c.env, variable), variable.Value
}

// hasVariable reports whether env or the operator sets the variable name.
func (c *container) hasVariable(name string) bool {
	return c.entries[name] != nil || c.podSet.InjectedEnv.Get(name) != nil || c.podSet.DefaultEnv.Get(name) != nil
}

// listExternalVariables returns the variables that the command references and that envFrom or envsubst may set.
func (c *container) listExternalVariables() workload.Env {
	if c.node.Get("envFrom") == nil && !c.usesEnvsubst {
		return nil
	}
	var env workload.Env
	seen := map[string]bool{}
	for _, word := range c.listWords() {
		for ref := range scanShellReferences(word.Text) {
			// The shell evaluator resolves a variable that has a default.
			if !seen[ref.name] && !strings.Contains(word.Text[ref.start:ref.end], ":") && !strings.HasPrefix(ref.name, "PET_") {
				env = append(env, workload.Variable{Name: ref.name, Value: kube.NewInput("$"+ref.name, word.Locate(ref.start))})
			}
			seen[ref.name] = true
		}
	}
	return env
}

// isEnvsubstField reports whether n contains $NAME in a field that only envsubst can expand.
func isEnvsubstField(n *yamldoc.Node) bool {
	key := n.Key.String()
	return strings.Contains(n.Text, "$") &&
		(slices.Contains([]string{"name", "namespace", "image", "replicas", "parallelism"}, key) || strings.HasSuffix(key, "/gpu"))
}

func (c *container) readEntryValue(entry *yamldoc.Node) symbolic.Value {
	name, value, from := entry.Get("name").String(), entry.Get("value"), entry.Get("valueFrom")
	switch {
	case from.Get("fieldRef") != nil:
		return c.readFieldRef(from.Get("fieldRef", "fieldPath"))
	case from != nil:
		unknown := symbolic.Symbol(symbolic.JobWide, "$"+name, from.Pos())
		if ref := from.Get("secretKeyRef"); ref != nil && (secret.IsName(name) || secret.IsName(ref.Get("key").String())) {
			unknown[0].Kind, unknown[0].Secret = symbolic.Unknown, name
		}
		return unknown
	case value == nil:
		return symbolic.Text("", entry.Pos())
	case isPlaceholderValue(value):
		return kube.NewInput(value.Text, value.Pos())
	}
	c.checkShellSyntax(name, value)
	expanded := convertAllReferencesToInputs(c.expandReferences(value))
	if secret.IsLiteral(name, value.Text) {
		return expanded.Map(func(p *symbolic.Part) { p.Secret = name })
	}
	return expanded
}

// isPlaceholderValue reports a value such as REPLACE_ME or {nodes}.
func isPlaceholderValue(n *yamldoc.Node) bool {
	isField := strings.HasPrefix(n.Text, "{") && strings.HasSuffix(n.Text, "}") && !strings.ContainsAny(n.Text, `:"`)
	return isField || slices.ContainsFunc([]string{"REPLACE", "YOUR_", "PLACEHOLDER", "TODO"}, func(word string) bool {
		return strings.Contains(n.Text, word)
	})
}

// readFieldRef returns the downward API value of the fieldPath path.
func (c *container) readFieldRef(path *yamldoc.Node) symbolic.Value {
	newSymbol := func(kind symbolic.Kind) symbolic.Value {
		return symbolic.Symbol(kind, path.String(), path.Pos())
	}
	section, key, _ := strings.Cut(strings.TrimPrefix(path.String(), "metadata."), "[")
	key = strings.Trim(key, `]'"`)
	if value := c.podSet.Labels[key]; value != nil {
		return value.Map(func(p *symbolic.Part) { p.Pos = path.Pos() })
	}
	if explicit := c.podSet.Template.Get("metadata", section, key); explicit != nil {
		return kube.ReadScalar(explicit)
	}
	if label, ok := kube.FindConditionalLabel(key); ok {
		c.reportMissingLabel(path, label)
	}
	switch section {
	case "namespace":
		if namespace := c.Object.Get("metadata", "namespace"); namespace != nil {
			return kube.ReadScalar(namespace)
		}
		return newSymbol(symbolic.JobWide)
	case "name", "status.podIP", "status.hostIP", "spec.nodeName":
		if c.podSet.Group.Nodes.Is("1") { // A single pod may be the first host.
			return newSymbol(symbolic.Unknown)
		}
		return newSymbol(symbolic.CurrentHost)
	case "uid":
		return newSymbol(symbolic.PerTask)
	}
	return newSymbol(symbolic.Unknown)
}

// maxExpandedBytes limits the bytes that $(NAME) adds to a job, since each entry can double the previous one. partSize
// approximates the memory of one symbolic.Part.
const maxExpandedBytes, partSize = 1 << 20, 200

// expandReferences expands n, a command, an argument or an env value, as the kubelet does: $(NAME) becomes the value of
// a defined variable, and $$ becomes $.
func (c *container) expandReferences(n *yamldoc.Node) symbolic.Value {
	// Katib's ${trialParameters.rate} is a placeholder even in a script.
	source := symbolic.LocateText(n.Text, n.Locate).WithPlaceholders()
	if strings.Contains(n.Text, "${trial") {
		source = convertReferencesToInputs(source, func(ref string) bool { return strings.HasPrefix(ref, "${trial") && strings.Contains(ref, ".") })
	}
	text := source.Pattern()
	var value symbolic.Value
	consumed := 0
	for offset := 0; offset+1 < len(text); offset++ {
		if text[offset] != '$' {
			continue
		}
		end, replacement := offset+2, symbolic.Value(nil)
		if text[offset+1] == '$' {
			replacement = source.Slice(offset, offset+1).Map(func(p *symbolic.Part) { p.Pos = p.Pos.WithLen(2) })
		} else if name, _, closed := strings.Cut(text[offset+1:min(len(text), offset+256)], ")"); closed && strings.HasPrefix(name, "(") {
			end += len(name)
			replacement = c.resolveReference(n, name[1:], source.Slice(offset, end))
		}
		if replacement == nil {
			continue
		}
		if c.expandedBytes += len(replacement.Pattern()) + partSize*(len(replacement)-1); c.expandedBytes > maxExpandedBytes {
			return symbolic.Symbol(symbolic.Unknown, "a value above the size limit", n.Pos())
		}
		if offset > consumed {
			value = append(value, source.Slice(consumed, offset)...)
		}
		value, consumed, offset = append(value, replacement...), end, end-1
	}
	if consumed == 0 {
		return source
	}
	if consumed < len(text) {
		value = append(value, source.Slice(consumed, len(text))...)
	}
	return value
}

// resolveReference returns the value of $(name), or nil if the text is not a variable reference.
func (c *container) resolveReference(node *yamldoc.Node, name string, sourceText symbolic.Value) symbolic.Value {
	if value := c.values[name]; value != nil {
		return value.Map(func(p *symbolic.Part) {
			if p.Variable == "" {
				p.Variable = name
			}
		})
	}
	// Other names are shell command substitutions.
	if len(name) < 2 || !isVariableName(name) || strings.ToUpper(name) != name {
		return nil
	}
	unknown := symbolic.Symbol(symbolic.Unknown, sourceText.String(), sourceText.Pos())
	switch isEntry := node.Key.String() == "value"; {
	case c.node.Get("envFrom") != nil || c.node.IsIncomplete() || c.podSet.Group.Pod.Incomplete:
	case isEntry:
		c.checkForwardReference(node, name, sourceText.Pos())
	case isLaunchVariable(name):
		// Only a warning, since an admission webhook or kustomize may set the variable.
		c.Diagnostics.Add(diag.UnsetVariable.Warnf(sourceText.Pos(), "the container has no variable %s, so Kubernetes does not expand $(%s)", name, name).
			WithSuggestion("add it to env"))
	}
	return unknown
}

// checkForwardReference reports an entry that refers to a variable that comes after it.
func (c *container) checkForwardReference(value *yamldoc.Node, name string, pos source.Span) {
	entryName, definition := c.getCurrentEntryName(), c.entries[name]
	if entryName == name || !c.hasVariable(name) {
		return
	}
	d := diag.UnsetVariable.Warnf(pos, "%s is not set yet, so %s is the text %q", name, entryName, value.Text)
	if isLaunchVariable(entryName) && c.readsVariable(entryName) {
		d.Severity = diag.Error
	}
	if definition != nil {
		d = d.WithNote(definition.Pos(), "an env entry can reference only earlier entries, and this one is later").WithSuggestion("swap the two entries")
	} else {
		d = d.WithNote(source.Span{}, "Kubernetes adds %s after the entries of env", name).
			WithSuggestion("use it in the command, or read it with a fieldRef")
	}
	c.Diagnostics.Add(d)
}

// checkShellSyntax reports a count or a rank that is $NAME, which Kubernetes does not expand.
func (c *container) checkShellSyntax(entryName string, value *yamldoc.Node) {
	name := strings.Trim(value.Text, "${}")
	if name == value.Text || name == entryName || c.usesEnvsubst || !isLaunchVariable(name) || !c.hasVariable(name) {
		return
	}
	// If $(NAME) substitutes the value into a script, the shell expands it.
	if !c.commandContains("$(" + entryName + ")") {
		c.Diagnostics.Add(diag.BrokenScript.Warnf(value.Pos(), "no shell reads an env value, so %s is the text %s", entryName, value.Text).
			WithSuggestion("use $%s in the script itself", name))
	}
}

// reportMissingLabel reports the fieldRef path, whose label the operator does not set for this job.
func (c *container) reportMissingLabel(path *yamldoc.Node, label kube.ConditionalLabel) {
	entryName := c.getCurrentEntryName()
	if !c.readsVariable(entryName) && !isLaunchVariable(entryName) || c.Spec.IsIncomplete() || c.podSet.Template == nil {
		return
	}
	d := diag.UnsetVariable.Warnf(path.Pos(), "the pod has no %s, so %s is empty", label.Key, entryName)
	if c.readsVariable(entryName) {
		d.Severity = diag.Error
	}
	if label.Note != "" {
		d = d.WithNote(source.Span{}, "%s", label.Note)
	}
	c.Diagnostics.Add(d.WithSuggestion("%s", label.Suggestion))
}

// getCurrentEntryName returns the name of the entry that readEnv is reading.
func (c *container) getCurrentEntryName() string {
	return c.node.Get("env").Items()[len(c.env)].Get("name").String()
}

// readsVariable reports whether the command is known to read the variable name.
func (c *container) readsVariable(name string) bool {
	return strings.HasPrefix(name, "PET_") || c.commandContains("$"+name) || c.commandContains("${"+name) || c.commandContains("$("+name)
}

func (c *container) commandContains(text string) bool {
	return slices.ContainsFunc(c.listWords(), func(word *yamldoc.Node) bool { return strings.Contains(word.Text, text) })
}

// isLaunchVariable reports whether a name suggests a count, a rank or an address.
func isLaunchVariable(name string) bool {
	return slices.ContainsFunc([]string{"RANK", "NODE", "WORLD", "PROC", "GPU", "MASTER", "RDZV", "INDEX", "COORDINATOR"},
		func(word string) bool { return strings.Contains(name, word) })
}
