package testreport

import (
	"regexp"
	"strings"
)

var (
	playwrightStart    = regexp.MustCompile(`^Running \d+ tests? using \d+ workers?`)
	playwrightTest     = regexp.MustCompile(`^  ([✓✘-]) +\d+ (.+ › .*?)(?: \(retry #\d+\))?(?: \([\d.]+(?:ms|s|m|h)\))?$`)
	playwrightPosition = regexp.MustCompile(`:\d+:\d+ › `)
	playwrightTotal    = regexp.MustCompile(`^  (\d+) (passed|failed|flaky|skipped|interrupted|did not run)(?: \(.*\))?$`)
)

type playwrightReader struct {
	tally
	sawError bool
}

func (p *playwrightReader) read(line string) {
	if playwrightStart.MatchString(line) {
		p.seen = true
	} else if line == "Error: No tests found" || line == "Error: No tests found." {
		// It says the same when the files did not load, after their errors.
		p.seen, p.broken = true, p.broken || p.sawError
	} else if m := playwrightTest.FindStringSubmatch(line); m != nil && p.seen {
		name := playwrightPosition.ReplaceAllString(m[2], " › ")
		delete(p.names, name) // a retry overrules the earlier tries
		p.name(name, statusOf(m[1]))
	} else if p.seen && playwrightTotal.MatchString(line) {
		p.summarizePhrases(line)
	} else if indentOf(line) == 0 && strings.Contains(line, "Error: ") {
		p.sawError = true
	}
}
