package testreport

import (
	"fmt"
	"strings"
	"testing"
)

// twoPackages is the mixed output of two Vitest runs, of which the second fails.
func twoPackages(announce, label string) []byte {
	var out strings.Builder
	runs := map[string][]string{
		"a": {" ✓ test/x.test.ts (2 tests) 4ms", "", " Test Files  1 passed (1)", "      Tests  2 passed (2)"},
		"b": {" ❯ test/x.test.ts (1 test | 1 failed) 4ms", "AssertionError: expected 1", " Test Files  1 failed (1)", "      Tests  1 failed (1)"},
	}
	fmt.Fprintf(&out, announce+"\n"+announce+"\n", "a", "b")
	for i := range 4 {
		for _, name := range []string{"a", "b"} {
			fmt.Fprintf(&out, label+": %s\n", name, runs[name][i])
		}
	}
	return []byte(out.String())
}

func TestWorkspaceToolsLabelsAreSeenThrough(t *testing.T) {
	for label, announce := range map[string]string{
		"packages/%s test": "packages/%s test$ vitest run",
		"@shop/%s:test":    "@shop/%s:test: cache miss, executing 1f2e",
		"[%s]":             "[%s]: Process started",
		"%s":               "%s: > shop@1.0.0 test",
	} {
		output := twoPackages(announce, label)
		r := parse(output)
		if r.Passed != 2 || r.Failed != 1 || len(r.Runners) != 1 ||
			r.Tests[fmt.Sprintf(label, "a")+": test/x.test.ts"] != passed || r.Tests[fmt.Sprintf(label, "b")+": test/x.test.ts"] != failed {
			t.Errorf("%s: got %+v", label, r)
		}
		if excerpt := Excerpt(output, 4096); !strings.Contains(excerpt, "4ms\nAssertionError: expected 1\n") || strings.Contains(excerpt, "✓") {
			t.Errorf("%s: the excerpt is\n%s", label, excerpt)
		}
	}
}

func TestALabelThatWasNotAnnouncedIsOnlyText(t *testing.T) {
	if r := parse(twoPackages("starting %s", "log %s")); len(r.Runners) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestExcerptOfMochaGoesToTheFailures(t *testing.T) {
	run := "> shop@1.0.0 test\n" + strings.Repeat("  on error\n    ✔ throws\n", 300) + "  300 passing (1s)\n  1 failing\n\n  1) total:\n     AssertionError: expected %d\n\n"
	excerpt := Excerpt(fmt.Appendf(nil, run+run, 1, 2), 600)
	if !strings.Contains(excerpt, "expected 1") || !strings.Contains(excerpt, "expected 2") || strings.Contains(excerpt, "on error") {
		t.Errorf("got\n%s", excerpt)
	}
}
