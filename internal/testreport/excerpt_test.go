package testreport

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestExcerptKeepsFailuresAndDropsPasses(t *testing.T) {
	for _, tt := range []struct{ fixture, keep, drop string }{
		{"go-verbose", "got 3, want 4", "chatter"},
		{"go-json", "got 3, want 4", `"Action"`},
		{"go-crash", "assignment to entry in nil map", "=== RUN"},
		{"go-json-broken", "undefined: missing", `"Action"`},
		{"pytest", "assert 'a - b' == 'two'", "PASSED"},
		{"pytest-verbose-colour", "AssertionError", "PASSED"},
		{"cargo", "left: 3", "... ok"},
		{"node-tap", "got 3, want 4", "adds"},
		{"jest-verbose", "got 3, want 4", "✓"},
	} {
		got := Excerpt(fixture(t, tt.fixture+".log"), 8000)
		if !strings.Contains(got, tt.keep) || strings.Contains(got, tt.drop) {
			t.Errorf("%s: want %q without %q in:\n%s", tt.fixture, tt.keep, tt.drop, got)
		}
	}
}

func TestExcerptOfALongLogHasTheFirstFailureAndTheEnd(t *testing.T) {
	filler := strings.Repeat("loading another record\n", 2000)
	got := Excerpt([]byte(filler+"Error: the cause\n"+filler+"the last line\n"), 1000)
	if len(got) > 1000 || !strings.Contains(got, "Error: the cause") || !strings.HasSuffix(got, "the last line") {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
}

func TestExcerptOfAnEmptyRunSaysSo(t *testing.T) {
	if got := Excerpt(fixture(t, "go-no-files.log"), 1000); !strings.Contains(got, "[no test files]") {
		t.Errorf("got %q", got)
	}
}

func signature(output []byte) string { return Signature(parse(output), Excerpt(output, 8000)) }

func TestSignature(t *testing.T) {
	seen := map[string]string{}
	for _, name := range []string{"go-verbose", "go-crash", "pytest", "cargo", "node-tap"} {
		first, second := signature(fixture(t, name+".log")), signature(fixture(t, name+"-again.log"))
		if first != second || seen[first] != "" {
			t.Errorf("%s: two runs gave %s and %s; same as %q", name, first, second, seen[first])
		}
		seen[first] = name
	}
	log := fixture(t, "go-verbose.log")
	if signature(log) != signature(bytes.ReplaceAll(log, []byte("a_test.go:6"), []byte("a_test.go:60"))) {
		t.Error("a moved line changed the signature")
	}
	if signature(log) == signature(bytes.ReplaceAll(log, []byte("got 3"), []byte("got 5"))) {
		t.Error("another wrong value did not change the signature")
	}
	if signature([]byte("2027-01-02T08:00:01Z seed=12 failed")) != signature([]byte("2027-01-03T09:10:11.5Z seed=907 failed")) {
		t.Error("a timestamp or seed changed the signature")
	}
}

func FuzzOutput(f *testing.F) {
	for _, content := range allFixtures(f) {
		f.Add(content, 300)
	}
	f.Add([]byte("\x1b]0;title\xff\n\x1b[3é\r\r\n"), 1)
	f.Fuzz(func(t *testing.T, output []byte, limit int) {
		p := NewParser()
		_, _ = p.Write(output)
		_ = p.AddJUnit(output)
		r := p.Report()
		if min(r.Passed, r.Failed, r.Skipped) < 0 || len(r.Runners) == 0 && r.Passed+len(r.Tests) > 0 {
			t.Errorf("impossible report %+v", r)
		}
		for name, status := range r.Tests {
			if !utf8.ValidString(name) || status == "" {
				t.Errorf("test %q is %q", name, status)
			}
		}
		excerpt := Excerpt(output, limit)
		if len(excerpt) > max(limit, 0) || !utf8.ValidString(excerpt) || strings.ContainsAny(excerpt, "\x1b\r\x00") {
			t.Errorf("excerpt %q for limit %d", excerpt, limit)
		}
		if Signature(r, excerpt) != Signature(p.Report(), excerpt) {
			t.Error("a second report differs")
		}
	})
}

func TestExcerptLeavesOutDjangosMigrations(t *testing.T) {
	const failed = "Applying shop.0002_total... FAILED"
	if got := Excerpt([]byte("    Creating table cart\n  Applying shop.0001_initial... OK\n  "+failed+"\n"), 200); got != failed {
		t.Errorf("got %q", got)
	}
}
