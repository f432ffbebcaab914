package script

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// checkSbatchEncoding reports a UTF-8 byte order mark and line endings other than LF in file, an sbatch script.
func checkSbatchEncoding(file *source.File) (diagnostics diag.List) {
	if file.Encoding == source.UTF8WithBOM {
		diagnostics.Add(newEncodingError(file.LocateStart(), "sbatch rejects a script that starts with a byte order mark", "save the file as UTF-8 without a BOM"))
	}
	switch file.LineEnding {
	case source.CRLF:
		diagnostics.Add(newEncodingError(file.LocateColumn(file.FirstConvertedLine, 1),
			"sbatch rejects a script with Windows line ends (CRLF)", "convert it with dos2unix, or set eol=lf in .gitattributes"))
	case source.CR:
		diagnostics.Add(newEncodingError(file.LocateStart(), "the lines end in CR, so the script is one long comment", "convert it with mac2unix"))
	}
	return diagnostics
}

func newEncodingError(pos source.Span, message, suggestion string) diag.Diagnostic {
	return diag.BrokenScript.Errorf(pos, "%s", message).WithSuggestion("%s", suggestion).WithCause(diag.ScriptEncoding)
}
