package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/report"
)

// textWidth is fixed, so that the output is the same on every terminal.
const textWidth = 80

// ANSI styles.
const (
	bold   = "1"
	dim    = "2"
	yellow = "33"
)

var ansiHues = []string{"36", "35", "32", "34"}

// textWriter accumulates the text format.
type textWriter struct {
	strings.Builder
	useColor bool
}

// RenderText returns the complete description of each job.
func RenderText(jobs []*Job, useColor bool) string {
	p := &textWriter{useColor: useColor}
	for _, j := range jobs {
		p.writeHeading(report.EscapeUnprintable(j.formatTitle()), "("+j.formatSubtitle()+")")
		for _, equation := range []string{j.formatSizeEquation(), j.formatRankEquation(), j.formatBatchEquation()} {
			p.writeIndented(wrapText(equation, textWidth-2)...)
		}
		p.writeMessages("warning", yellow, j.Warnings)
		p.writeMessages("note", dim, j.Notes)
		p.writeDiagram(j)
		p.writeGroups(j.Groups)
		p.writeRendezvous(j.Rendezvous)
		p.writeCommands(j.Commands)
		p.writeValues(j.Values)
	}
	return p.String()
}

// RenderTable returns a line for each job of a sweep.
func RenderTable(jobs []*Job, useColor bool) string {
	rows := [][]string{{"JOB", "NODES", "GPUS", "RANKS", "TENSOR", "PIPELINE", "DATA", "BATCH"}}
	var gpus Count
	var warnings []string
	for _, j := range jobs {
		row := []string{report.EscapeUnprintable(j.Key)}
		for _, n := range []Count{j.Nodes, j.GPUs, j.Ranks, j.Parallel.Tensor, j.Parallel.Pipeline, j.Parallel.Data, j.Batch.Global} {
			row = append(row, strings.Replace(n.String(), unknown, "?", 1))
		}
		for _, warning := range j.Warnings {
			warnings = append(warnings, "in "+j.Key+", "+warning)
		}
		rows, gpus = append(rows, row), gpus.add(j.GPUs)
	}
	p := &textWriter{useColor: useColor}
	p.writeHeading(diag.FormatCount(len(jobs), "job")+", "+gpus.formatWithNoun("GPU")+" in all", "(--job KEY explains one; ? is unknown)")
	p.writeIndented(alignColumns(rows)...)
	p.writeMessages("warning", yellow, warnings)
	return p.String()
}

