package cuemod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"cuelabs.dev/go/oci/ociregistry"
	"cuelang.org/go/mod/modconfig"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/modregistry"
	"cuelang.org/go/mod/module"
)

// registryTimeout applies to connecting to a registry, and again to receiving response headers.
const registryTimeout = 4 * time.Second

// Error describes why a module is unavailable, with a suggestion.
type Error struct {
	Message, Suggestion string
	// IsRegistryFailure is set if the registry is down or denies access, so that no change to a file would help.
	IsRegistryFailure bool
}

func (e *Error) Error() string { return e.Message + "; " + e.Suggestion }

// translateError translates a registry's error about a module.
func translateError(name string, err error) *Error {
	unreachable, isUnreachable := errors.AsType[*unreachableError](err)
	httpErr, isHTTPError := errors.AsType[ociregistry.HTTPError](err)
	switch {
	case isUnreachable:
		return &Error{fmt.Sprintf("%s: %v", name, unreachable), "check CUE_REGISTRY and the network; a version that was fetched once needs neither", true}
	case errors.Is(err, modregistry.ErrRegistryNotFound) || os.Getenv("CUE_REGISTRY") == "none":
		return &Error{name + " is not in the cache, and CUE_REGISTRY names no registry for it", "set CUE_REGISTRY", false}
	case errors.Is(err, modregistry.ErrNotFound):
		return &Error{fmt.Sprintf("the registry %s has no %s", getRegistryName(), name), "check CUE_REGISTRY, or choose a published version with trainc mod get", false}
	case errors.Is(err, errForbidden) || isHTTPError && httpErr.StatusCode() == http.StatusUnauthorized:
		return &Error{fmt.Sprintf("the registry %s denies access to %s", getRegistryName(), name), "log in to it with docker login or cue login, and check the module's path", true}
	}
	return &Error{fmt.Sprintf("%s: %v", name, err), "check CUE_REGISTRY", true}
}

// errForbidden replaces a response with the status 403, which CUE's client would report as a missing module. Some
// registries do answer 403 for a repository that does not exist.
var errForbidden = errors.New("403 Forbidden")

func getRegistryName() string { return cmp.Or(os.Getenv("CUE_REGISTRY"), modconfig.DefaultRegistry) }

type unreachableError struct {
	host  string
	cause error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("the registry %s does not respond (%v)", e.host, e.cause)
}

// failFastTransport fails every request to a host after its first failure, so that a directory of jobs incurs only one
// timeout.
type failFastTransport struct {
	transport   http.RoundTripper
	unreachable sync.Map
}

func (t *failFastTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err, isDown := t.unreachable.Load(request.URL.Host); isDown {
		return nil, err.(error)
	}
	response, err := t.transport.RoundTrip(request)
	if err != nil {
		err = &unreachableError{request.URL.Host, err}
		t.unreachable.Store(request.URL.Host, err)
	} else if response.StatusCode == http.StatusForbidden {
		_ = response.Body.Close()
		return nil, errForbidden
	}
	return response, err
}

var getRegistryConfig = sync.OnceValue(func() *modconfig.Config {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: registryTimeout}).DialContext
	transport.TLSHandshakeTimeout, transport.ResponseHeaderTimeout = registryTimeout, registryTimeout
	return &modconfig.Config{Transport: &failFastTransport{transport: transport}, ClientType: "trainc"}
})

// cachedRegistry is CUE's module cache, over the registries that CUE_REGISTRY names.
var cachedRegistry = &modconfig.LazyRegistry{New: func() (modconfig.CachedRegistry, error) { return modconfig.NewRegistry(getRegistryConfig()) }}

// Registry implements the registry interface of CUE's loader. The loader converts errors to strings, so Registry records
// the first one.
type Registry struct{ firstErr atomic.Pointer[Error] }

// FirstError returns the first error of any registry operation, or nil.
func (r *Registry) FirstError() *Error { return r.firstErr.Load() }

func (r *Registry) recordError(name string, err error) error {
	if err == nil {
		return nil
	}
	translated := translateError(name, err)
	r.firstErr.CompareAndSwap(nil, translated)
	return translated
}

// ModFile returns the module file of a version.
func (r *Registry) ModFile(ctx context.Context, version module.Version) (*modfile.File, error) {
	file, err := cachedRegistry.ModFile(ctx, version)
	return file, r.recordError(version.String(), err)
}

// Fetch downloads a version if necessary, and returns its location.
func (r *Registry) Fetch(ctx context.Context, version module.Version) (module.SourceLoc, error) {
	location, err := cachedRegistry.Fetch(ctx, version)
	return location, r.recordError(version.String(), err)
}

// ModuleVersions lists the published versions of a module, oldest first.
func (r *Registry) ModuleVersions(ctx context.Context, path string) ([]string, error) {
	versions, err := cachedRegistry.ModuleVersions(ctx, path)
	return versions, r.recordError(path, err)
}
