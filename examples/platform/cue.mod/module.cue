module: "example.com/platform@v0"
language: version: "v0.17.0"
source: kind:      "self"