func (p *textWriter) applyStyle(style, text string) string {
	if !p.useColor {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (p *textWriter) writeHeading(text, annotation string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	if annotation != "" {
		annotation = " " + p.applyStyle(dim, annotation)
	}
	p.WriteString(p.applyStyle(bold, text) + annotation + "\n")
}

func (p *textWriter) writeIndented(lines ...string) {
	for _, line := range lines {
		p.WriteString(strings.TrimRight("  "+line, " ") + "\n")
	}
}

func (p *textWriter) writeMessages(kind, style string, texts []string) {
	for _, text := range texts {
		p.writeIndented(p.applyStyle(style, strings.Join(wrapText(kind+": "+text, textWidth-4), "\n    ")))
	}
}

func (p *textWriter) writeDiagram(j *Job) {
	rows := j.buildDiagram()
	if len(rows) == 0 {
		return
	}
	p.writeHeading("Ranks", formatLegend(j, rows))
	digits, maxLabelLength := len(max(j.Ranks-1, 0).String()), 0
	for _, r := range rows {
		maxLabelLength = max(maxLabelLength, len(r.label))
		digits = max(digits, len(r.cells[len(r.cells)-1].String()))
	}
	indexRows := [][]string{{"", ""}}
	for _, r := range rows {
		indexColumns := []string{r.formatIndexRanges(func(c cell) Count { return c.stage }), r.formatIndexRanges(func(c cell) Count { return c.replica })}
		for i, name := range []string{"stage", "replica"} {
			if indexColumns[i] != "" {
				indexRows[0][i] = name
			}
		}
		indexRows = append(indexRows, indexColumns)
	}
	indexColumns, columnCount := alignColumns(indexRows), len(rows[0].cells)
	pitch := max(digits, 3) + 1
	if indexColumns[0] != "" {
		p.writeIndented(strings.Repeat(" ", maxLabelLength+columnCount*pitch+4) + p.applyStyle(dim, indexColumns[0]))
	}
	for i, r := range rows {
		p.writeIndented(fmt.Sprintf("%-*s %s%*s  %s", maxLabelLength, r.label, p.formatCells(r.cells, pitch-1), (columnCount-len(r.cells))*pitch, "", indexColumns[i+1]))
		if r.ellipsis != "" {
			p.writeIndented(p.applyStyle(dim, r.ellipsis))
		}
	}
}

// formatCells formats a row with one separator between ranks, which is a bar at the boundary of a tensor group.
func (p *textWriter) formatCells(cells []cell, width int) string {
	formatSeparator := func(isBoundary bool) string {
		if isBoundary {
			return "|"
		}
		return " "
	}
	var line strings.Builder
	line.WriteString(formatSeparator(cells[0].startsGroup))
	for _, c := range cells {
		style := ansiHues[c.getHueIndex(len(ansiHues))]
		if c.rank == Unknown {
			style = dim
		}
		line.WriteString(p.applyStyle(style, fmt.Sprintf("%*s", width, c)) + formatSeparator(c.endsGroup))
	}
	return line.String()
}

// formatLegend describes the symbols that occur in rows.
func formatLegend(j *Job, rows []row) string {
	entries := []string{"one for each GPU"}
	if j.GPUsPerNode < j.ProcessesPerNode {
		entries[0] = "one for each process"
	}
	for _, entry := range []struct {
		text      string
		usedWidth func(cell) bool
	}{
		{"|a tensor group|", func(c cell) bool { return c.startsGroup }},
		{"- has no rank", func(c cell) bool { return c.isIdle }},
		{"? is unknown", func(c cell) bool { return c.rank == Unknown && !c.isIdle }},
	} {
		if slices.ContainsFunc(rows, func(r row) bool { return slices.ContainsFunc(r.cells, entry.usedWidth) }) {
			entries = append(entries, entry.text)
		}
	}
	return "(" + strings.Join(entries, "; ") + ")"
}

func (p *textWriter) writeGroups(groups []Group) {
	if len(groups) == 0 {
		return
	}
	var rows [][]string
	for _, g := range groups {
		rows = append(rows, []string{g.Kind, diag.FormatCount(g.Size, "rank"), g.formatMembers(), g.formatScope()})
	}
	p.writeHeading("Groups of rank 0", "(in Megatron's order)")
	p.writeIndented(alignColumns(rows)...)
}

func (p *textWriter) writeRendezvous(r Rendezvous) {
	p.writeHeading("Rendezvous", "")
	if r == (Rendezvous{}) {
		p.writeIndented(unknown)
		return
	}
	var rows [][]string
	for _, row := range [][]string{
		{"backend", r.Backend}, {"address", cmp.Or(r.Address, unknown)}, {"port", cmp.Or(r.Port, unknown)}, {"id", r.ID}, {"node rank", r.NodeRank},
	} {
		if row[1] != "" {
			rows = append(rows, []string{row[0], report.EscapeUnprintable(row[1])})
		}
	}
	p.writeIndented(alignColumns(rows)...)
}

func (p *textWriter) writeCommands(commands []Command) {
	if len(commands) == 0 {
		p.writeHeading("Command", "")
		p.writeIndented(unknown)
	}
	for _, command := range commands {
		where := report.EscapeUnprintable(command.Where)
		p.writeHeading(strings.ToUpper(where[:1])+where[1:]+" runs", "")
		for line := range strings.SplitSeq(command.Text, "\n") {
			p.writeIndented(report.EscapeUnprintable(line))
		}
	}
}

// writeValues writes one heading for each origin and file, so that the lines need no file name.
func (p *textWriter) writeValues(values []Value) {
	getSectionFile := func(v Value) string {
		if v.Origin == FromFlag || v.Origin == Derived {
			return ""
		}
		return v.File
	}
	values = slices.Clone(values)
	slices.SortStableFunc(values, func(a, b Value) int {
		order := cmp.Or(slices.Index(origins, a.Origin)-slices.Index(origins, b.Origin), cmp.Compare(getSectionFile(a), getSectionFile(b)))
		if getSectionFile(a) == "" {
			return order
		}
		return cmp.Or(order, a.Line-b.Line)
	})
	for len(values) > 0 {
		first := values[0]
		n := slices.IndexFunc(values, func(v Value) bool { return v.Origin != first.Origin || getSectionFile(v) != getSectionFile(first) })
		if n < 0 {
			n = len(values)
		}
		annotation := ""
		if file := getSectionFile(first); file != "" {
			annotation = "(" + report.EscapeUnprintable(file) + ")"
		}
		p.writeHeading(valueHeadings[first.Origin], annotation)
		p.writeIndented(formatValueLines(values[:n], annotation != "")...)
		values = values[n:]
	}
}

var valueHeadings = map[Origin]string{
	FromFlag: "Values from flags", FromJob: "Values from the job", FromSite: "Values from the site",
	BuiltIn: "Built-in values", Derived: "Derived values",
}

func formatValueLines(values []Value, hasLineNumbers bool) []string {
	rows := make([][]string, len(values))
	for i, v := range values {
		rows[i] = []string{"", truncateText(v.Name, textWidth*3/5), truncateText(cmp.Or(v.Value, `""`), textWidth), ""}
		if hasLineNumbers {
			rows[i][0] = fmt.Sprintf("%3d", v.Line)
		} else if v.From != "" {
			rows[i][2], rows[i][3] = truncateText(rows[i][2], textWidth/3), "from "+report.EscapeUnprintable(v.From)
		}
		if !hasLineNumbers && v.Line > 0 {
			rows[i][3] += fmt.Sprintf(" (%s:%d)", report.EscapeUnprintable(filepath.Base(v.File)), v.Line)
		}
	}
	lines := alignColumns(rows)
	for i := range lines {
		if rows[i][3] == "" {
			lines[i] = truncateText(lines[i], textWidth-2)
		}
	}
	return lines
}
