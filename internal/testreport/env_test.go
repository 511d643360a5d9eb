package testreport

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEnvMakesOnlyGoTestTalk(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod":    "module shop\n",
		"a.go":      "package main\nfunc main() {}\n",
		"a_test.go": "package main\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(line string) []byte {
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false "+Env(dir)["GOFLAGS"])
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
		return output
	}
	if output := run("go build && go vet && go run . && go list"); string(output) != "shop\n" {
		t.Errorf("the other commands printed %q", output)
	}
	if r := parse(run("go test ./...")); r.Tests["shop.TestA"] != passed {
		t.Errorf("got %+v", r)
	}
}
