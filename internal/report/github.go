package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// writeGitHub prints workflow commands, which GitHub Actions shows as annotations. Escaping prevents a file's text from
// injecting a command.
func writeGitHub(w io.Writer, diagnostics []maskedDiagnostic) error {
	messageEscaper := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	resolvePath := newRootPathResolver()
	for _, f := range diagnostics {
		location := "file=" + propertyEscaper.Replace(filepath.ToSlash(resolvePath(f.Pos.FileName())))
		if f.Pos.IsValid() {
			start, end := f.getColumns()
			location += fmt.Sprintf(",line=%d,col=%d,endColumn=%d", f.Pos.Line(), start, end)
		}
		command := fmt.Sprintf("::%s %s,title=%s::%s", f.Severity, location, f.Rule, messageEscaper.Replace(f.formatFullMessage()))
		if _, err := fmt.Fprintln(w, EscapeUnprintable(command)); err != nil {
			return err
		}
	}
	return nil
}
