package domain

import (
	"encoding/binary"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// acting is written out apart from acts, which it checks.
var acting = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}]`)

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"plain é", "\x1b[31mred\x1b[0m\r\nnext", "\x1b[\x1b[0m2J\x1b]52;c;aGk=\a", "a\u202eb\u2066 \u200f", "\u009b\xff\x00\u2028", "over\rwritten"} {
		f.Add(text, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		shown, limit := Visible(text), int(size)+1
		if acting.MatchString(shown) || !utf8.ValidString(shown) || Visible(shown) != shown {
			t.Errorf("%q is shown as %q", text, shown)
		}
		if !acting.MatchString(text) && utf8.ValidString(text) && shown != text {
			t.Errorf("the harmless %q is shown as %q", text, shown)
		}
		var back string
		encoded, _ := json.Marshal(text)
		if err := json.Unmarshal([]byte(Visible(string(encoded))), &back); err != nil || back != string([]rune(text)) {
			t.Errorf("as JSON, %q comes back as %q (%v)", text, back, err)
		}
		line := Headline(text, limit)
		if Visible(line) != line || strings.Contains(line, "\n") || utf8.RuneCountInString(line) > limit || Headline(line, limit) != line {
			t.Errorf("%q has the headline %q in %d characters", text, line, limit)
		}
		if labelled := strings.ToLower(Untrusted("a source", text)); strings.Count(labelled, "</untrusted") != 1 || strings.Count(labelled, "<untrusted") != 1 {
			t.Errorf("%q leaves its label: %q", text, labelled)
		}
	})
}

func FuzzInert(f *testing.F) {
	// What GitHub documents that it acts on.
	live := regexp.MustCompile(`(?im)\B@[a-z0-9]|\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+([\w-]{1,39}/[\w.-]{1,100})?#\d|\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks:`)
	for _, text := range []string{"fix fix#1", "@@ann closes:\n a/b#2", "[[skip ci]]", "fix\x1b[0mes #1", "x\r\nskip-checks: true", strings.Repeat("fix.", 500) + "#1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if inert := Inert(text); live.MatchString(inert) || acting.MatchString(inert) {
			t.Errorf("%q became %q", text, inert)
		}
	})
}

func FuzzSavedTextIsTheSameHoweverItIsSaved(f *testing.F) {
	f.Add("# Größe 😀\n\nMake it 42.\n")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		if !IsText(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		little, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
		big, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(windows)))
		for _, saved := range []string{text, windows, string(little), string(big), strings.ReplaceAll(text, "\n", "\r")} {
			if got := SavedText([]byte(saved)); got != text {
				t.Errorf("%q is read as %q", saved, got)
			}
		}
	})
}

func FuzzAmountsAndDurationsSurviveBeingStored(f *testing.F) {
	for _, text := range []string{"0.50", "1e9", "-0.0000005", "NaN", "0x1p-2", "1h30m", "10m0.5s", "2562047h47m", "-90s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var before, after struct {
			Money    Money
			Duration Duration
		}
		before.Money, _ = ParseMoney(text)
		_ = before.Duration.UnmarshalText([]byte(text))
		stored, _ := json.Marshal(before)
		if err := json.Unmarshal(stored, &after); err != nil || after != before || max(before.Money, -before.Money) > maxDollars*Dollar {
			t.Errorf("%q is %+v, and comes back from %s as %+v (%v)", text, before, stored, after, err)
		}
	})
}
