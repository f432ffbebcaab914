package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"

	"cuelabs.dev/go/oci/ociregistry/ocimem"
	"cuelang.org/go/mod/modregistrytest"
	"github.com/rogpeppe/go-internal/testscript"
)

type registryKey struct{}

// setupRegistry lets a script use the registry command.
func setupRegistry(env *testscript.Env) {
	stop := func() {}
	env.Values[registryKey{}] = &stop
	env.Defer(func() { stop() })
}

// controlRegistry replaces the registry on loopback that $CUE_REGISTRY names. "registry start" starts an empty one,
// "registry status CODE" one that answers every request with that HTTP status, and "registry stop" none.
func controlRegistry(ts *testscript.TestScript, _ bool, args []string) {
	stop := ts.Value(registryKey{}).(*func())
	(*stop)()
	switch *stop = func() {}; args[0] {
	case "start":
		server, err := modregistrytest.NewServer(ocimem.New(), nil)
		ts.Check(err)
		*stop = server.Close
		ts.Setenv("CUE_REGISTRY", server.Host())
	case "status":
		status, err := strconv.Atoi(args[1])
		ts.Check(err)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		*stop = server.Close
		ts.Setenv("CUE_REGISTRY", server.Listener.Addr().String())
	}
}
