package intake

import (
	"context"
	"strings"
	"unicode"

	"agentos/internal/domain"
	"agentos/internal/policy"
)

// TaskRequest is a lone task as the operator states it.
type TaskRequest struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Agent       string `json:"agent"`
	Priority    int    `json:"priority,omitempty" doc:"Higher leaves the queue first."`
	Draft       bool   `json:"draft,omitempty" doc:"Wait for approval, and do not run now."`
	Limits
	Policy domain.Policy `json:"policy,omitzero" doc:"Narrows what the agent is granted."`
	Local  Local         `json:"local,omitempty" doc:"As for a goal."`
}

// Task checks a request, and mirrors the repositories that its agent is granted.
func (in *Intake) Task(ctx context.Context, project string, r TaskRequest) (m domain.Mandate, err error) {
	limits, err := r.Stated()
	switch {
	case err != nil:
		return m, err
	case strings.TrimSpace(r.Name) == "" || r.Name != strings.Join(strings.FieldsFunc(r.Name, unicode.IsControl), "") || len(r.Name) > 1000:
		return m, invalid("a task needs a name: one line of up to 1,000 bytes").Then("Put the rest in its description.")
	case len(r.Description) > MaxObjective || strings.ContainsRune(r.Description, 0):
		return m, invalid("the description is over the limit of 1 MiB, or is not plain text").Then("Put it among the project's files, and name it in the task.")
	}
	subject, _, err := in.Issuer.Subject(ctx, project, r.Agent)
	if err != nil {
		return m, err
	}
	m = domain.Mandate{
		Title: strings.TrimSpace(r.Name), Objective: r.Description, Priority: r.Priority,
		Risk: domain.Risk{Class: domain.Low, Reasons: []string{"what it can do outside is gated call by call"}},
		// Nothing would tell a second attempt what was wrong, and it might repeat what the first did.
		Budget: DefaultBudget.With(domain.Budget{Attempts: 1}).With(subject.Profile.Budget).With(limits),
		Route:  in.RouteOf(subject.Profile), Authority: domain.Authority{Policy: r.Policy},
	}
	subject.Mandate = &m
	if m.Workspace.Checkouts, err = in.checkoutsOf(ctx, subject, ""); err == nil {
		err = in.complete(ctx, &m, subject, r.Local)
	}
	return m, err
}

// checkoutsOf mirrors those of an agent's repositories that no policy withholds, but for the one named except.
func (in *Intake) checkoutsOf(ctx context.Context, subject policy.Subject, except string) ([]domain.Checkout, error) {
	checkouts, manifest := []domain.Checkout{}, subject.Manifest()
	for _, access := range subject.Profile.Repos {
		if access.Name == except || !policy.Allows(manifest, domain.GrantRepoRead, access.Name) {
			continue
		}
		c, err := in.checkout(ctx, subject.Profile.Project, access.RepoConfig, "")
		if err != nil {
			return nil, err
		}
		c.Write = policy.Allows(manifest, domain.GrantRepoWrite, access.Name)
		checkouts = append(checkouts, c)
	}
	return checkouts, nil
}
