// Package profiles embeds the CUE package trainc.dev/profiles.
package profiles

import "embed"

// Files holds the package's CUE files.
//
//go:embed *.cue
var Files embed.FS
