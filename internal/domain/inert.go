package domain

import (
	"regexp"
	"strings"
)

var (
	// A mention's sign follows no letter or digit, which sets it apart from an e-mail address.
	mention  = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9])`)
	closing  = regexp.MustCompile(`(?i)(?:^|[^a-z])(clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))`)
	leadIn   = regexp.MustCompile(`(?i)^[\s:*_\[(<]*(?:issues?\s+)?`)
	anyIssue = regexp.MustCompile(`(?i)^(?:[\w./-]*#\d|gh-\d|https?://\S+/(?:issues|pull)/\d)`)
	skipsCI  = regexp.MustCompile(`(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]`)
	trailer  = regexp.MustCompile(`(?im)^skip-checks:`)
)

// Inert rewrites text so that a git host takes no action on it: it mentions nobody, closes no issue and skips no CI. It is Visible too.
func Inert(text string) string {
	text = mention.ReplaceAllString(Visible(text), "$1@\u200b$2")
	text = skipsCI.ReplaceAllString(closingNothing(text), "($1)")
	return trailer.ReplaceAllString(text, "skip checks:")
}

// closingNothing turns each word that would close an issue into one that refers to it.
func closingNothing(text string) string {
	// No host, owner and repository are longer together. Without a bound, many such words would take quadratic time.
	const longestReference = 512
	var out strings.Builder
	done := 0
	for _, match := range closing.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		rest := text[end+len(leadIn.FindString(text[end:])):]
		if anyIssue.MatchString(rest[:min(len(rest), longestReference)]) {
			out.WriteString(text[done:start] + "Refs")
			done = end
		}
	}
	return out.String() + text[done:]
}
