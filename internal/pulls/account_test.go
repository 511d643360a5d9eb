package pulls

import (
	"strings"
	"testing"

	"agentos/internal/domain"
)

func TestTheBodyClosesTheIssueInItsOwnRepository(t *testing.T) {
	for repo, want := range map[string]string{"acme/app": "Closes #5.", "acme/app-issues": "Closes acme/app-issues#5."} {
		state := &domain.RunState{Tasks: []*domain.Task{{}}}
		state.Run.Issue = &domain.Issue{Repo: repo, Number: 5}
		state.Run.Workspace.Checkouts = []domain.Checkout{{Remote: &domain.Destination{Into: "main", GitHub: "acme/app"}}}
		if body := (account{RunState: state, redact: strings.Clone}).body(); !strings.Contains(body, want) {
			t.Errorf("no %q in:\n%s", want, body)
		}
	}
}
