package domain

// TestStatus is how one test ended.
type TestStatus string

// The ways a test can end.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// TestReport is what the test runners under one check reported.
type TestReport struct {
	// Runners is empty when no test runner was recognised, as for a linter.
	Runners []string `json:"runners,omitempty"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"`
	Skipped int      `json:"skipped"`
	// Tests is keyed by a name that is stable between runs. Some runners give only counts.
	Tests map[string]TestStatus `json:"tests,omitempty"`
	// Packages says of each Go package whether it built. One that did not cannot name its tests.
	Packages map[string]bool `json:"packages,omitempty"`
}

// Ran is the number of tests that executed.
func (r TestReport) Ran() int { return r.Passed + r.Failed }

// Empty reports whether a test runner ran and executed no test.
func (r TestReport) Empty() bool { return len(r.Runners) > 0 && r.Ran() == 0 }
