package decide

import (
	"cmp"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// StepEdit changes a task of a plan, or a template's step. What is nil stays as it is.
type StepEdit struct {
	Name, Description, Agent *string
	Gate                     *bool
	Slice                    *domain.Money
}

// Amend edits a task of the plan that has not started.
func (t *Turn) Amend(id string, e StepEdit, by string) error {
	s, task := t.State, t.State.Task(id)
	switch {
	case task.Origin != domain.Planned:
		return conflict("the task is not one of a plan's or a template's").Then("Write to its agents with: %s TEXT", s.Command("message"))
	case s.Run.Ending != nil && s.Run.Ending.Status.Final():
		return t.refuse("edited")
	case !task.Open() || waits(s, task) || slices.ContainsFunc(s.Attempts, within(s, task)):
		return conflict("the task has started, so its terms are fixed").Then("Write to its agent with: agentos task message %s TEXT", id)
	}
	edited := *task
	edited.Name, edited.Description = strings.TrimSpace(*cmp.Or(e.Name, &task.Name)), *cmp.Or(e.Description, &task.Description)
	edited.Agent, edited.Gate, edited.Slice = *cmp.Or(e.Agent, &task.Agent), *cmp.Or(e.Gate, &task.Gate), *cmp.Or(e.Slice, &task.Slice)
	if err := checkAmendment(s, *task, edited); err != nil {
		return err
	}
	*task = edited
	t.raiseRisk(s.Run.Crew[task.Agent].Risk)
	t.note(domain.EventOperator, "", edited, "%s edited the task %s", by, task.Name)
	for _, item := range s.Inbox {
		// What the operator approves must be what is there.
		if item.Kind == domain.AboutPlan && item.Status == domain.ItemOpen {
			item.Evidence = askAboutPlan(s, t.Now).Question.Evidence
		}
	}
	return nil
}

func checkAmendment(s *domain.RunState, before, after domain.Task) error {
	invalid := func(format string, args ...any) *domain.Problem {
		return domain.Problemf(domain.CodeInvalid, format, args...)
	}
	mine := before.Role == domain.RoleOperator
	switch reassigned := after.Agent != before.Agent; {
	case after.Name == "" || after.Name != domain.Headline(after.Name, 200):
		return invalid("a task of a plan needs a name of one line and up to 200 characters").Then("Put the rest in its description.")
	case after.Description != before.Description && (len(after.Description) > maxAnswer || strings.ContainsRune(after.Description, 0)):
		return invalid("the description is over the limit of 16 KiB, or is not plain text").Then("Attach it as a file.")
	case mine && (reassigned || after.Gate != before.Gate || after.Slice != before.Slice):
		return invalid("the task is yours, so it has no agent, gate or budget to change").Then("Change only its name and description.")
	case reassigned && s.Chain():
		return invalid("a step's repositories and route were settled for %s", before.Agent).Then("Change the template, and start it again.")
	case reassigned && !slices.Contains(s.Run.Builders(), after.Agent):
		return invalid("%q is not a builder of this goal", after.Agent).Then("Its builders are: %s.", strings.Join(s.Run.Builders(), ", "))
	case after.Gate != before.Gate && !s.Chain():
		return invalid("only a card has a gate").Then("To judge the goal's result yourself, give it a human criterion.")
	case after.Slice != before.Slice && (after.Slice < domain.Cent || after.Slice > s.Run.Budget.Cost):
		return invalid("a task's share must be from a cent to the cap of %s", s.Run.Budget.Cost).Then("Raise the cap with: %s --budget USD", s.Command("resume"))
	}
	return nil
}
