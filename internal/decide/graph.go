package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentos/internal/domain"
)

// driveBelow moves the open tasks below a parent along, and merges their work into its own.
func driveBelow(s *domain.RunState, parent *domain.Task, below []*domain.Task, now time.Time) step {
	if helper := helperBelow(s, parent); helper != nil {
		return driveHelper(s, helper, now)
	}
	if below[0].Origin == domain.Rival {
		return driveRivals(s, below, now)
	}
	var impasse *domain.Decision
	// Most of a large plan only waits, and is passed over at a glance.
	full, open, parents := crowded(s), map[string]bool{}, map[string]bool{}
	for _, task := range s.Tasks {
		open[task.ID], parents[task.ParentID] = task.Open(), true
	}
	for _, task := range below {
		queued := full && task.Commits == nil && task.Role == domain.RoleBuild && !parents[task.ID]
		if queued || slices.ContainsFunc(task.DependsOn, func(id string) bool { return open[id] }) {
			continue
		}
		switch next := contribute(s, task, now); {
		case next.decision != nil:
			return next
		case next.impasse != nil && (task.Origin == domain.Delegated || task.Origin == domain.Consulted):
			return giveUp(task, next.impasse)
		case next.impasse != nil:
			impasse = cmp.Or(impasse, next.impasse)
		}
	}
	// Whatever else can be done is done first.
	// A gate may stay shut for weeks, so a failure beside it is not kept waiting.
	if busy(s, parent) || slices.ContainsFunc(subtree(s, parent), func(t *domain.Task) bool { return waits(s, t) && s.GateOf(t.ID) == nil }) {
		return step{}
	}
	return step{impasse: impasse}
}

// contribute drives a task, and merges its finished work into its parent's. One merge runs at a time.
func contribute(s *domain.RunState, task *domain.Task, now time.Time) step {
	switch {
	case task.Role == domain.RoleOperator && waits(s, task):
		return step{}
	case task.Role == domain.RoleOperator && s.Chain():
		return decided(askForStep(s, task, now))
	case task.Role == domain.RoleOperator:
		return decided(askForChore(task, now))
	}
	next, merge := drive(s, task, now), s.LatestOn(task.ID, domain.KindMerge)
	switch {
	case next.finished == nil:
		return next
	case isLive(s.Latest(domain.KindMerge)):
		return step{}
	case merge != nil && merge.End.Reason == domain.EndConflict && slices.Index(s.Attempts, merge) > slices.Index(s.Attempts, next.finished):
		return retry(s, task)
	}
	if checking, passed := checkStep(s, task, next.finished, now); !passed {
		return checking
	}
	if held, passed := gate(s, task, next.finished, now); !passed {
		return held
	}
	onto, _ := s.WorkOf(s.Task(task.ParentID))
	return decided(dispatch(task, domain.Continue, "its work is to be merged", domain.Dispatch{Kind: domain.KindMerge, From: task.Commits, Onto: onto}))
}

func giveUp(task *domain.Task, impasse *domain.Decision) step {
	return decided(domain.Decision{
		Action: domain.Continue, Reason: impasse.Reason + "; the work goes on without it",
		Close: []domain.Closing{{TaskID: task.ID, As: domain.GivenUp, Cause: impasse.Reason}},
	})
}

// helperBelow returns the open task below parent whose agent is to answer through a tool, or nil.
func helperBelow(s *domain.RunState, parent *domain.Task) *domain.Task {
	for _, task := range openBelow(s, parent) {
		if task.Role.Tool() != "" {
			return task
		}
	}
	return nil
}

// driveHelper acts on a planner's, a reviewer's or a receiver's answer.
func driveHelper(s *domain.RunState, task *domain.Task, now time.Time) step {
	next := drive(s, task, now)
	switch {
	case next.impasse != nil && task.Role == domain.RoleReview:
		return decided(unreviewed(s, task, next.impasse.Reason))
	case next.impasse != nil && (task.Role == domain.RoleAccept || task.Role == domain.RoleAdvise):
		return giveUp(task, next.impasse)
	case next.impasse != nil:
		return step{decision: next.impasse}
	case next.finished == nil:
		return next
	case task.Role == domain.RoleReview:
		return decided(reviewed(s, task, next.finished))
	case task.Role == domain.RoleAccept:
		return decided(handedOff(task))
	case task.Role == domain.RoleAdvise:
		return follow(s, task)
	}
	decision := domain.Decision{
		Action: domain.RevisePlan, Reason: fmt.Sprintf("the planner proposes %s", domain.Count(max(1, len(task.Proposal.Tasks)), "task")),
		Close: []domain.Closing{{TaskID: task.ID, As: domain.Finished}}, Adopt: task.Proposal, Assessment: task.Proposal.Assessment,
	}
	if task.Role == domain.RoleDraft {
		decision.Action, decision.Reason = domain.Continue, "the draft is ready for the operator"
	}
	return decided(decision)
}
