name: CI

on:
  push:
    branches: [main]
    tags: [v*]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: golang:1.27-bookworm
      # The end-to-end tests start Slurm and Kubernetes in separate namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      # The runner owns the checkout, and the container's root runs the tests.
      - run: chown -R root "$GITHUB_WORKSPACE"
      - run: .ci/run

  dist:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: trainc-${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
