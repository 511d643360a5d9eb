package testreport

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
)

var (
	tempPath = regexp.MustCompile(`(/var)?/tmp/[^\s'"():,\]]+`)
	address  = regexp.MustCompile(`0x[0-9a-fA-F]{9,}`)

	// incidental matches what differs between two runs that failed for the same reason.
	incidental = regexp.MustCompile(strings.Join([]string{
		tempPath.String(), address.String(), `\+0x[0-9a-f]+`,
		`\d{4}[-/]\d\d[-/]\d\d[T _][\d:_]{5,8}([.,_]\d+)?(Z|[-+]\d\d:?\d\d)?`, `\d+:\d\d:\d\d([.,]\d+)?`,
		`\b(\d+(\.\d+)? ?(ns|µs|us|ms|s|m|h|secs?|seconds?))+\b`, `duration_ms:? [\d.]+`,
		`(?i:seed|shuffle|pid|goroutine|process|port)[ :=]+-?\d+`, `' \(\d+\) panicked`, `\(node:\d+\)`, `\bgw\d+`,
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, `-[0-9a-f]{16}\b`, `(localhost|127\.0\.0\.1|\[::1?\]):\d+`,
		// An edit moves lines, and a new passing test changes totals, without touching the failure.
		`\.[A-Za-z]+:\d+(:\d+)?`, `\bline \d+`, `^[\s>]*\d+ ?\|`, `\bnot ok \d+`, `\(\d+/\d+\)`,
		`\d+ (passed|passing|total|items?|tests?|filtered)`, `^[#ℹ] (tests|pass|suites) \d+`, `^1\.\.\d+`,
		`[.sxXFE]+ +\[ *\d+%\]`, `[-=_⎯ ]{2,}`,
	}, "|"))
)

// Signature is equal for two runs that failed in the same way: the same tests with the same
// messages, in any order. Times, addresses, temporary paths, seeds and line numbers do not count.
func Signature(report domain.TestReport, excerpt string) string {
	var facts []string
	for name, status := range report.Tests {
		if status == failed {
			facts = append(facts, "failed "+name)
		}
	}
	for line := range strings.Lines(excerpt) {
		if fact := strings.Join(strings.Fields(incidental.ReplaceAllString(line, " ")), " "); fact != "" {
			facts = append(facts, fact)
		}
	}
	slices.Sort(facts)
	digest := sha256.Sum256([]byte(strings.Join(slices.Compact(facts), "\n")))
	return hex.EncodeToString(digest[:8])
}
