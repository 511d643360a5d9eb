package testreport

import (
	_ "embed" // for the script
)

//go:embed instrument.sh
var instrumentScript string

// Instrument returns a command that runs check with settings that make the usual runners name
// their tests, without changing what they run or conclude. reportDir is an existing folder outside
// the checkout, for this check alone; give its XML files to AddJUnit.
func Instrument(check, reportDir string) []string {
	return []string{"/bin/sh", "-c", instrumentScript, "sh", reportDir, check}
}
