package domain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip shortens text to about limit bytes of valid UTF-8, keeping its start and its end.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Headline returns the first line of text, in at most limit characters. It is fit for a name or a title
// anywhere: it has no colours or bidi marks, and U+FFFD in place of any other control character.
func Headline(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(uncoloured(text)), "\n")
	line = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case !acts(r):
			return r
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return utf8.RuneError
	}, strings.TrimSpace(line)))
	if utf8.RuneCountInString(line) > limit {
		return string([]rune(line[:min(len(line), limit*utf8.UTFMax)])[:limit-1]) + "…"
	}
	return line
}

// Count writes "1 test", "2 tests" or "2 entries".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, cut := strings.CutSuffix(noun, "ry"); cut {
		noun = stem + "rie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Short abbreviates a commit id.
func Short(commit string) string { return commit[:min(len(commit), 10)] }
