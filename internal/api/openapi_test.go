package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"agentos/internal/api"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestOpenAPIIsCurrent(t *testing.T) {
	const file = "../../docs/openapi.json"
	want, err := json.MarshalIndent(api.OpenAPI(), "", " ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(file, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(file); !bytes.Equal(got, want) {
		t.Errorf("%s is out of date; run: make generate", file)
	}
}
