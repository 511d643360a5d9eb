package domain

import (
	"fmt"
	"strings"
)

// Clip shortens text to about limit bytes of valid UTF-8, keeping its start and its end.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Headline returns the first line of text, in at most limit characters.
func Headline(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(strings.TrimSpace(line)); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return strings.TrimSpace(line)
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
