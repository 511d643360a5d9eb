package evaluate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// repeatBelow is the longest pass that is run again only to look for flakiness.
const repeatBelow = 5 * time.Minute

// observation is one run of one check.
type observation struct {
	ID string `json:"criterionId"`
	// Finding and Met are the verdict of any evaluator but a plain command.
	Finding string `json:"finding,omitempty"`
	Met     bool   `json:"met,omitempty"`

	ExitCode int               `json:"exitCode"`
	Tests    domain.TestReport `json:"tests"`
	// Piped says that the exit status may be that of tee or tail, and not the runner's.
	Piped bool `json:"piped,omitempty"`
	// Trouble is what kept the check from running to its end.
	Trouble string          `json:"trouble,omitempty"`
	NotRun  bool            `json:"notRun,omitempty"` // setup or a service failed before it
	Excerpt string          `json:"excerpt,omitempty"`
	Took    domain.Duration `json:"took"`
	Log     string          `json:"log,omitempty"` // an artifact id

	document, picture []byte // until they are kept as artifacts
}

func (o observation) passed() bool {
	if o.Finding != "" {
		return o.Trouble == "" && o.Met
	}
	return o.Trouble == "" && o.ExitCode == 0 && !o.Tests.Empty() && !o.testsFailed()
}

// testsFailed trusts a runner's exit status over its output, in which a test may
// have printed anything, unless the shell line may have hidden that status.
func (o observation) testsFailed() bool { return o.Tests.Failed > 0 && (o.ExitCode != 0 || o.Piped) }

// broke reports a failure that says something about the code, as running no test does not.
func (o observation) broke() bool { return !o.passed() && (o.Trouble != "" || !o.Tests.Empty()) }

func (o observation) summary() string {
	switch tests := o.Tests; {
	case o.Trouble != "":
		return "failed: " + o.Trouble
	case o.Finding != "" && o.Met:
		return "passed: " + o.Finding
	case o.Finding != "":
		return "failed: " + o.Finding
	case tests.Empty():
		return "failed: it ran no tests"
	case tests.Ran() == 1 && len(tests.Tests) == 0 && o.ExitCode != 0: // a build that broke counts as one test
		return fmt.Sprintf("failed with exit status %d", o.ExitCode)
	case o.testsFailed():
		return fmt.Sprintf("failed: %d of %s", tests.Failed, domain.Count(tests.Ran(), "test"))
	case o.ExitCode != 0:
		return fmt.Sprintf("failed with exit status %d", o.ExitCode)
	case tests.Skipped > 0:
		return fmt.Sprintf("passed: %s, %d skipped", domain.Count(tests.Passed, "test"), tests.Skipped)
	case tests.Passed > 0:
		return "passed: " + domain.Count(tests.Passed, "test")
	default:
		return "passed"
	}
}

// pass is one run of all checks, in the order of the criteria.
type pass struct {
	Tree   string        `json:"tree"`
	Commit string        `json:"commit"`
	Checks []observation `json:"checks"`
}

// before reports a pass on the base's code.
func (p pass) before() bool { return strings.HasPrefix(p.Tree, onBase) }

func (p pass) worthRepeating() bool {
	var took time.Duration
	for _, check := range p.Checks {
		took += check.Took.Std()
	}
	return len(p.Checks) > 0 && took < repeatBelow
}

// series is repeated passes on one commit.
type series []pass

// verdict is Inconclusive when check i both passed and failed.
func (s series) verdict(i int) domain.Verdict {
	passes := 0
	for _, p := range s {
		if p.Checks[i].passed() {
			passes++
		}
	}
	switch passes {
	case 0:
		return domain.Failed
	case len(s):
		return domain.Passed
	default:
		return domain.Inconclusive
	}
}

// worst returns a failing run of check i if there is one.
func (s series) worst(i int) observation {
	return s[max(0, slices.IndexFunc(s, func(p pass) bool { return !p.Checks[i].passed() }))].Checks[i]
}

func (s series) summary(i int) string {
	if s.verdict(i) == domain.Inconclusive {
		return "is flaky: it passed, and on the same code it " + s.worst(i).summary()
	}
	return s.worst(i).summary()
}

// vanished names the tests of check i that ran in every pass of s, and did not
// in now. For a runner that gives no names, it compares the counts.
func (s series) vanished(i int, now observation) []string {
	before := s[0].Checks[i].Tests
	ran := func(report domain.TestReport, name string) bool {
		return report.Tests[name] == domain.TestPassed || report.Tests[name] == domain.TestFailed
	}
	var names []string
	for name := range before.Tests {
		always := !slices.ContainsFunc(s, func(p pass) bool { return !ran(p.Checks[i].Tests, name) })
		if always && !ran(now.Tests, name) {
			names = append(names, name)
		}
	}
	for name, built := range before.Packages {
		if _, listed := now.Tests.Packages[name]; !built && !listed {
			names = append(names, name+" (it did not build on the base)")
		}
	}
	slices.Sort(names)
	// A failure without a name may be a broken build, so with none passed the count says nothing.
	if len(before.Tests) == 0 && before.Passed > 0 && now.Tests.Ran() < before.Ran() {
		names = append(names, fmt.Sprintf("(%d of %s; the runner gives no names)", before.Ran()-now.Tests.Ran(), domain.Count(before.Ran(), "test")))
	}
	return names
}
