package testreport

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"agentos/internal/domain"
)

// fixture returns what a real runner printed or wrote for a tiny project.
func fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func allFixtures(t testing.TB) (contents [][]byte) {
	t.Helper()
	entries, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		contents = append(contents, fixture(t, entry.Name()))
	}
	return contents
}

func parse(output []byte) domain.TestReport {
	p := NewParser()
	_, _ = p.Write(output)
	return p.Report()
}

// report parses the fixtures of one check: logs by their stem, JUnit files by their name.
func report(t *testing.T, names string) domain.TestReport {
	t.Helper()
	p := NewParser()
	for name := range strings.FieldsSeq(names) {
		if filepath.Ext(name) != ".xml" {
			_, _ = p.Write(fixture(t, name+".log"))
		} else if err := p.AddJUnit(fixture(t, name)); err != nil {
			t.Fatal(err)
		}
	}
	return p.Report()
}

func TestCountsAndNames(t *testing.T) {
	tests := []struct {
		fixtures string
		want     string // runners, passed/failed/skipped, and how many are named
		name     string
		status   domain.TestStatus
	}{
		{"go-verbose", "[go test] 3/2/1 6", "shop/cart.TestTotal/two_items", failed},
		{"go-json", "[go test] 3/2/1 6", "shop/tax.TestAdd", passed},
		{"go-plain", "[go test] 1/2/0 0", "", ""},
		{"go-crash", "[go test] 0/1/0 1", "shop/crash.TestA", failed},
		{"go-broken", "[go test] 1/1/0 1", "shop/tax.TestAdd", passed},
		{"gotestsum", "[go test] 3/2/1 0", "", ""},
		{"pytest", "[pytest] 2/1/2 4", "tests/test_cart.py::TestTotal::test_items[a - b]", failed},
		{"pytest-quiet", "[pytest] 2/1/1 4", "tests/test_cart.py::test_known", skipped},
		{"pytest-verbose-colour", "[pytest] 2/1/2 5", "tests/test_cart.py::test_later", skipped},
		{"pytest-xdist", "[pytest] 2/1/2 5", "tests/test_cart.py::test_add", passed},
		{"pytest-plain", "[pytest] 2/1/2 0", "", ""},
		{"unittest", "[unittest] 1/2/1 0", "", ""},
		{"unittest-verbose", "[unittest] 2/2/1 4", "test_cart.Cart.test_doc", passed},
		{"cargo", "[cargo test] 4/1/1 6", "shop doc: src/lib.rs - one", passed},
		{"cargo-nocapture", "[cargo test] 2/0/1 3", "shop src/lib.rs: tests::refuses", passed},
		{"cargo-quiet", "[cargo test] 4/1/1 0", "", ""},
		{"nextest", "[nextest] 3/1/1 4", "shop::cart total", failed},
		{"jest", "[jest] 4/1/1 2", "cart.test.js", failed},
		{"jest-single", "[jest] 1/0/0 1", "tax.test.js", passed},
		{"jest-verbose", "[jest] 4/1/1 8", "cart.test.js > cart > total > same #2", passed},
		{"vitest", "[vitest] 4/1/1 2", "tax.test.js", passed},
		{"vitest-verbose", "[vitest] 4/1/1 6", "cart.test.js > cart > later", skipped},
		{"mocha", "[mocha] 4/1/1 6", "cart > total > sums", failed},
		{"mocha-dot", "[mocha] 4/1/1 0", "", ""},
		{"mocha-tap", "[tap] 4/1/1 6", "cart later", skipped},
		{"node-tap", "[tap] 4/1/1 6", "cart > total > sums", failed},
		{"node-spec", "[node --test] 4/1/1 6", "cart > later", skipped},
		{"playwright", "[playwright] 4/1/1 6", "cart.test.js › cart › total › sums", failed},
		{"playwright-dot", "[playwright] 4/1/1 0", "", ""},
		{"node.xml", "[junit] 4/1/1 6", "taxes", passed},

		// A test that is both printed and written counts once.
		{"gotestsum gotestsum.xml", "[go test] 3/2/1 6", "shop/cart.TestAdd", passed},
		{"gotestsum-verbose gotestsum.xml", "[go test] 3/2/1 6", "shop/cart.TestAdd", passed},
		{"pytest pytest.xml pytest.xml", "[pytest] 2/1/2 5", "tests.test_cart.test_add", passed},
		{"nextest nextest.xml", "[nextest] 3/1/1 4", "shop::cart.total", failed},
		{"vitest-verbose vitest.xml", "[vitest] 4/1/1 6", "tax.test.js.taxes", passed},
		{"node-spec node.xml", "[node --test] 4/1/1 6", "taxes", passed},
		{"playwright playwright.xml", "[playwright] 4/1/1 6", "tax.test.js.taxes", passed},

		// Several runners in one check add up.
		{"go-verbose pytest.xml", "[go test junit] 5/3/3 11", "shop/tax.TestAdd", passed},
		{"jest-verbose mocha", "[jest mocha] 8/2/2 14", "cart > adds", passed},
		{"go-exit go-no-match go-broken", "[go test] 1/1/0 1", "shop/tax.TestAdd", passed},

		// Not a test run.
		{"go-vet", "[] 0/0/0 0", "", ""},
		{"cargo-build", "[] 0/0/0 0", "", ""},
	}
	for _, tt := range tests {
		t.Run(tt.fixtures, func(t *testing.T) {
			r := report(t, tt.fixtures)
			got := fmt.Sprintf("%v %d/%d/%d %d", r.Runners, r.Passed, r.Failed, r.Skipped, len(r.Tests))
			if got != tt.want || r.Tests[tt.name] != tt.status {
				t.Errorf("got %s, want %s with %q %s; tests: %v", got, tt.want, tt.name, tt.status, r.Tests)
			}
		})
	}
}

