package target

import (
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Output is one rendered job.
type Output struct {
	Name      string      // of the job
	Pos       source.Span // of Name in the job file
	JobFile   string      // the name of the job file
	Extension string
	Text      []byte
	// IsManifest is set if the text can share a stream with other manifests.
	IsManifest bool
	// Directory, if set, lists the files to write when the destination is a directory.
	Directory []File
	// ArrayElement, if set, is the job as a part of its file's job array.
	ArrayElement *ArrayElement

	// For BuildSourceMap.
	render       func(*plan.Plan) (Output, diag.List)
	passThroughs passThroughs
}

// File is one file of an output. Path is relative to the output directory.
type File struct {
	Path string
	Text []byte
}
