package testreport

import (
	"regexp"
	"strings"
)

var (
	cargoBinary  = regexp.MustCompile(`^ +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$`)
	cargoTest    = regexp.MustCompile(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\.(?: (.*))?$`)
	cargoOutcome = regexp.MustCompile(`^(ok|FAILED|ignored)(?:$|, | <)`)
	cargoTotals  = regexp.MustCompile(`^test result: \w+\. (\d+ passed; .*)`)
)

type cargoReader struct {
	tally
	binary  string
	current string // with --nocapture, a test's output comes before its outcome
}

func (c *cargoReader) read(line string) {
	outcome := line
	if m := cargoBinary.FindStringSubmatch(line); m != nil {
		if c.binary = m[2] + " " + m[1]; m[3] != "" {
			c.binary = m[3] + " doc"
		}
	} else if m := cargoTotals.FindStringSubmatch(line); m != nil {
		c.summarizePhrases(m[1])
		c.current = ""
	} else if m := cargoTest.FindStringSubmatch(line); m != nil {
		c.current, outcome = strings.TrimPrefix(c.binary+": "+m[1], ": "), m[2]
	} else if strings.HasPrefix(line, "error: test failed, to rerun") || strings.HasPrefix(line, "error: doctest failed, to rerun") {
		c.seen, c.broken = true, true
	} else if strings.HasPrefix(line, "error: could not compile `") {
		c.broken = true
	}
	if m := cargoOutcome.FindStringSubmatch(outcome); m != nil && c.current != "" {
		c.recordNumbered(c.current, statusOf(m[1]))
		c.current = ""
	}
}

var (
	nextestTest   = regexp.MustCompile(`^ *(?:TRY \d+ )?(PASS|LEAK|FAIL|SKIP|TIMEOUT|ABORT|SIG[A-Z]+) \[[ \d.s]*\] (?:\([ \d/─]+\) )?(\S+) +(\S+)$`)
	nextestTotals = regexp.MustCompile(`^ +Summary \[ *[\d.]+s\] [\d/]+ tests? run: (.*)`)
	nextestAsides = regexp.MustCompile(`\(.*?\)`)
)

type nextestReader struct{ tally }

func (n *nextestReader) read(line string) {
	if m := nextestTest.FindStringSubmatch(line); m != nil {
		name := m[2] + " " + m[3]
		delete(n.names, name) // a retry overrules the earlier tries
		switch m[1] {
		case "PASS", "LEAK":
			n.name(name, passed)
		case "SKIP":
			n.name(name, skipped)
		default:
			n.name(name, failed)
		}
	} else if m := nextestTotals.FindStringSubmatch(line); m != nil {
		n.summarizePhrases(nextestAsides.ReplaceAllString(m[1], "")) // "(1 flaky)" is among the passed
	}
}
