# Where .ci/install puts the programs that lint, e2e and bench require.
TRAINC_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/trainc/tools
export TRAINC_TOOLS
export PATH := $(CURDIR)/bin:$(TRAINC_TOOLS)/bin:$(PATH)

# A regular expression that selects e2e scripts or benchmark rows.
ONLY ?=

.PHONY: build test lint tools e2e bench dist test-install

build:
	CGO_ENABLED=0 go build -o bin/trainc ./cmd/trainc

test:
	go test ./...

# A shared cache replays diagnostics with another checkout's paths, where their nolint comments may be gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	go vet ./...
	go -C internal/e2e vet ./...
	golangci-lint run
	cd internal/e2e && golangci-lint run
	shellcheck .ci/* internal/e2e/*/*.sh
	actionlint
	sed -n '/^```yaml .github/,/^```$$/{/^```/!p}' docs/install.md | actionlint -

tools:
	.ci/install

# The tests have no network, and pre-commit rebuilds trainc from these caches.
e2e: export GOCACHE := $(shell go env GOCACHE)
e2e: export GOMODCACHE := $(shell go env GOMODCACHE)
e2e: build
	go -C internal/e2e test -count=1 -timeout=60m -parallel=3 -run 'TestScripts/$(ONLY)' $(TESTFLAGS) .

bench: build
	go -C internal/e2e run ./bench -only '$(ONLY)'

dist:
	.ci/dist

test-install:
	PLATFORMS=host .ci/dist
	.ci/test-install
