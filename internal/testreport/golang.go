package testreport

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// A test's last output may lack a newline, so results are not anchored to the start of a line.
	goResult     = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goProgress   = regexp.MustCompile(`^=== (RUN|PAUSE|CONT|NAME) +(\S*)$`)
	goPackage    = regexp.MustCompile(`^(ok  |FAIL|\?   )\t(\S+)(?:\t(?:[\d.]+s|\(cached\)|\[no test files\])| \[\w+ failed\])(.*)$`)
	goCommand    = regexp.MustCompile(`(^|[ /])go test( |$)`)
	gotestsumEnd = regexp.MustCompile(`^DONE (?:\d+ runs, )?(\d+) tests?(.*) in [\d.hms]+$`)
)

// goReader reads go test in its plain, verbose and JSON forms, and gotestsum's totals.
type goReader struct {
	tally
	batch   tally           // the current package's tests; its name comes last
	running map[string]bool // started and not yet ended
	verbose bool            // some test announced its start
	plain   bool            // there is a sign that the flags of Instrument did not reach go test
	built   map[string]bool // by package
	silent  int             // packages that said "ok" and named no test
}

func (g *goReader) read(line string) {
	if event, ok := goEvent(line); ok {
		g.readEvent(event)
	} else if m := goProgress.FindStringSubmatch(line); m != nil {
		g.verbose = true
		if g.running == nil {
			g.running = map[string]bool{}
		}
		if m[1] == "RUN" && len(g.running) < maxNames {
			g.running[clip(m[2], maxNameLength)] = true
		}
	} else if m := matchAfter(goResult, "--- ", line); m != nil {
		g.seen, g.plain = true, true
		delete(g.running, clip(m[2], maxNameLength))
		g.batch.record(m[2], statusOf(m[1]))
	} else if m := goPackage.FindStringSubmatch(line); m != nil {
		g.endPackage(m[1], m[2], line)
	} else if m := gotestsumEnd.FindStringSubmatch(line); m != nil {
		var rest tally
		rest.summarizePhrases(m[2])
		g.summarizePhrases(m[2])
		g.summarize(passed, max(0, number(m[1])-rest.summary.failed-rest.summary.skipped))
	} else if line == "PASS" || matchAfter(goCommand, "go test", line) != nil {
		g.plain = true
	} else if line == "no packages to test" || strings.HasPrefix(line, "\t") && strings.HasSuffix(line, "\t\tcoverage: 0.0% of statements") {
		g.seen = true
	}
}

// matchAfter spares the lines without a hint a search that is not anchored.
func matchAfter(pattern *regexp.Regexp, hint, line string) []string {
	if !strings.Contains(line, hint) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

func (g *goReader) endPackage(verdict, name, line string) {
	g.seen = true
	g.notePackage(name, !strings.HasSuffix(line, " failed]"))
	g.plain = g.plain || strings.Contains(line, "\t(cached)")
	g.broken = g.broken || verdict == "FAIL"
	if strings.HasSuffix(line, "[no test files]") || strings.HasSuffix(line, " failed]") {
		return // nothing ran, so the batch is another package's
	}
	if verdict == "FAIL" {
		for test := range g.running { // cut short by a panic, a timeout or an exit
			g.batch.record(test, failed)
		}
	} else if g.batch.listed == (counts{}) && !strings.HasSuffix(line, "[no tests to run]") {
		g.silent++
	}
	clear(g.running)
	g.absorb(&g.batch, name+".")
}

func goEvent(line string) (gjson.Result, bool) {
	if !strings.HasPrefix(line, `{"`) || !strings.Contains(line, `"Action":"`) {
		return gjson.Result{}, false
	}
	event := gjson.Parse(line)
	return event, event.Get("Package").Exists() || event.Get("ImportPath").Exists()
}

func (g *goReader) readEvent(event gjson.Result) {
	pkg, test, status := event.Get("Package").Str, event.Get("Test").Str, statusOf(event.Get("Action").Str)
	if pkg == "" || status == "" {
		return
	}
	g.seen, g.verbose = true, true
	if test != "" {
		g.record(pkg+"."+test, status)
		return
	}
	g.broken = g.broken || status == failed
	g.notePackage(pkg, !event.Get("FailedBuild").Exists())
}

func (g *goReader) notePackage(name string, built bool) {
	if g.built == nil {
		g.built = map[string]bool{}
	}
	// "FAIL ./... [setup failed]" names a pattern, and no package.
	if len(g.built) < maxNames && !strings.HasPrefix(name, ".") {
		g.built[clip(name, maxNameLength)] = built
	}
}

// result settles what a bare "ok" means. Under Instrument it is a package that exited before its first
// test. It looks the same when the check replaced GOFLAGS, so it counts as one passed test only
// where the output shows that to be possible.
func (g *goReader) result() *tally {
	g.absorb(&g.batch, "") // a test binary that was run directly
	result := g.tally
	if g.plain && !g.verbose {
		result.listed.passed += g.silent
		result.names = nil
	}
	return &result
}
