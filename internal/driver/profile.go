package driver

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/secret"
)

// profileKey identifies a profile: an import path in spec is resolved in the CUE module at moduleRoot.
type profileKey struct{ spec, moduleRoot string }

// ValidateProfile returns an error if Options.Profile cannot be opened for the file or directory at path.
func (d *Driver) ValidateProfile(path string) error {
	_, err := d.openProfile(d.options.Profile, path)
	return err
}

// openProfile returns the profile that spec names for the file at path. It evaluates each profile once for each CUE module.
func (d *Driver) openProfile(spec, path string) (siteProfile, error) {
	if spec == "" {
		return siteProfile{}, nil
	}
	key := profileKey{spec, cmp.Or(cuemod.FindRoot(path), ".")}
	return loadOnce(&d.profiles, key, func() (siteProfile, error) {
		profile, diagnostics, err := load.OpenProfile(spec, key.moduleRoot)
		if err != nil {
			return siteProfile{}, err
		}
		if profile == nil {
			return siteProfile{}, fmt.Errorf("%s: %s", diagnostics[0].Pos, secret.Mask(diagnostics[0].Message))
		}
		return siteProfile{profile, filepath.Base(spec)}, nil
	})
}

// loadOnce returns the cached result for key, and calls compute if there is none.
func loadOnce[T any](cache *sync.Map, key any, compute func() (T, error)) (T, error) {
	get, isCached := cache.Load(key)
	if !isCached {
		get, _ = cache.LoadOrStore(key, sync.OnceValues(compute))
	}
	return get.(func() (T, error))()
}
