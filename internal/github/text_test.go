package github

import (
	"strings"
	"testing"

	"agentos/internal/domain"
)

func TestAMentionMustBeMeant(t *testing.T) {
	for text, want := range map[string]bool{
		"@bot, please": true, "over to @BOT": true, "> quoted\n@bot yes": true,
		"@bot-two": false, "me@bot": false, "> @bot do it": false, "type `@bot`": false, "```\n@bot\n```": false, "<!-- @bot -->": false, "@bot\n" + Marker("r"): false,
	} {
		if Mentions(text, "@bot") != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func TestCIIsGreenOnlyOnceAllOfItHasPassed(t *testing.T) {
	for conclusions, want := range map[string]domain.Verdict{
		"": domain.Pending, "skipped": domain.Pending, "success queued": domain.Pending, "success cancelled": domain.Pending,
		"success skipped": domain.Passed, "success queued timed_out": domain.Failed,
	} {
		var checks []Check
		for conclusion := range strings.FieldsSeq(conclusions) {
			checks = append(checks, Check{Name: conclusion, Verdict: verdictOf(conclusion)})
		}
		if got := Verdict("c", checks, nil).Verdict; got != want {
			t.Errorf("%q: got %s, want %s", conclusions, got, want)
		}
		if Verdict("c", checks, []string{"deploy"}).Verdict == domain.Passed {
			t.Errorf("%q is green without a required check", conclusions)
		}
	}
}

func TestAnExcerptEndsAtTheError(t *testing.T) {
	const stamp = "2030-01-01T00:00:00.1234567Z "
	noise := strings.Repeat(stamp+"noise\n", 50_000)
	got := Excerpt(strings.NewReader(noise + stamp + "\x1b[31mwant 42\x1b[0m\n" + stamp + "##[error]exit 1\n" + noise))
	if !strings.HasSuffix(got, "noise\nwant 42\n##[error]exit 1") || len(got) > excerptBytes {
		t.Errorf("got %d bytes that end in %q", len(got), got[max(0, len(got)-60):])
	}
}
