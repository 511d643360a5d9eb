package learn

import (
	"context"
	"errors"
	"fmt"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
)

// RepoOf names the repository that lessons from a run are about, or is empty.
func RepoOf(run domain.Run) string {
	if len(run.Workspace.Checkouts) == 0 {
		return ""
	}
	return run.Workspace.Checkouts[0].Repo.Resource()
}

// Standing is the teaching that makes an assertion a standing criterion of a repository.
func Standing(name, repo string, a domain.Assertion, reason string) domain.Teaching {
	value := yamldoc.Long(catalog.StandingCriterion{Repo: repo, Assertion: a})
	return domain.Teaching{Reason: reason, Edit: &domain.Amendment{Path: []string{"criteria", name}, Value: value}}
}

// Teachings returns the sound proposals among an examiner's findings on a run. The error names the first that is not.
func (s *Service) Teachings(ctx context.Context, run domain.Run, found domain.Findings) (sound []domain.Teaching, err error) {
	var all []domain.Teaching
	for _, fact := range found.Facts {
		all = append(all, domain.Teaching{Reason: fact.Reason, Memory: &domain.Knowledge{Text: fact.Text, Subject: fact.Subject, Repo: RepoOf(run), Confidence: domain.Moderate}})
	}
	for _, criterion := range found.Criteria {
		all = append(all, Standing(criterion.Name, RepoOf(run), criterion.Assertion, criterion.Reason))
	}
	for _, change := range found.Changes {
		all = append(all, domain.Teaching{Reason: change.Reason, Edit: &domain.Amendment{Path: change.Path, Value: domain.LooseValue(change.Value), Append: change.Append}})
	}
	for i, t := range all {
		t, fault := s.Vet(ctx, run.Project, t)
		switch problem, public := errors.AsType[*domain.Problem](fault); {
		case fault == nil:
			sound = append(sound, t)
		case !public:
			return nil, fault
		case err == nil:
			err = &domain.Problem{Code: problem.Code, Message: fmt.Sprintf("proposal %d, to %s: %s", i+1, t.Target(), problem.Message), Next: problem.Next}
		}
	}
	return sound, err
}
