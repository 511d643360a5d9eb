package testreport

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// instrumented runs check in a small Go module, with the given Go settings file and no GOFLAGS.
func instrumented(t *testing.T, check, settings string, extra map[string]string) ([]byte, error) {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"go.mod":    "module shop\n",
		"a.go":      "package main\nfunc main() {}\n",
		"a_test.go": "package main\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
		"go.env":    settings,
	}
	for _, set := range []map[string]string{files, extra} {
		for name, content := range set {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	command := exec.CommandContext(t.Context(), "env", append([]string{"-u", "GOFLAGS"}, Instrument(check, t.TempDir())...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off", "GOENV="+filepath.Join(dir, "go.env"), "PYTEST_ADDOPTS=-x")
	return command.CombinedOutput()
}

func TestInstrumentNamesGoTestsWhateverBecomesOfGOFLAGS(t *testing.T) {
	for _, check := range []string{
		"go test ./...",
		"go build $GOFLAGS && go test $GOFLAGS ./...",
		"export GOFLAGS=-trimpath; go build $GOFLAGS && go test ./...",
		"GOFLAGS=-trimpath go -C . test ./...",
		`"$(go env GOROOT)/bin/go" test ./...`,
	} {
		output, err := instrumented(t, check, "", nil)
		if err != nil || parse(output).Tests["shop.TestA"] != passed {
			t.Errorf("%s: %v\n%s", check, err, output)
		}
	}
}

func TestInstrumentStillSeesThatNoTestRan(t *testing.T) {
	exits := map[string]string{"b.go": "package main\nimport \"os\"\nfunc init() { os.Exit(0) }\n"}
	if output, err := instrumented(t, "go test ./...", "", exits); err != nil || !parse(output).Empty() {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestInstrumentChangesNothingElse(t *testing.T) {
	const check = `go build && go vet && go run . && go list && go env GOFLAGS GOPRIVATE; echo "$# $PYTEST_ADDOPTS" 'it'\''s'; exit 3`
	output, err := instrumented(t, check, "GOFLAGS=-buildvcs=false\nGOPRIVATE=example.com", nil)
	want := "shop\n-buildvcs=false -count=1 -test.v\nexample.com\n0 -x -rfEpxX it's\n"
	if string(output) != want || err == nil || !strings.HasSuffix(err.Error(), "status 3") {
		t.Errorf("got %q, %v", output, err)
	}
}
