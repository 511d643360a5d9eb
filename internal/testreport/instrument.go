package testreport

import (
	_ "embed" // for the script
	"strings"
)

//go:embed instrument.sh
var instrumentScript string

// Instrument returns a shell line that runs check with settings that make the usual runners name
// their tests, without changing what they run or conclude. reportDir is an existing folder outside
// the checkout, for this check alone; give its XML files to AddJUnit.
func Instrument(check, reportDir string) string {
	return "set -- " + quote(reportDir) + " " + quote(check) + "\n" + instrumentScript
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
