package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// Order has a task take the next action that the operator chose. taskID is empty for the run's own.
// What is under way on it ends first, with its work kept. A run that is stopped or paused goes on.
func (t *Turn) Order(taskID string, order domain.Order) error {
	s := t.State
	if !s.Run.Approved || s.Run.EndsForGood() {
		return t.refuse("redirected")
	}
	task := s.Task(cmp.Or(taskID, s.Tasks[0].ID))
	if task == nil || !task.Open() || task.Role != domain.RoleBuild || task.ParentID != "" && task.Origin != domain.Planned {
		return domain.Problemf(domain.CodeInvalid, "%q is no open task of its plan", taskID).Then("See its tasks with: %s", s.Command("show"))
	}
	if err := t.admits(task, order); err != nil {
		return err
	}
	task.Order = &order
	tasks := subtree(s, task)
	t.halt(within(s, task))
	t.withdraw(func(item *domain.InboxItem) bool {
		// Whether a call ran must still be settled.
		return item.Kind.Rests() && item.TaskID == s.Tasks[0].ID || item.Kind != domain.AboutOutcome && item.Kind != domain.AboutDeadline && slices.Contains(tasks, s.Task(item.TaskID))
	})
	t.note(domain.EventOperator, "", order, "%s", about(task, fmt.Sprintf("%s chose to %s", order.By, order.Action)))
	return t.Resume(order.By, domain.Budget{})
}

func (t *Turn) admits(task *domain.Task, order domain.Order) error {
	s := t.State
	invalid := func(next, format string, args ...any) error {
		return domain.Problemf(domain.CodeInvalid, format, args...).Then("%s", next)
	}
	whole := order.Action == domain.RevisePlan || order.Action == domain.Escalate
	planned := slices.ContainsFunc(openBelow(s, task), func(below *domain.Task) bool { return below.Origin == domain.Planned })
	switch {
	case len(order.Text) > maxAnswer:
		return invalid("Put long text among the project's files, and name it.", "the text is over the limit of 16 KiB")
	case slices.ContainsFunc(task.DependsOn, func(id string) bool { return s.Chain() && s.Task(id).Open() }):
		return invalid("Leave its agent a message instead.", "the step has not started")
	case whole && task.ParentID != "":
		return invalid("Name no task.", "%s applies to the whole run", order.Action)
	case !whole && (planned || task.Agent == ""):
		return invalid("Name one with --task, or replan.", "its plan has tasks that are still open")
	case strings.TrimSpace(order.Text) == "" && (whole || order.Action == domain.Retry):
		return invalid("Say what should be different.", "a %s needs its reason", order.Action)
	case order.Action == domain.RevisePlan && (s.Goal == nil || !s.Run.Has(domain.Planner)):
		return invalid("Give the project's planner a model or a command, and resume or file the goal again.", "it has no planner")
	case order.Action == domain.Fork && (s.Goal == nil || order.Rivals < 2 || order.Rivals > maxRivals):
		return invalid("Fork a goal, whose criteria can pick a winner.", "a fork takes a goal and from 2 to %d rivals", maxRivals)
	case order.Action == domain.Handoff && (s.Goal == nil || order.Agent == task.Agent || !slices.Contains(s.Run.Builders(), order.Agent)):
		return invalid("Its builders are: "+strings.Join(s.Run.Builders(), ", ")+". An agent with inherits: true joins them when a goal is filed or resumed.",
			"%q is not another builder of this goal", order.Agent)
	}
	return nil
}

// obey carries out a task's order.
func obey(s *domain.RunState, task *domain.Task, now time.Time) step {
	order := *task.Order
	said := strings.TrimSuffix(order.By+" says: "+order.Text, " says: ")
	var decision domain.Decision
	switch order.Action {
	case domain.Fork:
		decision = fork(s, task, order.Rivals, fmt.Sprintf("%s has %d rivals compete", order.By, order.Rivals), order.Text)
	case domain.RevisePlan:
		decision = planning(s, domain.RolePlan, domain.RevisePlan, said, "The operator wants a new plan: "+order.Text)
	case domain.Escalate:
		decision = askAboutRun(s, said, now)
	case domain.Handoff:
		decision = offer(task, order.Agent, order.By+" offers it to "+order.Agent, order.Text)
	default:
		next := send(s, task, domain.Retry, said, domain.Dispatch{Feedback: "The operator says: " + order.Text, Resume: checkpoint(s, task)})
		if next.decision == nil {
			return next
		}
		decision = *next.decision
	}
	decision.By, decision.Obeys = order.By, task.ID
	for _, below := range openBelow(s, task) {
		if below.Origin != domain.Planned && order.Action != domain.Escalate {
			decision.Close = append(decision.Close, domain.Closing{TaskID: below.ID, As: domain.Dropped, Cause: fmt.Sprintf("%s chose to %s", order.By, order.Action)})
		}
	}
	return decided(decision)
}

// offer asks another agent whether it takes a task over.
func offer(task *domain.Task, agent, reason, note string) domain.Decision {
	return domain.Decision{Action: domain.Handoff, Reason: about(task, reason), Spawn: []domain.Task{{
		ParentID: task.ID, Role: domain.RoleAccept, Agent: agent, Name: "Take over from " + task.Agent,
		Description: strings.TrimSpace(task.Description + "\n\n" + note),
	}}}
}

// handedOff acts on a receiver's answer. Until it accepts, it has had no right to write.
func handedOff(offer *domain.Task) domain.Decision {
	reason := domain.Headline(offer.Acceptance.Reason, 300)
	if !offer.Acceptance.Accept {
		cause := offer.Agent + " declines the task: " + reason
		return domain.Decision{Action: domain.Continue, Reason: cause, Close: []domain.Closing{{TaskID: offer.ID, As: domain.GivenUp, Cause: cause}}}
	}
	return domain.Decision{
		Action: domain.Handoff, Reason: offer.Agent + " accepts the task: " + reason,
		Close: []domain.Closing{{TaskID: offer.ID, As: domain.Finished}}, Assign: &domain.Assignment{TaskID: offer.ParentID, Agent: offer.Agent},
	}
}
