package target

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// defaultMaxArraySize is Slurm's default MaxArraySize.
const defaultMaxArraySize = 1001

// ArrayElement is one job of a job array.
type ArrayElement struct {
	Pos source.Span // of slurm.array

	name, file, header string
	maxParallel        int
	directives         []directive
	sections           []string
}

func newArrayElement(p *plan.Plan, directives []directive, sections []string) *ArrayElement {
	return &ArrayElement{
		Pos:  p.At("slurm", "array").Locate(diag.Diagnostic{}).Pos,
		name: p.Job.Name, file: p.File.Name, header: formatHeader(p),
		maxParallel: p.Job.Slurm.Array.MaxParallel, directives: directives, sections: sections,
	}
}

func newArrayDirective(jobCount, maxParallel int) directive {
	indexes := fmt.Sprint("0-", jobCount-1)
	if maxParallel > 0 {
		indexes += fmt.Sprint("%", maxParallel)
	}
	return directive{name: "array", value: indexes}
}

// JoinArray returns one script in which each element is an array task. An array of several elements is named after their
// job file.
func JoinArray(elements []*ArrayElement) (Output, diag.List) {
	first := elements[0]
	name := first.name
	if len(elements) > 1 {
		name = job.SanitizeName(strings.TrimSuffix(filepath.Base(first.file), filepath.Ext(first.file)))
	}
	directives := slices.Clone(first.directives)
	for i, d := range directives {
		switch d.name {
		case "job-name":
			directives[i].value = name
		case "array":
			directives[i] = newArrayDirective(len(elements), first.maxParallel)
		}
	}
	sections := make([]string, len(first.sections))
	for i := range sections {
		sections[i] = joinSection(elements, i)
	}
	return Output{Name: name, Extension: ".sbatch", Text: formatBatchScript(first.header, directives, sections)}, checkArray(elements)
}

// joinSection writes each variant of a section once, in a case branch for the tasks that use it.
func joinSection(elements []*ArrayElement, sectionIndex int) string {
	var variants []string
	taskIDs := map[string][]string{}
	for i, element := range elements {
		text := element.sections[sectionIndex]
		if taskIDs[text] == nil {
			variants = append(variants, text)
		}
		taskIDs[text] = append(taskIDs[text], fmt.Sprint(i))
	}
	if len(variants) == 1 {
		return variants[0]
	}
	var joined strings.Builder
	joined.WriteString("case $SLURM_ARRAY_TASK_ID in\n")
	for _, text := range variants {
		// The lines cannot be indented, since some are inside here-documents.
		pattern, lines := strings.Join(taskIDs[text], " | "), strings.TrimRight(text, "\n")
		if strings.ContainsAny(lines, "\n#") {
			fmt.Fprintf(&joined, "%s)\n%s\n;;\n", pattern, lines)
		} else {
			fmt.Fprintf(&joined, "%s) %s ;;\n", pattern, lines)
		}
	}
	return joined.String() + "esac\n\n"
}

// checkArray reports the first job whose directives differ from the first element's.
func checkArray(elements []*ArrayElement) diag.List {
	first := elements[0]
	for _, other := range elements[1:] {
		for _, pair := range [][2]*ArrayElement{{other, first}, {first, other}} {
			if i := slices.IndexFunc(pair[0].directives, func(d directive) bool {
				return d.name != "job-name" && !slices.Contains(pair[1].directives, d)
			}); i >= 0 {
				return diag.List{diag.UnsupportedField.Errorf(other.Pos, "the sbatch target does not support slurm.array: its jobs share one request, but %q has %s and %q has not",
					pair[0].name, pair[0].directives[i].formatOption(), pair[1].name).
					WithSuggestion("make them the same, or remove slurm.array and build one script for each job with -o DIRECTORY")}
			}
		}
	}
	if len(elements) > defaultMaxArraySize {
		return diag.List{diag.UnsupportedField.Warnf(first.Pos, "the array has %d jobs, and Slurm accepts %d unless the site has raised MaxArraySize", len(elements), defaultMaxArraySize).
			WithSuggestion("split the sweep with a tag")}
	}
	return nil
}
