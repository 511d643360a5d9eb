package testreport

import (
	"regexp"
	"strings"
)

// Jest and Vitest list single tests or only files depending on how many files there are, what
// failed and what was slow. So that names stay comparable between runs, files stand for their
// tests unless a verbose reporter was asked for.

const jsDuration = `(?: \(?[\d.]+ ?m?s\)?)?`

var (
	jestFile   = regexp.MustCompile(`^ ?(PASS|FAIL) +(?:\./)?(.+\.[cm]?[jt]sx?)(?: \(.*\))?$`)
	jestTest   = regexp.MustCompile(`^ +([✓✕√×]|○ skipped|✎ todo) (.*?)` + jsDuration + `$`)
	jestSuites = regexp.MustCompile(`^Test Suites: +(\d+ failed)?`)
	jestTotals = regexp.MustCompile(`^Tests: +(.*\d+ total)$`)
)

type jestReader struct {
	tally
	files, tests tally // of the current invocation
	file         string
	headings     outline
}

func (j *jestReader) read(line string) {
	if m := jestFile.FindStringSubmatch(line); m != nil {
		j.file, j.headings = m[2], nil
		j.files.record(j.file, statusOf(m[1]))
	} else if m := jestSuites.FindStringSubmatch(line); m != nil {
		j.seen, j.broken = true, j.broken || m[1] != ""
	} else if m := jestTotals.FindStringSubmatch(line); m != nil && j.seen {
		j.summarizePhrases(m[1])
		if len(j.files.names) > 1 {
			j.absorb(&j.tests, "")
		}
		j.absorb(&j.files, "")
		j.tests = tally{}
	} else if strings.HasPrefix(line, "No tests found, exiting with code") || strings.HasPrefix(line, "No tests found related to") {
		j.summarize(passed, 0)
	} else if j.file != "" {
		j.readListing(line)
	}
}

// readListing reads the outline below a file's name, which ends at a blank line.
func (j *jestReader) readListing(line string) {
	depth := indentOf(line)/2 - 1
	if m := jestTest.FindStringSubmatch(line); m != nil {
		mark, _, _ := strings.Cut(m[1], " ")
		j.tests.recordNumbered(j.file+" > "+j.headings.qualify(depth, m[2]), statusOf(mark))
	} else if depth < 0 {
		j.file = ""
	} else {
		j.headings.enter(depth, strings.TrimSpace(line))
	}
}

var (
	vitestFile   = regexp.MustCompile(`^ ([✓❯↓]) +(.+?) +\(\d+ tests?(?: \| .*?)?\)`)
	vitestTest   = regexp.MustCompile(`^ ([✓×↓□]) +(.+? > .*?)` + jsDuration + `(?: \(retry x\d+\))?$`)
	vitestFiles  = regexp.MustCompile(`^ Test Files  (\d+ failed)?`)
	vitestTotals = regexp.MustCompile(`^      Tests  (no tests|\d+ .*\))$`)
	vitestErrors = regexp.MustCompile(`^     Errors  \d+ errors?$`)
)

type vitestReader struct{ tally }

func (v *vitestReader) read(line string) {
	if m := vitestFile.FindStringSubmatch(line); m != nil {
		v.name(m[2], statusOf(m[1]))
	} else if m := vitestTest.FindStringSubmatch(line); m != nil {
		v.recordNumbered(m[2], statusOf(m[1]))
	} else if m := vitestFiles.FindStringSubmatch(line); m != nil {
		v.seen, v.broken = true, v.broken || m[1] != ""
	} else if m := vitestTotals.FindStringSubmatch(line); m != nil {
		v.summarizePhrases(m[1])
	} else if v.seen && vitestErrors.MatchString(line) {
		v.broken = true
	} else if strings.HasPrefix(line, "No test files found, exiting with code") {
		v.summarize(passed, 0)
	}
}
