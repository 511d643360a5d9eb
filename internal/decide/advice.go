package decide

import (
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// A goal that keeps failing in one way, with attempts to spare, gets one diagnosis before it stops.
// The orchestrator only advises: the rules carry its answer out, within the limits that there were.

// consulted returns the orchestrator's task since the last resume, or nil.
func consulted(s *domain.RunState) *domain.Task {
	for _, task := range slices.Backward(s.Tasks) {
		if task.Role == domain.RoleAdvise && task.Since >= s.Run.ResumedAfter {
			return task
		}
	}
	return nil
}

// adviceOn returns the orchestrator's task, if it has given advice on this one.
func adviceOn(s *domain.RunState, task *domain.Task) *domain.Task {
	if asked := consulted(s); asked != nil && asked.ParentID == task.ID && asked.Closed == domain.Finished && asked.Since >= task.Since {
		return asked
	}
	return nil
}

// mayConsult leaves a goal that can still be planned again to its planner.
func mayConsult(s *domain.RunState, task *domain.Task) bool {
	return task.ParentID == "" && s.Run.Has(domain.Orchestrator) && !mayReplan(s) && consulted(s) == nil
}

func consult(s *domain.RunState, cause, output string) domain.Decision {
	actions := []string{"retry: its builder starts a new conversation with your instructions", "fork: two rivals go on side by side, and the better result is kept"}
	if others := successors(s); len(others) > 0 {
		actions = append(actions, "handoff: it is offered to one of "+strings.Join(others, ", "))
	}
	if s.Run.Has(domain.Planner) {
		actions = append(actions, "revise-plan: a planner splits up what is left")
	}
	actions = append(actions, "stop: only the operator can mend the cause")
	return domain.Decision{Action: domain.Continue, Reason: cause + "; the orchestrator looks for the cause", Spawn: []domain.Task{{
		ParentID: s.Tasks[0].ID, Role: domain.RoleAdvise, Agent: domain.Orchestrator, Name: "Find out why it is stuck", Slice: judgingShare(s),
		Description: fmt.Sprintf("Choose one action:\n- %s\n\n%s.\n\n%s", strings.Join(actions, "\n- "), cause, output),
	}}}
}

// successors lists the builders that could take the run's own task over.
func successors(s *domain.RunState) []string {
	return slices.DeleteFunc(s.Run.Builders(), func(name string) bool { return name == s.Tasks[0].Agent })
}

// Advise takes an orchestrator's answer.
func (t *Turn) Advise(attemptID string, fence int64, advice domain.Advice) error {
	task, err := t.submitting(attemptID, fence, domain.RoleAdvise.Tool())
	if err != nil {
		return err
	}
	var f faults
	f.ofAssessment(advice.Assessment)
	f.when(strings.TrimSpace(advice.Diagnosis) == "" || strings.TrimSpace(advice.Instructions) == "", "it needs its diagnosis and its instructions")
	f.when(len(advice.Diagnosis)+len(advice.Instructions) > maxAnswer, "diagnosis and instructions may have 16 KiB together")
	switch advice.Action {
	case domain.Retry, domain.Fork, domain.Stop:
	case domain.Handoff:
		f.when(!slices.Contains(successors(t.State), advice.Agent), "agent must be one of [%s]", strings.Join(successors(t.State), ", "))
	case domain.RevisePlan:
		f.when(!t.State.Run.Has(domain.Planner), "the goal has no planner")
	default:
		f.when(true, "action must be retry, fork, handoff, revise-plan or stop")
	}
	if err := f.refusal("advice"); err != nil {
		return err
	}
	task.Advice = &advice
	return nil
}

// follow carries out an orchestrator's advice. A stop is left to the rail that was about to stop the run.
func follow(s *domain.RunState, task *domain.Task) step {
	advice, root := *task.Advice, s.Tasks[0]
	diagnosis := domain.Headline(advice.Diagnosis, 300)
	reason, text := fmt.Sprintf("the orchestrator advises a %s: %s", advice.Action, diagnosis), opinionOf(advice)
	next := decided(domain.Decision{Action: domain.Continue, Reason: reason})
	switch advice.Action {
	case domain.Retry:
		next = send(s, root, domain.Retry, reason, domain.Dispatch{Feedback: text})
	case domain.Fork:
		next = decided(fork(s, root, 2, reason, text))
	case domain.Handoff:
		next = decided(offer(root, advice.Agent, reason, text))
	case domain.RevisePlan:
		next = decided(planning(s, domain.RolePlan, domain.RevisePlan, reason, text))
	default:
	}
	if d := next.decision; d != nil {
		d.Close, d.Assessment = []domain.Closing{{TaskID: task.ID, As: domain.Finished, Cause: diagnosis}}, advice.Assessment
	}
	return next
}

func opinionOf(advice domain.Advice) string {
	return "The orchestrator's diagnosis, which is a model's judgement: " + advice.Diagnosis + "\nIt advises: " + advice.Instructions
}
