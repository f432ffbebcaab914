package job

import (
	"runtime"
	"strings"
	"sync"
	"weak"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/source"
)

// sourceFiles maps a weak.Pointer[token.File] to its *source.File, since CUE's positions contain no text. An entry is
// deleted when its syntax tree is garbage-collected.
var sourceFiles sync.Map

// RegisterSyntax records that syntax was parsed from file, for ConvertPosition.
func RegisterSyntax(syntax ast.Node, file *source.File) {
	var tokenFile *token.File
	ast.Walk(syntax, func(node ast.Node) bool {
		if tokenFile == nil {
			tokenFile = node.Pos().File()
		}
		return tokenFile == nil
	}, nil)
	if tokenFile != nil {
		key := weak.Make(tokenFile)
		sourceFiles.Store(key, file)
		runtime.AddCleanup(tokenFile, func(key weak.Pointer[token.File]) { sourceFiles.Delete(key) }, key)
	}
}

// ConvertPosition returns the empty span at pos. It is invalid unless RegisterSyntax recorded the file of pos.
func ConvertPosition(pos token.Pos) source.Span {
	file, registered := sourceFiles.Load(weak.Make(pos.File()))
	if !registered || !pos.IsValid() {
		return source.Span{}
	}
	return file.(*source.File).NewSpan(pos.Offset(), pos.Offset())
}

// GetNodeSpan returns the span of a CUE syntax node. It is empty unless the node is on one line.
func GetNodeSpan(node ast.Node) source.Span {
	span := ConvertPosition(node.Pos())
	// YAML has been converted to CUE, so its literals have another length.
	if end := ConvertPosition(node.End()); strings.HasSuffix(span.FileName(), ".cue") && end.Line() == span.Line() {
		span.End = max(span.Start, end.Start)
	}
	return span
}

// IsBuiltIn reports whether pos is in one of trainc's embedded CUE files.
func IsBuiltIn(pos source.Span) bool { return strings.HasPrefix(pos.FileName(), Module+"/") }
