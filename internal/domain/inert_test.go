package domain

import "testing"

func TestInertTextMentionsNobodyAndClosesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"ask @ann, (@acme/team) and _@bob@eve":     "ask @\u200bann, (@\u200bacme/team) and _@\u200bbob@eve",
		"Fixes #1, CLOSED: acme/app#2":             "Refs #1, Refs: acme/app#2",
		"resolves\nhttps://host/a/b/issues/3":      "Refs\nhttps://host/a/b/issues/3",
		"**fix** GH-4":                             "**Refs** GH-4",
		"Tidy [skip ci]\n\nskip-checks: true":      "Tidy (skip ci)\n\nskip checks: true",
		"Fix the prefix #5 of ann@example.com @ 9": "Fix the prefix #5 of ann@example.com @ 9",
	} {
		if got := Inert(text); got != want || Inert(got) != got {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
