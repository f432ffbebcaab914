package explain

import (
	"encoding/xml"
	"fmt"
	"strings"

	"trainc.dev/trainc/internal/diag"
)

// Lengths in the SVG, in pixels.
const (
	svgWidth   = 800
	margin     = 28
	labelWidth = 95
	cellPitch  = 81
	cellWidth  = 69
	cellHeight = 42
	rowPitch   = 62
	lineHeight = 21
	// svgLineLength is the number of characters that fit on a line in any font.
	svgLineLength = 96
	svgHueCount   = 6
)

// svgStyle sets a background, so that the diagram is legible on any page, and supports a dark color scheme.
const svgStyle = `<style>
text { font: 14px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 20px; font-weight: 600 } .strong { font-weight: 600 } .small { font-size: 11px }
.middle { text-anchor: middle } .end { text-anchor: end } .quiet { fill: #59636e } .warning { fill: #9a6700 }
.ground { fill: #fff; stroke: #d1d9e0 } .node { fill: #f3f5f8 } .rule { stroke: #d1d9e0 }
.tensor { fill: none; stroke: #59636e; stroke-width: 1.5 } .crossing { stroke: #bf8700; stroke-width: 2.5 }
.none { fill: none; stroke: #818b98; stroke-dasharray: 4 3 }
.h0 { fill: #b6dcfe } .h1 { fill: #fdd9a8 } .h2 { fill: #b4e8c0 } .h3 { fill: #e0ccfb } .h4 { fill: #ffcdd8 } .h5 { fill: #aee8e6 }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .quiet { fill: #9198a1 } .warning { fill: #e3b341 }
.ground { fill: #0d1117; stroke: #3d444d } .node { fill: #191f28 } .rule { stroke: #3d444d }
.tensor { stroke: #9198a1 } .crossing { stroke: #e3b341 }
.h0 { fill: #1b4b82 } .h1 { fill: #7a4a12 } .h2 { fill: #1c5c32 } .h3 { fill: #533789 } .h4 { fill: #80304b } .h5 { fill: #145c60 }
}
</style>
`

// canvas accumulates SVG elements from top to bottom. y is the current vertical offset.
type canvas struct {
	strings.Builder
	y int
}

// RenderSVG returns a diagram of the totals, the ranks and the groups of j.
func RenderSVG(j *Job) string {
	c := &canvas{y: margin + 16}
	c.drawText(margin, c.y, "title", truncateText(j.formatTitle(), 40))
	c.drawText(svgWidth-margin, c.y, "quiet end", j.formatSubtitle())
	c.y += 6
	for _, equation := range []string{j.formatSizeEquation(), j.formatRankEquation(), j.formatBatchEquation()} {
		c.drawParagraph("", strings.ReplaceAll(equation, " x ", " × "))
	}
	for _, warning := range j.Warnings {
		c.drawParagraph("warning", "Warning: "+warning)
	}
	for _, note := range j.Notes {
		c.drawParagraph("quiet", "Note: "+note)
	}
	c.y += 18
	c.drawDiagram(j)
	c.drawGroupTable(j)

	height := c.y + margin - 4
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", svgWidth, height) +
		"<title>" + escapeXML(truncateText(j.formatTitle(), svgLineLength)+": "+j.formatRankEquation()) + "</title>\n" + svgStyle +
		fmt.Sprintf(`<rect class="ground" x="0.5" y="0.5" width="%d" height="%d" rx="10"/>`+"\n", svgWidth-1, height-1) +
		c.String() + "</svg>\n"
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}

func (c *canvas) drawText(x, y int, class, text string) {
	fmt.Fprintf(c, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, escapeXML(text))
}

func (c *canvas) drawRectangle(x, y, width, height int, class string) {
	fmt.Fprintf(c, `<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="6"/>`+"\n", class, x, y, width, height)
}

func (c *canvas) drawParagraph(class, text string) {
	for _, line := range wrapText(text, svgLineLength) {
		c.y += lineHeight
		c.drawText(margin, c.y, class, truncateText(line, svgLineLength))
	}
}

