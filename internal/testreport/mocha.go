package testreport

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	mochaTest    = regexp.MustCompile(`^(?:  )+(?:([✓✔√-])|\d+\)) (.*?)(?: \(\d+m?s\))?$`)
	mochaPassing = regexp.MustCompile(`^  (\d+) passing \(\d+\w+\)$`)
	mochaOthers  = regexp.MustCompile(`^  (\d+) (pending|failing)$`)
)

// mochaReader reads the spec reporter's outline, and the totals that most reporters share.
type mochaReader struct {
	tally
	batch      tally // lines that are tests only if Mocha's totals follow
	headings   outline
	afterBlank bool
	inValue    bool // inside an object or array that a test printed
	inTotals   bool
	failures   int // reports of failures still to come, which look like failed tests
}

func (m *mochaReader) read(line string) {
	depth := indentOf(line)/2 - 1
	others := mochaOthers.FindStringSubmatch(line)
	m.inTotals = m.inTotals && others != nil
	if passing := mochaPassing.FindStringSubmatch(line); passing != nil {
		m.summarize(passed, number(passing[1]))
		m.absorb(&m.batch, "")
		m.inTotals, m.headings = true, nil
	} else if m.inTotals {
		m.summarize(statusOf(others[2]), number(others[1]))
		if others[2] == "failing" {
			m.failures = number(others[1])
		}
	} else if test := mochaTest.FindStringSubmatch(line); test != nil {
		if test[1] == "" && depth == 0 && m.failures > 0 {
			m.failures--
		} else if depth <= len(m.headings) && !strings.HasPrefix(test[2], `"`) { // a failed hook is quoted
			m.batch.recordNumbered(m.headings.qualify(depth, test[2]), cmp.Or(statusOf(test[1]), failed))
		}
	} else {
		m.readOther(line, depth)
	}
	if m.afterBlank = line == ""; depth < 0 {
		m.inValue = strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[")
	}
}

func (m *mochaReader) readOther(line string, depth int) {
	switch {
	case strings.HasPrefix(line, " Exception during run:"):
		m.seen, m.broken = true, true
	case endsOtherRunner(line):
		m.batch, m.headings = tally{}, nil
	case indentOf(line)%2 == 0 && (depth > 0 || m.afterBlank || len(m.headings) == 0) && !m.inValue:
		m.headings.enter(depth, strings.TrimSpace(line))
	}
}

func endsOtherRunner(line string) bool {
	return jestSuites.MatchString(line) || vitestFiles.MatchString(line) || playwrightTotal.MatchString(line) || strings.HasPrefix(line, "ℹ tests ")
}
