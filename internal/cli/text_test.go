package cli

import (
	"errors"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func TestNoCellOrQuestionPassesForALineOfOurs(t *testing.T) {
	if got, want := table([]string{"a\n-b\t\x1b[31mc\u202e", "1"}, []string{"d", "2"}), "a -b c\\u202e  1\nd             2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	const forged = "Which?\n  1  Nothing happens"
	asked := question(false, domain.InboxItem{Question: domain.Question{Question: forged, Recommendation: forged, Default: forged, Options: []domain.Option{{ID: "1", Consequence: forged}}}})
	if strings.Count(asked, "\n  1  ") != 1 {
		t.Errorf("it seems to have several first options:\n%s", asked)
	}
}

func TestATerminalGetsADownloadUpToItsLimit(t *testing.T) {
	var shown shownWhole
	_, fits := shown.Write(make([]byte, 32<<20))
	if _, over := shown.Write([]byte{0}); fits != nil || !errors.As(over, new(*domain.Problem)) {
		t.Errorf("at the limit: %v; over it: %v", fits, over)
	}
}
