package decide

import (
	"slices"

	"agentos/internal/domain"
)

// maxMoves is how often a run takes in a new base. A busy branch must not keep it from ending.
const maxMoves = 3

// lookAtBase has a planned goal see whether its branch has moved, unless it has looked since an attempt.
// It reports false when there is no need to.
func lookAtBase(s *domain.RunState, since *domain.Attempt) (step, bool) {
	moves := len(slices.DeleteFunc(slices.Clone(s.Tasks), func(t *domain.Task) bool { return t.Origin != domain.Upstream }))
	checkouts, look := s.Run.Workspace.Checkouts, s.Latest(domain.KindFetch)
	switch {
	case isLive(look):
		return step{}, true
	case s.Plan.Version == 1 || len(checkouts) == 0 || checkouts[0].Follows == "" || moves >= maxMoves:
		return step{}, false
	case look != nil && look.End.Reason == domain.EndFinished && slices.Index(s.Attempts, look) > slices.Index(s.Attempts, since):
		return step{}, false
	}
	return decided(dispatch(s.Tasks[0], domain.Continue, checkouts[0].Follows+" may have moved", domain.Dispatch{Kind: domain.KindFetch, From: s.Run.Workspace.Bases()})), true
}

// moved makes a task of a new base. Its commit is its finished work, so it is merged as any other, and needs a builder only for a conflict.
func (t *Turn) moved(fetch *domain.Attempt, tip domain.Commits) {
	task := takeIn(t.State, "Take in the new base", "The branch that the work started from has new commits. Make the work fit them.")
	task.Subject, task.Base, task.Commits = fetch.ID, fetch.From.With(tip), fetch.From.With(tip)
	t.apply(domain.Decision{
		Action: domain.Continue, Reason: "the base has moved to " + domain.Short(tip.Digest()) + ", so it is merged in and all is checked again", Spawn: []domain.Task{task},
	})
}

func (t *Turn) rebase(bases domain.Commits) {
	checkouts := slices.Clone(t.State.Run.Workspace.Checkouts)
	for i, c := range checkouts {
		checkouts[i].Base = bases[c.Repo.Name]
	}
	t.State.Run.Workspace.Checkouts = checkouts
}