func (c *canvas) drawDiagram(j *Job) {
	for _, r := range j.buildDiagram() {
		c.drawRectangle(margin, c.y, svgWidth-2*margin, rowPitch-4, "node")
		c.drawText(margin+10, c.y+rowPitch/2+3, "quiet", r.label)
		for i, cell := range r.cells {
			c.drawCell(getCellX(i), c.y+8, cell)
		}
		if j.Parallel.Tensor > 1 {
			c.drawTensorGroups(r.cells, j.ProcessesPerNode)
		}
		if c.y += rowPitch; r.ellipsis != "" {
			c.drawText(svgWidth/2, c.y+14, "quiet middle", strings.Replace(r.ellipsis, "...", "⋯", 1))
			c.y += 24
		}
	}
}

func getCellX(i int) int { return margin + labelWidth + i*cellPitch + 2 }

func (c *canvas) drawCell(x, y int, cell cell) {
	class, baseline := fmt.Sprint("h", cell.getHueIndex(svgHueCount)), y+26
	if cell.rank == Unknown {
		class = "none"
	}
	c.drawRectangle(x, y, cellWidth, cellHeight, class)
	var indexLabels []string
	if cell.stage != Unknown {
		indexLabels = append(indexLabels, fmt.Sprint("p", cell.stage))
	}
	if cell.replica != Unknown {
		indexLabels = append(indexLabels, fmt.Sprint("d", cell.replica))
	}
	if len(indexLabels) > 0 {
		c.drawText(x+cellWidth/2, y+35, "small middle", strings.Join(indexLabels, " "))
		baseline -= 7
	}
	c.drawText(x+cellWidth/2, baseline, "strong middle", cell.String())
}

// drawTensorGroups draws a frame around each tensor group's cells. It omits the side on which a group continues in
// another row.
func (c *canvas) drawTensorGroups(cells []cell, perNode Count) {
	const radius, height = 8, cellHeight + 8
	for first := 0; first < len(cells) && cells[first].rank != Unknown; {
		last := first
		for !cells[last].endsGroup && last+1 < len(cells) && cells[last+1].rank != Unknown {
			last++
		}
		left, right, top := getCellX(first)-4, getCellX(last)+cellWidth+4, c.y+4
		path := fmt.Sprintf("M%d %dH%dM%[1]d %[4]dH%[3]d", left+radius, top, right-radius, top+height)
		if cells[first].startsGroup {
			path += fmt.Sprintf("M%d %dq-8 0-8 8v%dq0 8 8 8", left+radius, top, height-2*radius)
		}
		if cells[last].endsGroup {
			path += fmt.Sprintf("M%d %dq8 0 8 8v%dq0 8-8 8", right-radius, top, height-2*radius)
		}
		class := "tensor"
		if !cells[first].startsGroup && cells[first].rank%perNode == 0 || !cells[last].endsGroup && (cells[last].rank+1)%perNode == 0 {
			class += " crossing"
		}
		fmt.Fprintf(c, `<path class="%s" d="%s"/>`+"\n", class, path)
		first = last + 1
	}
}

// svgLegends describes how the diagram represents each kind of group.
var svgLegends = map[string]string{"tensor": "in one frame", "data": "replicas d0, d1, …", "pipeline": "stages p0, p1, …"}

func (c *canvas) drawGroupTable(j *Job) {
	if len(j.Groups) == 0 {
		return
	}
	offsets := []int{0, labelWidth, 190, 390, 570}
	drawRow := func(class string, texts ...string) {
		c.y += lineHeight
		for i, text := range texts {
			c.drawText(margin+10+offsets[i], c.y, class, text)
		}
	}
	c.y += 4
	drawRow("quiet small", "GROUP", "SIZE", "THAT OF RANK 0", "TRAFFIC", "SHOWN AS")
	for _, g := range j.Groups {
		drawRow("", g.Kind, diag.FormatCount(g.Size, "rank"), strings.Replace(g.formatMembers(), "...", "…", 1), g.formatScope(), svgLegends[g.Kind])
	}
}
