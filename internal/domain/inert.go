package domain

import "regexp"

var (
	// A mention's sign follows no letter or digit, which sets it apart from an e-mail address.
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9])`)
	closing = regexp.MustCompile(`(?i)(^|[^a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))([\s:*_\[(<]*(?:issues?\s+)?(?:[\w./-]*#\d|gh-\d|https?://\S+/(?:issues|pull)/\d))`)
	skipsCI = regexp.MustCompile(`(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]`)
	trailer = regexp.MustCompile(`(?im)^skip-checks:`)
)

// Inert rewrites text so that a git host takes no action on it: it mentions nobody, closes no issue and skips no CI.
func Inert(text string) string {
	for before := ""; before != text; {
		before = text
		text = mention.ReplaceAllString(text, "$1@\u200b$2")
		text = closing.ReplaceAllString(text, "${1}Refs$2")
		text = skipsCI.ReplaceAllString(text, "($1)")
		text = trailer.ReplaceAllString(text, "skip checks:")
	}
	return text
}
