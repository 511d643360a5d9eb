package decide

import (
	"slices"
	"time"

	"agentos/internal/domain"
)

// checkStep has a template's criteria tried on the finished work of a step that they apply to. A failure goes back to its agent.
func checkStep(s *domain.RunState, task *domain.Task, made *domain.Attempt, now time.Time) (next step, passed bool) {
	if !task.Checked || task.Accepted {
		return step{}, true
	}
	if s.Baseline() == nil && !isLive(s.Latest(domain.KindBaseline)) {
		return decided(baseline(s, task)), false
	}
	evaluation, next := checked(s, task, made, now)
	if evaluation != nil && evaluation.Status == domain.Failed {
		return retry(s, task), false
	}
	return next, evaluation != nil
}

func baseline(s *domain.RunState, task *domain.Task) domain.Decision {
	return dispatch(task, domain.Continue, "the checks must be tried on the base, to know what passing proves",
		domain.Dispatch{Kind: domain.KindBaseline, From: s.Run.Workspace.Bases(), Attached: s.Run.Workspace.Attached})
}

// doubtsOn returns what a step's checks leave for the operator to judge, unless they have accepted the same
// on an earlier step. A pass that merely proves little holds nothing up: the card stays unverified.
func doubtsOn(s *domain.RunState, task *domain.Task, made *domain.Attempt) []domain.Doubt {
	evaluation := s.EvaluationOf(made.ID)
	if !task.Checked || evaluation == nil || slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool {
		if item.Kind != domain.AboutGate || item.Subject == "" || !item.Chose(domain.OptionAccept) {
			return false
		}
		earlier := s.EvaluationOf(item.Subject)
		return earlier != nil && earlier.Signature == evaluation.Signature
	}) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(evaluation.Doubts), func(d domain.Doubt) bool { return d.Kind == domain.DoubtWeak || d.Kind == domain.DoubtUnchanged })
}

// verified reports a finished step that does not rest on its agent's word alone.
func verified(s *domain.RunState, task *domain.Task) bool {
	if !task.Checked {
		return task.Gate
	}
	return !slices.ContainsFunc(s.CriteriaOf(task), func(c domain.Criterion) bool { return !c.Met() })
}
