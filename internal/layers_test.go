// Package internal holds only the test of how its packages may depend on each other.
package internal

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers is the order of docs/architecture.md. A package imports only what stands before it, or its own subpackages.
var layers = strings.Fields(`
	domain policy budget provider route redact words ecosystem testreport protect grade schedule payload decide
	project/yamldoc keyed durable blob store secret repo timeline home settings retain
	link guest target toolchain
	gateway/inflight gateway/egress gateway/model gateway/outside
	project files memory learn authority github gateway/tools
	workspace backend attempt evaluate engine intake trigger pulls postmortem proof backup notify metrics
	scripted demo api client assistant cli app`)

// pure is how many of the first layers have no clock, database, network or goroutine.
const pure = 14

func rank(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if at := slices.Index(layers, pkg); at >= 0 {
			return at
		}
	}
	return -1
}

func TestPackagesImportOnlyWhatStandsBeforeThem(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	impure := []string{"os", "os/exec", "net/http", "database/sql", "math/rand", "math/rand/v2", "crypto/rand", "context"}
	for line := range strings.Lines(string(listing)) {
		imports := strings.Fields(line)
		pkg, ours := strings.CutPrefix(imports[0], "agentos/internal/")
		if !ours || strings.HasSuffix(pkg, "test") {
			continue
		}
		if rank(pkg) < 0 {
			t.Errorf("%s has no place among the layers", pkg)
		}
		for _, imported := range imports[1:] {
			other, ours := strings.CutPrefix(imported, "agentos/internal/")
			switch {
			case ours && (rank(other) > rank(pkg) || strings.HasSuffix(other, "test")):
				t.Errorf("%s imports %s, which does not stand before it", pkg, other)
			case ours && rank(pkg) == rank("guest") && other != "link" && !strings.HasPrefix(other, "guest/"):
				t.Errorf("guest imports %s: it must stay small, to start fast", other)
			case rank(pkg) < pure && slices.Contains(impure, imported):
				t.Errorf("%s is pure, and imports %s", pkg, imported)
			}
		}
	}
}

func TestPurePackagesReadNoClockAndStartNoGoroutine(t *testing.T) {
	search := func(dirs ...string) string {
		found, _ := exec.Command("grep", append([]string{"-rnE", "--include=*.go", "--exclude=*_test.go", `time\.(Now|Since|After|Sleep)\(|^\s*go [a-z]|net\.(Dial|Listen|Lookup)`}, dirs...)...).Output()
		return string(found)
	}
	if search("engine") == "" {
		t.Fatal("the search finds nothing where there is something")
	}
	if found := search(layers[:pure]...); found != "" {
		t.Error(found)
	}
}
