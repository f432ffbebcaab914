// Package schemas embeds the CUE package trainc.dev/schemas.
package schemas

import "embed"

// Files holds the package's CUE files.
//
//go:embed *.cue
var Files embed.FS
