package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"trainc.dev/trainc/internal/source"
)

// findGlobalIgnoreFile returns the name of the user's own ignore file: core.excludesFile, or Git's default.
func findGlobalIgnoreFile() string {
	home, _ := os.UserHomeDir() // without one, no file below is found
	directory := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	settings := config.New()
	for _, name := range []string{filepath.Join(directory, "config"), filepath.Join(home, ".gitconfig")} {
		if file, err := source.Open(name, source.MaxSize); err == nil {
			_ = config.NewDecoder(strings.NewReader(file.Text)).Decode(settings) // Git reports an invalid file
		}
	}
	name := settings.Section("core").Option("excludesFile")
	if rest, isInHome := strings.CutPrefix(name, "~/"); isInHome {
		return filepath.Join(home, rest)
	}
	return cmp.Or(name, filepath.Join(directory, "ignore"))
}