func TestRunWithoutTestsIsEmpty(t *testing.T) {
	for name := range strings.FieldsSeq(`go-no-files go-no-files-cover go-no-match go-exit go-json-exit go-skipped
		gotestsum-empty pytest-empty pytest-deselected pytest-skipped unittest-empty cargo-empty nextest-empty
		jest-empty jest-skipped vitest-empty vitest-skipped mocha-empty node-empty playwright-none`) {
		if r := report(t, name); !r.Empty() {
			t.Errorf("%s: %+v is not empty", name, r)
		}
	}
}

func TestBrokenRunIsAFailure(t *testing.T) {
	for name := range strings.FieldsSeq(`go-broken go-json-broken pytest-broken pytest-conftest unittest-broken
		cargo-broken cargo-crash jest-broken vitest-broken mocha-broken node-broken playwright-broken`) {
		if r := report(t, name); r.Failed == 0 || r.Empty() {
			t.Errorf("%s: %+v is not a failure", name, r)
		}
	}
}

func TestBareOKPassesOnlyWhereTheFlagsMayHaveBeenReplaced(t *testing.T) {
	exited := fixture(t, "go-exit.log")
	if r := parse(append([]byte("go test ./...\n"), exited...)); r.Passed != 1 {
		t.Errorf("under a Makefile: %+v", r)
	}
	if r := parse(append(fixture(t, "go-skipped.log"), exited...)); !r.Empty() {
		t.Errorf("beside a verbose package: %+v", r)
	}
}

func TestOtherProgramsAreNoRunners(t *testing.T) {
	const output = "All checks passed!\nFound 2 errors in 1 file\n3 errors in 0.5s\n✓ built in 1.2s\n ✓ 34 modules transformed.\n" +
		"✖ 3 problems (3 errors, 0 warnings)\nPASS\nOK\nok\nFAIL\n  - item\n  1) step\nTests: none\n12 files in 0.31s\n"
	if diff := cmp.Diff(domain.TestReport{}, parse([]byte(output))); diff != "" {
		t.Error(diff)
	}
}

func TestJUnit(t *testing.T) {
	for document, want := range map[string]string{
		`<testsuite name="s" tests="5" failures="5"/>`: "0/1",
		`<testsuites/>`: "0/0",
		"\ufeff<testsuite>\r\n<testcase name='a'><failure>\x1b[31mred</failure></testcase></testsuite>":              "0/1",
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>":               "1/0",
		`<testsuite><testcase name="a"><flakyFailure/></testcase><testcase name="b"><error/></testcase></testsuite>`: "1/1",
	} {
		p := NewParser()
		err := p.AddJUnit([]byte(document))
		if r := p.Report(); err != nil || fmt.Sprintf("%d/%d", r.Passed, r.Failed) != want || len(r.Runners) != 1 {
			t.Errorf("%q: got %+v, %v; want %s", document, r, err, want)
		}
	}
	for _, document := range []string{"", "plain text", "<coverage/>", "<testsuite><testcase name='a'/>"} {
		p := NewParser()
		if _, ok := errors.AsType[*domain.Problem](p.AddJUnit([]byte(document))); !ok || p.Report().Runners != nil {
			t.Errorf("%q was accepted", document)
		}
	}
}

func TestPiecesColoursAndLineEndsDoNotMatter(t *testing.T) {
	logs := allFixtures(t)
	rapid.Check(t, func(t *rapid.T) {
		log := logs[rapid.IntRange(0, len(logs)-1).Draw(t, "fixture")]
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\x1b[0m\n\x1b[32m"}).Draw(t, "line end")
		size := rapid.IntRange(1, 300).Draw(t, "size")
		p := NewParser()
		for rest := bytes.ReplaceAll(log, []byte("\n"), []byte(lineEnd)); len(rest) > 0; rest = rest[min(size, len(rest)):] {
			_, _ = p.Write(rest[:min(size, len(rest))])
		}
		if diff := cmp.Diff(parse(log), p.Report()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	p := NewParser()
	_, _ = p.Write(bytes.Repeat([]byte("x"), 100*maxLine))
	if len(p.partial) > maxLine {
		t.Errorf("kept %d bytes of one line", len(p.partial))
	}
	var many tally
	for i := range maxNames + 10 {
		many.record(fmt.Sprint(i), passed)
	}
	if len(many.names) != maxNames || many.totals().passed != maxNames+10 {
		t.Errorf("named %d and counted %d", len(many.names), many.totals().passed)
	}
}

func BenchmarkWrite(b *testing.B) {
	output := bytes.Join(allFixtures(b), nil)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		parse(output)
	}
}
