package decide

import (
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// The operator's commands on cards. Each is safe to repeat.

func conflict(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeConflict, format, args...)
}

// card returns the task, if it is on the board.
func (t *Turn) card(id string) (*domain.Task, error) {
	if task := t.State.Task(id); task.Card() {
		return task, nil
	}
	return nil, conflict("the task is no card on the board").Then("See the run that it belongs to with: %s", t.State.Command("show"))
}

// Done marks a card done: it passes its gate, or takes its work as it stands. It cannot stand in for a criterion.
func (t *Turn) Done(id, by string) error {
	s := t.State
	task, err := t.card(id)
	switch {
	case err != nil || task.Status == domain.TaskDone:
		return err
	case s.GateOf(id) != nil:
		t.settle(s.GateOf(id), domain.Answer{Option: domain.OptionAccept, By: by})
		return nil
	case s.Run.EndsForGood():
		return t.refuse("marked done")
	case busy(s, task):
		return conflict("an agent is at work on it").Then("Wait for it, or first end its attempt with: %s", s.Command("pause"))
	case slices.ContainsFunc(task.DependsOn, func(before string) bool { return s.Task(before).Open() }):
		return conflict("an earlier step is not done").Then("See where the steps stand with: %s", s.Command("show"))
	case slices.ContainsFunc(s.Run.Criteria, func(c domain.Criterion) bool { return !c.Met() }):
		return conflict("not every one of its criteria is met").Then("Let its agent work on, or give it up with: %s", s.Command("cancel"))
	case task.ParentID == "" && !unsent(s):
		t.dismiss()
		t.end(domain.Complete, by, domain.Ending{Status: domain.Completed, Cause: by + " marked it done"})
		return nil
	case !s.Run.Approved:
		return t.refuse("marked done")
	}
	t.note(domain.EventOperator, "", nil, "%s marked %s done", by, task.Name)
	t.withdraw(func(item *domain.InboxItem) bool { return item.TaskID == id && item.Kind != domain.AboutOutcome })
	for _, below := range openBelow(s, task) {
		t.close(domain.Closing{TaskID: below.ID, As: domain.Dropped, Cause: by + " marked its step done"})
	}
	if task.Accepted, task.Order = true, nil; s.LatestOn(id, domain.KindAgent) == nil {
		t.close(domain.Closing{TaskID: id, As: domain.Finished})
	}
	return t.Resume(by, domain.Budget{})
}

// SendBack has a card's agent go on, with the operator's comments.
func (t *Turn) SendBack(id, text, by string) error {
	if _, err := t.card(id); err != nil {
		return err
	}
	if text = strings.TrimSpace(text); text == "" || len(text) > maxAnswer {
		return domain.Problemf(domain.CodeInvalid, "the comments are empty, or over the limit of 16 KiB").Then("Say what should change.")
	}
	item := t.State.GateOf(id)
	if item == nil || !item.Offers(domain.OptionRetry) {
		return t.Order(id, domain.Order{Action: domain.Retry, Text: text, By: by})
	}
	t.settle(item, domain.Answer{Option: domain.OptionRetry, Text: text, By: by})
	return nil
}

// Move puts a card of the operator's own in a column other than done. An agent's card is where its work puts it.
func (t *Turn) Move(id string, to domain.TaskStatus, by string) error {
	task, err := t.card(id)
	switch {
	case err != nil || task.Status == to:
		return err
	case task.Role != domain.RoleOperator || task.ParentID != "":
		return conflict("the card is in %s, and follows its work", task.Status).Then("You can run it, send it back with comments, mark it done, pause it or cancel it.")
	}
	// No attempt ever ran on it, so nothing is undone.
	t.State.Run.Ending, task.Status, task.Archived = nil, to, false
	t.note(domain.EventOperator, "", nil, "%s moved it to %s", by, to)
	return nil
}

// Recast replaces the terms of a lone card that has not started.
func (t *Turn) Recast(f domain.Filing) error {
	s, root := t.State, t.State.Tasks[0]
	if s.Run.Approved || s.Run.Ending != nil {
		return conflict("the card has started, so its terms are fixed").Then("Write to its agent with: %s TEXT", s.Command("message"))
	}
	f.Mandate.Workspace.Attached = s.Run.Workspace.Attached
	s.Run.Mandate, s.Run.Commits = f.Mandate, f.Mandate.Workspace.Bases()
	root.Name, root.Description, root.Agent, root.Gate, root.Schedule = f.Mandate.Title, f.Mandate.Objective, f.Agent, f.Gate, f.Schedule
	if root.Role = domain.RoleBuild; f.Agent == "" {
		root.Role = domain.RoleOperator
	}
	t.setCriteria(f.Mandate.Criteria)
	return nil
}

// Attach gives a task files, which its next attempt finds. Before the run starts they are part of its base.
func (t *Turn) Attach(id string, files []domain.Artifact) error {
	s, task := t.State, t.State.Task(id)
	if len(files) == 0 {
		return nil
	}
	if !task.Open() || s.Run.EndsForGood() {
		return conflict("the task has ended").Then("Attach the file to a new one.")
	}
	attached := domain.Attachments{}
	for _, file := range files {
		file.RunID, attached[file.Name] = s.Run.ID, domain.Attachment{ArtifactID: file.ID, Hash: file.ContentHash}
		t.Artifacts = append(t.Artifacts, file)
		t.note(domain.EventOperator, "", nil, "%s is %s", file.Name, file.Provenance.Method)
	}
	if task.ParentID != "" {
		task.Attachments = task.Attachments.With(attached)
		return nil
	}
	if t.addWork(task, nil, attached); !s.Run.Approved {
		s.Run.Workspace.Attached = s.Run.Attachments
	}
	return nil
}

// Archive takes a card off the board, or puts it back. For a chain's own task it does so with every step.
func (t *Turn) Archive(id string, archived bool) error {
	s, task := t.State, t.State.Task(id)
	if archived && task.Status != domain.TaskDone && !s.Run.Status.Final() {
		return conflict("the card is not over, and would be forgotten").Then("Mark it done first, or: %s", s.Command("cancel"))
	}
	for _, each := range subtree(s, task) {
		each.Archived = archived
	}
	s.Run.ArchiveAt = time.Time{}
	return nil
}

// startable refuses to approve a card that has nothing of its own to run.
func (t *Turn) startable() error {
	switch root := t.State.Tasks[0]; {
	case root.Role == domain.RoleOperator:
		return conflict("the card is yours, so no agent can run it").Then("Give it to one with: %s --agent NAME", t.State.Command("edit"))
	case root.Schedule != nil && root.Schedule.Cron != "":
		return conflict("the card recurs, and each slot makes a card of its own").Then("Make one now with: %s", t.State.Command("run"))
	}
	return nil
}
