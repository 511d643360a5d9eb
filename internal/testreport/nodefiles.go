package testreport

import (
	"bytes"
	"regexp"
	"strings"
)

// maxNodeFiles bounds the files that are read for one runner.
const maxNodeFiles = 500

var (
	nodeFileName = regexp.MustCompile(`^(/.*|\S*(test|spec)\S*)\.[cm]?[jt]s$`)
	asserts      = regexp.MustCompile(`\b(assert|expect|should|throw|exitCode)\b|process\.exit\(\s*[^0\s)]`)
)

// dropEmptyNodeFiles undoes a habit of node --test: it reports a file that ran no test, or exited
// before its first, as one passed test. That is right only for a script that asserts on its own.
func (t *tally) dropEmptyNodeFiles(read func(path string) ([]byte, bool)) {
	left := maxNodeFiles
	for name, status := range t.names {
		if status != passed || !nodeFileName.MatchString(name) || strings.Contains(name, "fixture") {
			continue
		}
		if left--; left < 0 {
			return
		}
		if source, ok := read(name); ok && (bytes.Contains(source, []byte("node:test")) || !asserts.Match(source)) {
			delete(t.names, name)
			t.listed.passed--
			if t.summary != nil {
				t.summary.passed = max(0, t.summary.passed-1)
			}
		}
	}
}
