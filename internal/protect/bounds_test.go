package protect

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// Unbounded, these overflow the stack, or take memory or time that grows with their square.
func TestNoFileOfAResultExhaustsTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 30 MiB")
	}
	repeat := strings.Repeat
	numbered := func(format string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	const pytest = "[tool.pytest]\nx = 1\n"
	for name, changes := range map[string]commit{
		"nested subshells":  {"check.sh": repeat("( ", 4<<20)},
		"nested JSON":       {"package.json": `{"jest":` + repeat("[", 16<<20)},
		"deep JSON":         {"package.json": `{"jest":1,"a":[` + repeat(repeat("[", 9000)+repeat("]", 9000)+",", 12) + "1]}"},
		"deep TOML":         {"pyproject.toml": pytest + "[a" + repeat(".a", 50_000) + "]"},
		"a long TOML path":  {"pyproject.toml": pytest + "[" + repeat("a", 100_000) + "]\n" + numbered("k%d = {}\n", 5000)},
		"wrappers":          {"check.sh": repeat("yarn ", 25_000)},
		"includes":          {"Makefile": "include " + repeat("a.mk ", 3000), "a.mk": "include " + repeat("Makefile ", 3000)},
		"variables":         {"Makefile": "V = " + repeat("x", 200_000) + "\na:\n\t" + repeat("$(V)", 50_000)},
		"targets":           {"Makefile": numbered("t%d ", 20_000) + ":\n" + repeat("\tx\n", 20_000)},
		"an endless string": {"lib.rs": "#[test] " + repeat(`\"`, 100_000)},
	} {
		base := commit{"a_test.go": "", "lib.rs": ""}
		result := base.with(changes)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := rules(t, "make && npm test && sh check.sh", base)
		r.Guard(differing(base, result), base, result)
		r.NewTests(differing(base, result), base, result)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<30 {
			t.Errorf("%s: %d MiB were allocated", name, allocated>>20)
		}
	}
}

func TestAManifestOverTheLimitIsProtectedWhole(t *testing.T) {
	base := commit{"a_test.go": "", "package.json": `{}`}
	for size, edits := range map[int]int{maxSettings: 0, maxSettings + 1: 1} {
		const start = `{"name":"app"}`
		if got := guard(t, "npm test", base, commit{"package.json": start + strings.Repeat(" ", size-len(start))}); len(got) != edits {
			t.Errorf("with %d bytes: %s", size, describe(got))
		}
	}
}
