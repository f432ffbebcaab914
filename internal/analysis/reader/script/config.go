package script

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

const maxConfigSize = 64 << 10

// readConfig returns the scalar entries, at the top two levels, of the YAML or JSON file name. The script may have
// written the file. Each entry has the position of name.
func (h *host) readConfig(p *shell.Process, name symbolic.Value) (entries []workload.Option, ok bool) {
	text := p.File(name).Pattern()
	if text == "" {
		text = readReferencedFile(h.w.Pos.File, name)
	}
	var document yaml.Node
	if len(text) > maxConfigSize || !h.ConsumeBudget(len(text)) || yaml.Unmarshal([]byte(text), &document) != nil ||
		len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	var collectEntries func(mapping *yaml.Node, nested bool)
	collectEntries = func(mapping *yaml.Node, nested bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			key, node := pair[0].Value, pair[1]
			v := symbolic.Text(node.Value, name.Pos())
			switch {
			case node.Kind == yaml.MappingNode && !nested:
				collectEntries(node, true)
			case node.Tag == "!!null":
				continue
			case strings.Contains(node.Value, symbolic.Placeholder):
				v = symbolic.Symbol(symbolic.Unknown, "...", name.Pos())
			}
			entries = append(entries, workload.Option{Name: key, Value: v.DerivedFrom(name), Pos: name.Pos()})
		}
	}
	collectEntries(document.Content[0], false)
	return entries, true
}

// readReferencedFile returns the text of the file name, relative to the directory of file, or "".
func readReferencedFile(file *source.File, name symbolic.Value) string {
	if directory, rest, _ := name.Cut("/"); len(directory) > 0 && slices.Contains([]string{"$PWD", "$(pwd)", "`pwd`", "$SLURM_SUBMIT_DIR"}, directory.String()) {
		name = rest
	}
	path, known := name.KnownText()
	if !known || file == nil {
		return ""
	}
	config, err := file.OpenReferenced(path)
	if err != nil {
		return ""
	}
	return config.Text
}
