package testreport

import "path"

// Env returns variables that make the usual runners name their tests without changing what they
// run or conclude. A value is meant to be appended, after a space, to one that is already set.
// reportDir is an empty folder outside the checkout; give its XML files to AddJUnit.
func Env(reportDir string) map[string]string {
	return map[string]string{
		// Only go test knows these two. A plain -v would make go build talk as well.
		"GOFLAGS":             "-count=1 -test.v",
		"GOTESTSUM_JUNITFILE": path.Join(reportDir, "gotestsum.xml"),
		// The closing summary lists tests at any verbosity, and once for each pytest in the check.
		"PYTEST_ADDOPTS": "-rfEpxX",
	}
}
