package intake

import (
	"context"
	"errors"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/policy"
)

// addStanding gives the subject's mandate its project's standing criteria, if it may change a repository.
// A card or a step has no reviewer, and takes only those that the control plane observes.
func (in *Intake) addStanding(ctx context.Context, subject policy.Subject) error {
	m := subject.Mandate
	current, err := in.Issuer.Projects.Current(ctx, subject.Profile.Project)
	if m.Required = nil; err != nil || len(m.Workspace.Checkouts) == 0 || !m.Workspace.Checkouts[0].Write {
		return err
	}
	standing := slices.DeleteFunc(current.CriteriaFor(m.Workspace.Checkouts[0].Repo), func(a domain.Assertion) bool {
		return subject.GoalID == "" && (a.Rubric != "" || !a.Observes())
	})
	if len(standing) > 0 {
		m.Required, err = in.criteriaApart(ctx, subject, standing)
	}
	if problem, public := errors.AsType[*domain.Problem](err); public {
		problem.Message = "among the criteria in agentos.yml, " + problem.Message
	}
	return err
}

// Criteria returns what assertions would be as criteria of a recorded run.
func (in *Intake) Criteria(ctx context.Context, run domain.Run, assertions []domain.Assertion) ([]domain.Criterion, error) {
	subject, _, err := in.Issuer.Subject(ctx, run.Project, domain.Builder)
	if err != nil {
		return nil, err
	}
	subject.GoalID, subject.Mandate = run.GoalID, &run.Mandate
	return in.criteriaApart(ctx, subject, assertions)
}

// criteriaApart leaves the subject's mandate as it is.
func (in *Intake) criteriaApart(ctx context.Context, subject policy.Subject, assertions []domain.Assertion) ([]domain.Criterion, error) {
	subject.Mandate = new(*subject.Mandate)
	err := in.criteria(ctx, subject, Done{Criteria: assertions})
	return subject.Mandate.Criteria, err
}
