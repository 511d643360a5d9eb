// Package words reduces text to what a search compares. It is pure.
package words

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
)

// longest is the length from which a word is a hash or a blob, and no word.
const longest = 48

// Stems returns the first most distinct stems of a text, without English's commonest words.
// In scripts that put no space between words, each character counts as one.
func Stems(text string, most int) []string {
	var stems []string
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(spaced(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if len(word) > longest || english.IsStopWord(word) {
			continue
		}
		if stem := english.Stem(word, true); !seen[stem] {
			if seen[stem], stems = true, append(stems, stem); len(stems) == most {
				break
			}
		}
	}
	return stems
}

func spaced(text string) string {
	var out strings.Builder
	for _, r := range strings.ToLower(text) {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			out.WriteString(" " + string(r) + " ")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Alike reports whether two texts share at least half of all their stems.
func Alike(a, b string) bool {
	these, those := Stems(a, -1), Stems(b, -1)
	shared := len(slices.DeleteFunc(slices.Clone(these), func(stem string) bool { return !slices.Contains(those, stem) }))
	return shared > 0 && 2*shared >= len(these)+len(those)-shared
}

// Plain folds case and white space, for telling whether two texts are the same.
func Plain(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
