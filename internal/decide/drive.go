package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentos/internal/domain"
)

// maxParallel is how many agents work on one run at a time.
const maxParallel = 4

// step is where a task stands. At most one field is set, and with none the task waits.
type step struct {
	decision *domain.Decision
	// finished is the attempt that left the task's work as its agent, or its plan, calls done.
	finished *domain.Attempt
	// impasse is the stop that follows unless the task above finds another way.
	impasse *domain.Decision
}

func decided(d domain.Decision) step { return step{decision: &d} }

// drive keeps a task going until its work is finished. The tasks below it come first.
func drive(s *domain.RunState, task *domain.Task, now time.Time) step {
	switch below := openBelow(s, task); {
	case task.Order != nil && busy(s, task):
		return step{}
	case task.Order != nil:
		return obey(s, task, now)
	case isLive(s.LatestOn(task.ID, domain.KindAgent)) || waits(s, task):
		return step{}
	case len(below) > 0:
		return driveBelow(s, task, below, now)
	}
	last := producer(s, task)
	switch {
	case last == nil && (task.Origin == domain.Upstream || task.Origin == domain.Carried):
		return step{finished: s.Attempt(task.Subject)}
	case last == nil && task.Rivals > 1 && !slices.ContainsFunc(s.Tasks, func(t *domain.Task) bool { return t.ParentID == task.ID && t.Origin == domain.Rival }):
		return decided(fork(s, task, task.Rivals, "the plan has rivals compete for it", ""))
	case last == nil:
		return send(s, task, domain.Continue, "the task is ready", domain.Dispatch{Feedback: specialistsOf(s, task)})
	case last.Kind == domain.KindMerge || task.Accepted:
		return step{finished: last}
	}
	switch reason, reports := last.End.Reason, reportsTo(s, last); {
	case reason == domain.EndSpend && slices.Index(s.Attempts, last) >= max(s.Run.ResumedAfter, s.Run.RaisedAfter):
		return decided(outOfMoney(s, last.End))
	case reason == domain.EndSlice && heldAgainst(s, task, last):
		return step{impasse: new(stop(s, domain.StopSpend, about(task, fmt.Sprintf("it used its share of the budget, %s", s.Share(task))), "", ""))}
	case last.Agent != task.Agent:
		return send(s, task, domain.Continue, task.Agent+" takes over", domain.Dispatch{Feedback: "You have taken this task over from " + last.Agent + "."})
	case reports != "":
		return send(s, task, domain.Continue, "what it delegated has ended", domain.Dispatch{Feedback: reports, Resume: checkpoint(s, task)})
	case unheard(s, last):
		return carryOn(s, task, last, "the operator has answered")
	case reason == domain.EndFinished && owedTool(task) == "":
		return step{finished: last}
	case reason == domain.EndFinished || reason.Failure():
		return retry(s, task)
	default:
		return carryOn(s, task, last, fmt.Sprintf("attempt %d was cut short (%s)", last.Number, reason))
	}
}

// producer returns the task's latest agent attempt, or the merge that has since brought it the work of a plan or a fork.
func producer(s *domain.RunState, task *domain.Task) *domain.Attempt {
	parts := map[string]bool{}
	for _, below := range s.Tasks {
		if below.ParentID == task.ID && below.Origin != domain.Delegated && below.Origin != domain.Carried && below.Origin != domain.Consulted {
			parts[below.ID] = true
		}
	}
	for _, a := range slices.Backward(s.Attempts) {
		if a.Kind == domain.KindAgent && a.TaskID == task.ID {
			return a
		}
		if a.Kind == domain.KindMerge && parts[a.TaskID] && !a.Live() && a.End.Reason == domain.EndFinished {
			return a
		}
	}
	return nil
}

// send dispatches a task's agent on the task's work, once there is room.
func send(s *domain.RunState, task *domain.Task, action domain.Action, reason string, d domain.Dispatch) step {
	if crowded(s) {
		return step{}
	}
	d.Kind = domain.KindAgent
	d.From, d.Attached = s.WorkOf(task)
	return decided(dispatch(task, action, reason, d))
}

func crowded(s *domain.RunState) bool {
	return len(slices.DeleteFunc(s.Live(), func(a *domain.Attempt) bool { return a.Kind != domain.KindAgent })) >= maxParallel
}

// carryOn continues an attempt that ended through no fault of the agent.
func carryOn(s *domain.RunState, task *domain.Task, cut *domain.Attempt, why string) step {
	return send(s, task, domain.Continue, why+", so the work goes on", domain.Dispatch{Feedback: cut.Feedback, Resume: cmp.Or(cut.Checkpoint, cut.Resume)})
}

func outOfMoney(s *domain.RunState, end *domain.End) domain.Decision {
	raised := s.Run.Budget
	// A stop with a remedy of its own was on a daily cap, which no contingency lifts.
	if raised.Contingency == 0 || end.Remedy != "" {
		return stopOnSpend(s, end)
	}
	raised.Cost, raised.Contingency = raised.Cost+raised.Contingency, 0
	return domain.Decision{Action: domain.Continue, Reason: fmt.Sprintf("the cap is reached, and the contingency raises it to %s", raised.Cost), Budget: &raised}
}

// owedTool names the tool through which the task's agent has yet to answer, if any.
func owedTool(task *domain.Task) string {
	if task.Proposal != nil || task.Review != nil || task.Acceptance != nil || task.Advice != nil || task.Findings != nil {
		return ""
	}
	return task.Role.Tool()
}

// unheard reports an answer to one of the agent's questions that never reached it.
func unheard(s *domain.RunState, agent *domain.Attempt) bool {
	return slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool {
		// Whether a call ran changes nothing for an agent that has finished without it, unless it did not.
		settled := item.Kind == domain.AboutOutcome && item.Chose(domain.OptionHappened)
		return item.AttemptID == agent.ID && item.Answer != nil && !settled && !item.Heard
	})
}

// waits reports an open question that the task cannot go on without.
func waits(s *domain.RunState, task *domain.Task) bool {
	return slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool {
		return item.Status == domain.ItemOpen && item.TaskID == task.ID && item.Kind != domain.AboutDeadline
	})
}

// busy reports whether anything is under way on a task or below it.
func busy(s *domain.RunState, task *domain.Task) bool {
	return slices.ContainsFunc(s.Live(), within(s, task))
}

// within matches the attempts that work on, check or merge a task or one below it.
func within(s *domain.RunState, task *domain.Task) func(*domain.Attempt) bool {
	tasks := subtree(s, task)
	return func(a *domain.Attempt) bool {
		return a.Kind != domain.KindBaseline && a.Kind != domain.KindDelivery && slices.Contains(tasks, s.Task(a.TaskID))
	}
}

// subtree returns a task, and then all below it. A task always stands after its parent.
func subtree(s *domain.RunState, top *domain.Task) []*domain.Task {
	tasks, ids := []*domain.Task{top}, map[string]bool{top.ID: true}
	for _, task := range s.Tasks {
		if ids[task.ParentID] {
			tasks, ids[task.ID] = append(tasks, task), true
		}
	}
	return tasks
}

func openBelow(s *domain.RunState, parent *domain.Task) []*domain.Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(t *domain.Task) bool { return t.ParentID != parent.ID || !t.Open() })
}
