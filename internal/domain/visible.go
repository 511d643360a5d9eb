package domain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// acts reports whether a terminal or a page would act on r and not show it, or reorder text because of it.
func acts(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colour.ReplaceAllString(text, "")
}

// Visible makes anyone's text safe to show. Colours are dropped, and any other control
// character is written as JSON does, so that none can hide what follows it and JSON stays valid.
func Visible(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range strings.ReplaceAll(uncoloured(text), "\r\n", "\n") {
		if acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
