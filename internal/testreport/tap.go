package testreport

import (
	"regexp"
	"strings"

	"agentos/internal/domain"
)

var (
	tapStart   = regexp.MustCompile(`^(TAP version \d+|1\.\.\d+( #.*)?)$`)
	tapSubtest = regexp.MustCompile(`^ *# Subtest: (.*)`)
	tapResult  = regexp.MustCompile(`^ *(not )?ok (\d+)(?: -)? ?(.*?)(?: ?# (?:((?i:skip|todo))\b.*|time=.*))?$`)
)

// tapReader reads the Test Anything Protocol, which node --test prints before Node 23.
type tapReader struct {
	tally
	headings outline
	depth    int // of the last result: a shallower one is its parent
	// last is held back because the details below it may reveal it as an empty suite.
	last struct {
		name   string
		status domain.TestStatus
	}
}

func (t *tapReader) read(line string) {
	depth := indentOf(line) / 4
	if m := tapResult.FindStringSubmatch(line); m != nil {
		t.flush()
		status := passed
		if m[4] != "" {
			status = skipped
		} else if m[1] != "" {
			status, t.broken = failed, t.broken || t.seen
		}
		if depth >= t.depth {
			t.last.name, t.last.status = t.headings.qualify(depth, m[3]), status
		}
		t.depth = depth
	} else if m := tapSubtest.FindStringSubmatch(line); m != nil {
		t.headings.enter(depth, m[1])
	} else if strings.TrimSpace(line) == "type: 'suite'" {
		t.last.status = ""
	} else {
		t.seen = t.seen || tapStart.MatchString(line)
		t.broken = t.broken || strings.HasPrefix(line, "Bail out!")
	}
}

func (t *tapReader) flush() {
	if t.last.status != "" {
		t.recordNumbered(t.last.name, t.last.status)
		t.last.status = ""
	}
}

func (t *tapReader) result() *tally {
	t.flush()
	return &t.tally
}

var (
	nodeSuite  = regexp.MustCompile(`^ *▶ (.*)`)
	nodeResult = regexp.MustCompile(`^ *([✔✖﹣⚠▶]) (.*) \([\d.]+ms\)( # .*)?$`)
	nodeTotal  = regexp.MustCompile(`^ℹ (pass|fail|cancelled|skipped|todo) (\d+)$`)
)

// nodeSpecReader reads the spec reporter of node --test.
type nodeSpecReader struct {
	tally
	headings outline
	inRecap  bool // among the failures that are repeated after the totals
}

func (n *nodeSpecReader) read(line string) {
	depth := indentOf(line) / 2
	if m := nodeResult.FindStringSubmatch(line); m != nil {
		status := statusOf(m[1])
		if m[3] != "" {
			status = skipped
		}
		n.inRecap = n.inRecap && m[1] != "✔"
		if depth < len(n.headings) && n.headings[depth] == m[2] {
			n.headings = n.headings[:depth]
		} else if status != "" && !n.inRecap {
			n.recordNumbered(n.headings.qualify(depth, m[2]), status)
		}
	} else if m := nodeSuite.FindStringSubmatch(line); m != nil {
		n.inRecap = false
		n.headings.enter(depth, m[1])
	} else if m := nodeTotal.FindStringSubmatch(line); m != nil {
		n.summarize(statusOf(m[1]), number(m[2]))
	} else if line == "✖ failing tests:" {
		n.inRecap = true
	}
}
