module: "trainc.dev"
language: version: "v0.17.0"
