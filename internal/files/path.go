package files

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"agentos/internal/domain"
)

// The limits of a path, in bytes, and of one name in it.
const (
	MaxPath = 1024
	MaxName = 255
)

// Clean returns the one spelling of a path: absolute, in Unicode NFC, without empty
// or "." parts. A relative path is taken from the root. It refuses ".." and does not
// resolve it, so a path means the same to every check that sees it.
func Clean(path string) (string, error) {
	const plainly = "Write it like /wiki/notes.md."
	switch {
	case len(path) > 4*MaxPath: // longer than composing and tidying could mend
		return "", tooLong()
	case !utf8.ValidString(path):
		return "", domain.Problemf(domain.CodeInvalid, "the path %q is not valid UTF-8", path).Then(plainly)
	case strings.ContainsFunc(path, isControl):
		return "", domain.Problemf(domain.CodeInvalid, "the path %q has a control character", path).Then(plainly)
	case strings.Contains(path, `\`):
		return "", domain.Problemf(domain.CodeInvalid, "the path %q has a backslash", path).Then(plainly)
	}
	var names []string
	for name := range strings.SplitSeq(norm.NFC.String(path), "/") {
		switch {
		case name == "..":
			return "", domain.Problemf(domain.CodeInvalid, `the path %q has ".." in it`, path).Then("Give the whole path from the root, like /wiki/notes.md.")
		case len(name) > MaxName:
			return "", tooLong()
		case name != "" && name != ".":
			names = append(names, name)
		}
	}
	clean := "/" + strings.Join(names, "/")
	if len(clean) > MaxPath {
		return "", tooLong()
	}
	return clean, nil
}

// isControl includes the characters that break a line or reorder it, and so disguise a name.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func tooLong() error {
	return domain.Problemf(domain.CodeInvalid, "the path is over the limit of %d bytes, or of %d for one name", MaxPath, MaxName).Then("Choose a shorter one.")
}
