package explain

import (
	"strings"

	"trainc.dev/trainc/internal/report"
)

// truncateText returns text on one line of at most width cells.
func truncateText(text string, width int) string {
	if text = report.EscapeUnprintable(text); report.DisplayWidth(text) <= width {
		return text
	}
	usedWidth := len("...")
	for i, r := range text {
		if usedWidth += report.DisplayWidth(string(r)); usedWidth > width {
			return text[:i] + "..."
		}
	}
	return text
}

// packWords joins words into lines of at most width cells. A longer word is on a separate line.
func packWords(words []string, width int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && report.DisplayWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func wrapText(text string, width int) []string {
	return packWords(strings.Fields(report.EscapeUnprintable(text)), width)
}

// alignColumns aligns rows of printable cells. Unlike tabwriter, it supports double-width characters.
func alignColumns(rows [][]string) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], report.DisplayWidth(text))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, text := range row {
			if widths[i] > 0 {
				lines[n] += text + strings.Repeat(" ", widths[i]-report.DisplayWidth(text)+2)
			}
		}
		lines[n] = strings.TrimRight(lines[n], " ")
	}
	return lines
}
