package testreport

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxLine is how much of one line is read; the rest is dropped.
const maxLine = 16 << 10

// cleanLine returns what a terminal would show of a line, as valid UTF-8 with no control characters but tabs.
func cleanLine(raw []byte) string {
	raw = bytes.TrimRight(raw, "\r\n")
	line := strings.ToValidUTF8(string(raw[bytes.LastIndexByte(raw, '\r')+1:]), "\ufffd")
	if strings.ContainsFunc(line, isControl) {
		line = strings.Map(func(r rune) rune {
			if isControl(r) {
				return -1
			}
			return r
		}, ansi.Strip(line))
	}
	return strings.TrimRight(line, " \t")
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r >= 0x7f && r <= 0x9f }

// clip returns at most limit bytes of text, in memory of their own and ending on a whole character.
func clip(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// outline tracks the nested headings above a line.
type outline []string

const maxOutlineDepth = 32

// enter sets the heading at a depth, counted from zero. One that skips a level is stray output.
func (o *outline) enter(depth int, title string) {
	if depth >= 0 && depth <= len(*o) && depth < maxOutlineDepth {
		*o = append((*o)[:depth], clip(title, maxNameLength))
	}
}

// qualify returns a title at a depth with the headings above it.
func (o outline) qualify(depth int, title string) string {
	depth = max(0, min(depth, len(o)))
	return strings.Join(append(o[:depth:depth], title), " > ")
}
