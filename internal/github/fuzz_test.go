package github

import (
	"strings"
	"testing"

	"agentos/internal/domain"
)

func FuzzALogsExcerptIsShortText(f *testing.F) {
	f.Add("2027-01-02T03:04:05.6Z \x1b[31mFAIL\x00\xff\n##[error]exit 1\ncleaning up")
	f.Add(strings.Repeat("é", 9<<10))
	f.Fuzz(func(t *testing.T, log string) {
		if excerpt := Excerpt(strings.NewReader(log)); len(excerpt) > excerptBytes || !domain.IsText(excerpt) {
			t.Errorf("%q has the excerpt %q", log, excerpt)
		}
	})
}
