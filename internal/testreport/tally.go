package testreport

import (
	"regexp"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

const (
	passed  = domain.TestPassed
	failed  = domain.TestFailed
	skipped = domain.TestSkipped
)

// Beyond these bounds tests are still counted, but not named in full.
const (
	maxNames      = 100_000
	maxNameLength = 400
)

type counts struct{ passed, failed, skipped int }

func (c *counts) add(status domain.TestStatus, n int) {
	switch status {
	case passed:
		c.passed += n
	case failed:
		c.failed += n
	case skipped:
		c.skipped += n
	}
}

func (c *counts) addAll(other counts) {
	c.passed += other.passed
	c.failed += other.failed
	c.skipped += other.skipped
}

// tally is what one runner reported, over all its invocations in a check.
type tally struct {
	seen    bool // the runner certainly ran
	broken  bool // something failed outside any test: a build, an import, a crash
	names   map[string]domain.TestStatus
	repeats map[string]int
	listed  counts  // tests that were reported one by one
	summary *counts // the runner's own totals, which win
}

// name notes a status without counting a test. A repeated name keeps its most telling status.
func (t *tally) name(name string, status domain.TestStatus) {
	name = stableName(name)
	old, known := t.names[name]
	if known && (old == failed || status == skipped) || !known && len(t.names) >= maxNames {
		return
	}
	if t.names == nil {
		t.names = map[string]domain.TestStatus{}
	}
	t.names[name] = status
}

// record counts a test whose name is unique.
func (t *tally) record(name string, status domain.TestStatus) {
	t.listed.add(status, 1)
	t.name(name, status)
}

// recordNumbered counts a test whose name others may share, and numbers the later ones.
func (t *tally) recordNumbered(name string, status domain.TestStatus) {
	name = stableName(name)
	if _, taken := t.names[name]; taken {
		if t.repeats == nil {
			t.repeats = map[string]int{}
		}
		t.repeats[name]++
		name += " #" + strconv.Itoa(t.repeats[name]+1)
	}
	t.record(name, status)
}

// absorb moves in the tests of a batch that could not be attributed until now.
func (t *tally) absorb(batch *tally, prefix string) {
	t.listed.addAll(batch.listed)
	for name, status := range batch.names {
		t.name(prefix+name, status)
	}
	*batch = tally{}
}

func (t *tally) summarize(status domain.TestStatus, n int) {
	t.seen = true
	if t.summary == nil {
		t.summary = &counts{}
	}
	t.summary.add(status, n)
}

var countPhrase = regexp.MustCompile(`(\d+) ([a-z]+)`)

// summarizePhrases adds totals written as "3 passed, 1 failed".
func (t *tally) summarizePhrases(text string) {
	t.summarize(passed, 0)
	for _, phrase := range countPhrase.FindAllStringSubmatch(text, -1) {
		t.summarize(statusWords[phrase[2]], number(phrase[1]))
	}
}

func (t *tally) named() counts {
	var named counts
	for _, status := range t.names {
		named.add(status, 1)
	}
	return named
}

func (t *tally) totals() counts {
	total := t.listed
	if t.summary != nil {
		total = *t.summary
	}
	if t.broken {
		total.failed = max(total.failed, 1)
	}
	return total
}

// statusWords holds the runners' words and marks for how a test ended. An expected failure
// proves nothing about the code, so it counts as skipped.
var statusWords = map[string]domain.TestStatus{
	"ok": passed, "pass": passed, "passed": passed, "passing": passed, "flaky": passed, "xpass": passed, "xpassed": passed,
	"✓": passed, "✔": passed, "√": passed,
	"fail": failed, "failed": failed, "failing": failed, "failure": failed, "failures": failed, "error": failed, "errors": failed,
	"cancelled": failed, "interrupted": failed, "timed": failed,
	"❯": failed, "✕": failed, "×": failed, "✖": failed, "✘": failed,
	"skip": skipped, "skipped": skipped, "ignored": skipped, "pending": skipped, "todo": skipped, "did": skipped,
	"xfail": skipped, "xfailed": skipped,
	"○": skipped, "✎": skipped, "↓": skipped, "□": skipped, "-": skipped, "﹣": skipped,
}

func statusOf(word string) domain.TestStatus { return statusWords[strings.ToLower(word)] }

// number reads a count. One that no runner could reach is zero, so that sums cannot overflow.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// stableName removes what tests put in their names that differs between runs.
func stableName(name string) string {
	if strings.Contains(name, "/tmp/") || strings.Contains(name, "0x") {
		name = address.ReplaceAllString(tempPath.ReplaceAllString(name, "/tmp/_"), "0x_")
	}
	return clip(name, maxNameLength)
}
