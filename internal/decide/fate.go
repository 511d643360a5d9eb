package decide

import (
	"agentos/internal/domain"
)

// Reckon brings the fates of the attempts that had a sandbox up to date. It returns those that it changed, and those among them that had none before.
func (t *Turn) Reckon() (changed, ended []*domain.Attempt) {
	for _, a := range t.State.Attempts {
		if a.Live() || a.StartedAt.IsZero() || !a.Kind.NeedsSandbox() {
			continue
		}
		if a.Fate == "" {
			ended = append(ended, a)
		}
		if fate := fateOf(t.State, a); fate != a.Fate {
			a.Fate, changed = fate, append(changed, a)
		}
	}
	return changed, ended
}

// fateOf holds a builder's work to be good only once its run is completed.
func fateOf(s *domain.RunState, a *domain.Attempt) domain.Fate {
	switch reason := a.End.Reason; {
	case a.Fate != "" && a.Fate != domain.FateOpen:
		return a.Fate
	case a.Kind != domain.KindAgent:
		return domain.FateNeutral
	case a.End.Trouble != nil:
		return domain.FateTrouble
	case reason.Failure():
		return domain.FateFailed
	case reason != domain.EndFinished:
		return domain.FateNeutral
	}
	task := s.Task(a.TaskID)
	switch _, rejected := rejection(s, a); {
	case rejected || owedTool(task) != "" || task.Closed == domain.GivenUp:
		return domain.FateFailed
	case task.Closed == domain.Dropped || s.Run.Status == domain.Cancelled:
		return domain.FateNeutral
	case a.Role != domain.RoleBuild || s.Run.Status == domain.Completed:
		return domain.FateSucceeded
	}
	return domain.FateOpen
}
