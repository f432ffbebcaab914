package load

import (
	"cmp"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
)

// findSecrets reports credentials among the job's values. A scan of the file's text
// misses those that come from a tag, an import or an expression.
func (s *resolver) findSecrets() diag.List {
	var diagnostics diag.List
	s.walkScalars(func(path job.Path, field *job.Field, name string) {
		if field.Kind == job.String && containsSecret(path, name, field.Text) {
			ref := s.newSource(cmp.Or(s.tree, s.jobTree)).At(path...).At(field.Name)
			diagnostics.Add(ref.Errorf(diag.PlaintextSecret, "%s contains a credential in plain text", ref).
				WithSuggestion("revoke it, and name its variable under secrets, as in secrets: HF_TOKEN: name: \"huggingface\""))
		}
	})
	return diagnostics
}

// markSensitive marks the diagnostics whose line has a value in the position of a credential, whatever its format.
func (s *resolver) markSensitive(diagnostics diag.List) diag.List {
	type lineKey struct {
		fileName string
		number   int
	}
	isSensitive := map[lineKey]bool{}
	s.walkScalars(func(_ job.Path, field *job.Field, name string) {
		if secret.IsName(name) {
			pos := field.Pos()
			isSensitive[lineKey{pos.FileName(), pos.Line()}] = true
		}
	})
	for i, d := range diagnostics {
		// After a conflict there is no tree, so only the text shows the field.
		isValueField := s.jobTree == nil && d.Pos.IsValid() && strings.Contains(d.Pos.File.GetLine(d.Pos.Line()), "value:")
		diagnostics[i].IsSensitive = isValueField || isSensitive[lineKey{d.Pos.FileName(), d.Pos.Line()}]
	}
	return diagnostics
}

// walkScalars calls visit for each scalar of the job, with the path of its parent and the name under which the program
// receives it, or "".
func (s *resolver) walkScalars(visit func(path job.Path, field *job.Field, name string)) {
	var walk func(path job.Path, parent *job.Field, parentName string)
	walk = func(path job.Path, parent *job.Field, parentName string) {
		for i, field := range parent.Fields {
			if name := resolveName(path, parent, parentName, i); field.Kind > job.List {
				visit(path, field, name)
			} else if s.profile == nil || field != s.profile.tree.Get("hardware") {
				walk(path.Child(field.Name), field, name)
			}
		}
	}
	if tree := cmp.Or(s.tree, s.jobTree); tree != nil {
		walk(nil, tree, "")
	}
}

// resolveName returns the name under which the program receives the i-th field of parent, which is at path.
func resolveName(path job.Path, parent *job.Field, parentName string, i int) string {
	switch name := parent.Fields[i].Name; {
	case len(path) == 1 && path[0] == "secrets" && (parent.Kind == job.Struct || strings.Contains(parent.Fields[i].Text, "=")),
		len(path) == 2 && path[0] == "secrets" && diag.FindNearest(name, []string{"name", "key", "file"}) == "":
		return "password" // an invalid field, in place of a reference
	case parent.Kind == job.List && i > 0 && strings.HasPrefix(parent.Fields[i-1].Text, "-") && !strings.Contains(parent.Fields[i-1].Text, "="):
		return parent.Fields[i-1].Text
	case name == "value" && parent.Get("name") != nil:
		return parent.Get("name").Text
	case parent.Kind == job.List || name == "value" || name == "expand":
		return parentName
	case slices.ContainsFunc(path, hasUserDefinedKeys) || len(path) == 0:
		return strings.TrimSuffix(name, "=")
	}
	return "" // schema fields, such as a mount's `secret`, contain references
}

// containsSecret checks text, a value in the field at path that the program receives as name.
func containsSecret(path job.Path, name, text string) bool {
	switch flag, joined, isJoined := strings.Cut(text, "="); {
	case len(path) == 0 && name == "image" && hasPassword(text),
		len(path) == 2 && path[0] == "secrets" && len(text) >= 32 && strings.Trim(text, "0123456789abcdef") == "":
		return true
	case isJoined && secret.IsName(flag) && !strings.Contains(flag, " ") && secret.IsLiteral(flag, joined):
		return true
	}
	return secret.IsLiteral(name, text)
}

// hasPassword finds USER:PASSWORD@REGISTRY/IMAGE, which a tag with a digest resembles.
func hasPassword(image string) bool {
	login, rest, _ := strings.Cut(strings.TrimPrefix(image, "docker://"), "@")
	return strings.Contains(login, ":") && !strings.Contains(login, "/") && strings.ContainsAny(rest, "/#")
}

// hasUserDefinedKeys reports whether the keys below the named field are user-defined.
func hasUserDefinedKeys(name string) bool {
	return name == "env" || name == "flags" || name == "values" || name == "annotations" || name == "json" || name == "yaml"
}
