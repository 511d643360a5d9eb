package testreport

import (
	"regexp"
	"strings"

	"agentos/internal/domain"
)

const pytestOutcome = `(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)`

var (
	pytestStart    = regexp.MustCompile(`^=+ (test session starts|short test summary info) =+$|^[.sxXFE]+ +\[100%\]$`)
	pytestListed   = regexp.MustCompile(`^(?:\[gw\d+\] \[ *\d+%\] )?` + pytestOutcome + ` (\S+\.\w+::[^\s\[]+(?:\[.*?\])?)(?: - .*| [^\]]*)?$`)
	pytestVerbose  = regexp.MustCompile(`^(\S+\.\w+::\S.*?)(?: <- \S+)? ` + pytestOutcome + `(?: \(.*\))?(?: +\[ *\d+%\])?$`)
	pytestBroken   = regexp.MustCompile(`^(ImportError while loading conftest |INTERNALERROR>|_+ ERROR collecting )`)
	pytestTotals   = regexp.MustCompile(`^(?:=+ )?(no tests ran|(?:\d+ (?:subtests )?[a-z]+(?:, )?)+) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestOutcomes = regexp.MustCompile(`no tests ran|\d (passed|failed|skipped|deselected|xfailed|xpassed)`)
)

type pytestReader struct{ tally }

func (p *pytestReader) read(line string) {
	if m := pytestListed.FindStringSubmatch(line); m != nil {
		p.name(m[2], statusOf(m[1]))
	} else if m := matchAfter(pytestVerbose, "::", line); m != nil {
		p.name(m[1], statusOf(m[2]))
	} else if m := pytestTotals.FindStringSubmatch(line); m != nil && (p.seen || pytestOutcomes.MatchString(m[1])) {
		p.summarizePhrases(m[1])
	} else if pytestStart.MatchString(line) {
		p.seen = true
	} else if pytestBroken.MatchString(line) {
		p.seen, p.broken = true, true
	}
}

// result counts by name, because pytest may list a test twice, and with -qq gives no totals.
func (p *pytestReader) result() *tally {
	result := p.tally
	result.listed = p.named()
	return &result
}

var (
	unittestStart  = regexp.MustCompile(`^ *(\w+) \((\w+(?:\.\w+)+)\)`)
	unittestResult = regexp.MustCompile(`(?:^| \.\.\. )(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?: ['"].*)?$`)
	unittestRan    = regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestEnd    = regexp.MustCompile(`^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`)
	unittestCount  = regexp.MustCompile(`(\w[a-z ]*)=(\d+)`)
	unittestWords  = map[string]domain.TestStatus{
		"expected failure": skipped, "expected failures": skipped, "unexpected success": failed, "unexpected successes": failed,
	}
)

type unittestReader struct {
	tally
	current string // the test whose result is still to come
	ran     *int   // the total that awaits its verdict line
}

func (u *unittestReader) read(line string) {
	if m := unittestStart.FindStringSubmatch(line); m != nil {
		// Before Python 3.11 the brackets held only the class.
		u.current = strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]
	}
	if u.current != "" {
		if m := unittestResult.FindStringSubmatch(line); m != nil {
			if !strings.HasPrefix(u.current, "unittest.loader.") { // stands in for a module that did not import
				u.name(u.current, unittestStatus(m[1]))
			}
			u.current = ""
		}
	}
	if m := unittestRan.FindStringSubmatch(line); m != nil {
		u.ran = new(number(m[1]))
	} else if m := unittestEnd.FindStringSubmatch(line); m != nil && u.ran != nil {
		rest := *u.ran
		for _, count := range unittestCount.FindAllStringSubmatch(m[1], -1) {
			u.summarize(unittestStatus(count[1]), number(count[2]))
			rest -= number(count[2])
		}
		u.summarize(passed, max(0, rest)) // subtests fail, and are skipped, one by one
		u.ran = nil
	}
}

// result makes up for totals in which a test's subtests hide the tests that passed.
func (u *unittestReader) result() *tally {
	result := u.tally
	if u.summary != nil {
		result.summary = &counts{max(u.summary.passed, u.named().passed), u.summary.failed, u.summary.skipped}
	}
	return &result
}

func unittestStatus(word string) domain.TestStatus {
	if status, ok := unittestWords[word]; ok {
		return status
	}
	return statusOf(word)
}
