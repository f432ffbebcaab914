package manifest

import (
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// readHelmValues reads file as Helm values. Those of an unknown chart are only scanned for secrets.
func (r *reader) readHelmValues(file *source.File) {
	chartIndex := slices.IndexFunc(kube.Charts, func(chart kube.Chart) bool { return chart.MatchText(file.Text) })
	if chartIndex < 0 {
		if isProbablyHelmValues(file.Name, file.Text) {
			r.addUnresolvedJob(kube.HelmValues, file.LocateStart(), "the values of an unknown chart are checked for secrets only")
		}
		return
	}
	for document := range yamldoc.Split(file) {
		if root, err := document.Parse(); err != nil {
			r.recordParseError(document, err)
		} else if j := kube.Charts[chartIndex].Read(root); j != nil {
			r.addJob(j)
		}
	}
}

// isProbablyHelmValues matches the file name, a GPU count, or an image together with a pod count or env.
func isProbablyHelmValues(name, text string) bool {
	base := strings.ToLower(filepath.Base(name))
	if strings.Contains(base, "values") && (strings.Contains(base, ".yaml") || strings.Contains(base, ".yml")) {
		return true
	}
	const maxSize = source.MaxSize / 2 // a larger file is data
	return len(text) <= maxSize && !source.ContainsAny(text, "apiVersion:", "runs-on:") &&
		(source.ContainsAny(text, "gpus:", "Gpus:", "/gpu:", "PerNode:", "_per_node:", "gpuCount:") ||
			source.ContainsAny(text, "image:") && source.ContainsAny(text, "nodes:", "Nodes:", "replicaCount:", "\nenv:", "\nextraEnv"))
}
