package cuemod

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func TestJSONSchema(t *testing.T) {
	text, err := GenerateJSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), "(?i)") {
		t.Error("a pattern has a flag that JavaScript rejects")
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("job.schema.json", decodeJSON(t, text)); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("job.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for file, valid := range map[string]bool{
		`job: {profile: h100-ib, nodes: 2, time: Unlimited, run: {script: train.py, flags: {--lr: 0.1, --fast: true}}}`: true,
		`jobs: {a: {env: {A: 1, B: null, C: {expand: $HOME}}, mounts: {/data: {pvc: data, readOnly: true}}}}`:           true,
		`job: {hardware: {cpus: 64, fabric: {env: {A: b}}}, kubernetes: {pod: {spec: {hostIPC: true}}}}`:                true,
		`job: {nodse: 2}`:                           false,
		`jobs: {a: {nodes: 0}}`:                     false,
		`job: {nodes: 1.5}`:                         false,
		`job: {target: slurm}`:                      false,
		`job: {env: {A-B: c}}`:                      false,
		`job: {mounts: {/data: {subPath: a/../b}}}`: false,
	} {
		data, err := yaml.YAMLToJSON([]byte(file))
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(decodeJSON(t, data)); (err == nil) != valid {
			t.Errorf("%s: expected valid=%v, got error %v", file, valid, err)
		}
	}
}

func decodeJSON(t *testing.T, data []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return value
}
