package domain

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// SavedText decodes a file as an editor or a shell saved it, in UTF-8 or what its byte-order mark
// says, and ends its lines with line feeds. The result may still fail IsText.
func SavedText(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // no decoder of these fails
	return lineEnds.Replace(string(text))
}

// IsText reports whether JSON, a database and a program's arguments can all carry text unchanged.
func IsText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }
