package decide

import (
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// The operator's commands. Each is safe to repeat, and returns a *domain.Problem
// when the run's state forbids it.

// Open starts the state of a new goal: a run of a one-task plan, awaiting approval.
func (t *Turn) Open(project string, mandate domain.Mandate, builder domain.Profile, by string) {
	goal := &domain.Goal{ID: t.NewID("g"), Project: project, PlanID: t.NewID("p"), RunID: t.NewID("r"), CreatedBy: by, CreatedAt: t.Now}
	task := &domain.Task{
		ID: t.NewID("t"), RunID: goal.RunID, Name: mandate.Title, Intent: mandate.Objective,
		Agent: builder.Agent, ProfileID: builder.ID, Capabilities: builder.Capabilities,
		ExpectedOutputs: []domain.ArtifactKind{domain.ArtifactCommit},
	}
	mandate.Criteria = slices.Clone(mandate.Criteria)
	for i := range mandate.Criteria {
		c := &mandate.Criteria[i]
		c.ID, c.Status = fmt.Sprintf("c%d", i+1), domain.Pending
		task.CriterionIDs = append(task.CriterionIDs, c.ID)
	}
	t.State = &domain.RunState{
		Goal: goal,
		Run:  domain.Run{ID: goal.RunID, GoalID: goal.ID, Project: project, Mandate: mandate, Commit: mandate.Workspace.Base, CreatedAt: t.Now},
		Plan: domain.Plan{
			ID: goal.PlanID, RunID: goal.RunID, Version: 1, RiskClass: mandate.Risk.Class,
			TaskIDs: []string{task.ID}, CriticalPath: []string{task.ID},
		},
		Tasks: []*domain.Task{task},
	}
	t.note(domain.EventOperator, "", nil, "%s filed the goal: %s", by, mandate.Title)
	t.State.Run.Status = domain.AwaitingApproval
}

// Approve lets the work start.
func (t *Turn) Approve(by string) error {
	run := &t.State.Run
	if run.Status == domain.Cancelled {
		return t.refuse("approved")
	}
	if run.Status == domain.AwaitingApproval {
		t.State.Plan.Approved = true
		t.note(domain.EventOperator, "", nil, "%s approved it, with a cap of %s", by, run.Budget.Cost)
		t.setStatus(domain.Active)
	}
	return nil
}

// Pause ends the run's attempts and keeps their work for a resume.
func (t *Turn) Pause(by string) error {
	switch run := t.State.Run; {
	case run.Status == domain.AwaitingApproval || run.Ending != nil && run.Ending.Status.Final():
		return t.refuse("paused")
	case run.Ending == nil:
		t.end(domain.Pause, by, domain.Ending{Status: domain.Paused, Cause: by + " paused it", Remedy: resumeWith(t.State, "")})
	}
	return nil
}

// Cancel ends the run for good. Its work stays on its branch.
func (t *Turn) Cancel(by string) error {
	if ending := t.State.Run.Ending; ending != nil && ending.Status.Final() {
		if ending.Status == domain.Completed {
			return t.refuse("cancelled")
		}
		return nil
	}
	if t.State.Run.Status == domain.AwaitingApproval {
		t.State.Run.Status = domain.Active
	}
	t.end(domain.Cancel, by, domain.Ending{Status: domain.Cancelled, Cause: by + " cancelled it"})
	return nil
}

// Resume sets new limits, where limits has them, and continues a run that is
// stopped or paused. On an active run it only changes the limits.
func (t *Turn) Resume(by string, limits domain.Budget) error {
	s, run := t.State, &t.State.Run
	if run.Status == domain.AwaitingApproval || run.Ending != nil && run.Ending.Status.Final() {
		return t.refuse("resumed")
	}
	if run.Ending != nil && run.Status == domain.Active {
		return domain.Problemf(domain.CodeConflict, "the goal is still saving its work").Then("Try again in a moment.")
	}
	if raised := run.Budget.With(limits); raised != run.Budget {
		run.Budget = raised
		t.note(domain.EventOperator, "", raised, "%s set the limits to %s", by, raised)
	}
	if run.Ending == nil {
		return nil
	}
	if run.Deadline != nil && !t.Now.Before(*run.Deadline) {
		run.Deadline = nil
	}
	run.Ending, run.ResumedAfter = nil, len(s.Attempts)
	t.note(domain.EventOperator, "", nil, "%s resumed it", by)
	t.setStatus(domain.Active)
	// Refuse a resume that would stop again before any work is done.
	if next := Decide(s, t.Now); len(next) > 0 && next[0].Action == domain.Stop {
		return domain.Problemf(domain.CodeConflict, "the goal would stop again at once: %s", next[0].Reason).Then("%s", next[0].Ending.Remedy)
	}
	return nil
}

// Answer settles an inbox item with an option, or with instructions for the agent.
func (t *Turn) Answer(itemID, text, by string) error {
	index := slices.IndexFunc(t.State.Inbox, func(i *domain.InboxItem) bool { return i.ID == itemID })
	text = strings.TrimSpace(text)
	if index < 0 || text == "" {
		return domain.Problemf(domain.CodeInvalid, "there is no such question, or the answer is empty").Then("See the open questions with: agentos inbox")
	}
	item := t.State.Inbox[index]
	option, instruction := readAnswer(item.Question, text)
	if item.Status != domain.ItemOpen {
		if item.Answer != nil && item.Answer.Option == option && item.Answer.Text == instruction {
			return nil
		}
		return domain.Problemf(domain.CodeConflict, "the question is already %s", item.Status).Then("See where things stand with: agentos goal show %s", item.GoalID)
	}
	item.Status, item.Answer = domain.ItemAnswered, &domain.Answer{Option: option, Text: instruction, By: by, At: t.Now}
	t.note(domain.EventInbox, "", *item, "%s answered: %s", by, text)
	switch option {
	case domain.OptionAccept:
		t.accept(item)
	case domain.OptionStop:
		decision := stop(t.State, domain.StopPolicy, by+" did not accept the result", "", "")
		decision.By = by
		t.apply(decision)
	}
	return nil
}

// accept labels every criterion that the checks alone did not prove.
func (t *Turn) accept(item *domain.InboxItem) {
	run, by := &t.State.Run, item.Answer.By
	flaky := slices.ContainsFunc(item.Evidence, func(d domain.Doubt) bool { return d.Kind == domain.DoubtFlaky })
	for i := range run.Criteria {
		c := &run.Criteria[i]
		if c.Met() {
			continue
		}
		evidence := domain.Evidence{
			ID: t.NewID("e"), RunID: run.ID, CriterionID: c.ID, Kind: domain.EvidenceApproval, Digest: run.Commit,
			Claim: fmt.Sprintf("%s answered accept to: %s", by, item.Question.Question), ObservedAt: t.Now, Producer: by,
			Provenance:      domain.Provenance{Method: "inbox item " + item.ID, Commit: run.Commit, StartedAt: item.CreatedAt, EndedAt: t.Now},
			Reproducibility: domain.Subjective,
		}
		t.Evidence = append(t.Evidence, evidence)
		c.Status, c.EvidenceIDs = domain.Passed, append(slices.Clone(c.EvidenceIDs), evidence.ID)
		c.Approval = &domain.Approval{By: by, Reason: item.Question.Question, Commit: run.Commit, At: t.Now}
		if flaky && c.Evaluator.Type == domain.EvaluatorCommand {
			c.Status = domain.Waived
		}
	}
}

func (t *Turn) end(action domain.Action, by string, ending domain.Ending) {
	t.apply(domain.Decision{Action: action, Reason: ending.Cause, By: by, Ending: &ending})
}

func (t *Turn) refuse(verb string) error {
	run, state := t.State.Run, t.State.Run.Status
	if run.Ending != nil {
		state = run.Ending.Status
	}
	problem := domain.Problemf(domain.CodeConflict, "a goal that is %s cannot be %s", state, verb)
	if state == domain.AwaitingApproval {
		return problem.Then("Start it with: agentos goal approve %s", run.GoalID)
	}
	return problem.Then("Start a new goal with: agentos run")
}
