package decide

import (
	"fmt"

	"agentos/internal/domain"
)

// The operator's commands. Each is safe to repeat, and returns a *domain.Problem
// when the run's state forbids it.

// OpenTask starts the state of a lone task: a run of a one-task plan, awaiting approval.
func (t *Turn) OpenTask(project string, mandate domain.Mandate, agent, by string) {
	runID := t.NewID("r")
	task := &domain.Task{
		ID: t.NewID("t"), RunID: runID, Project: project, Name: mandate.Title, Description: mandate.Objective, Agent: agent, CreatedAt: t.Now,
	}
	mandate.Criteria = append([]domain.Criterion{}, mandate.Criteria...)
	for i := range mandate.Criteria {
		c := &mandate.Criteria[i]
		c.ID, c.Status = fmt.Sprintf("c%d", i+1), domain.Pending
		task.CriterionIDs = append(task.CriterionIDs, c.ID)
	}
	t.State = &domain.RunState{
		Run: domain.Run{
			ID: runID, Project: project, Mandate: mandate, Status: domain.AwaitingApproval, Commits: mandate.Workspace.Bases(), CreatedAt: t.Now,
		},
		Plan: domain.Plan{
			ID: t.NewID("p"), RunID: runID, Version: 1, RiskClass: mandate.Risk.Class, TaskIDs: []string{task.ID}, CriticalPath: []string{task.ID},
		},
		Tasks: []*domain.Task{task},
	}
	t.note(domain.EventOperator, "", nil, "%s filed it: %s", by, mandate.Title)
}

// OpenGoal starts the state of a goal, whose one task is to be built by agent.
func (t *Turn) OpenGoal(project string, mandate domain.Mandate, agent, by string) {
	t.OpenTask(project, mandate, agent, by)
	s, id := t.State, t.NewID("g")
	s.Goal = &domain.Goal{GoalIdentity: domain.GoalIdentity{ID: id, Project: project, PlanID: s.Plan.ID, CreatedBy: by, CreatedAt: t.Now}}
	s.Run.GoalID, s.Tasks[0].GoalID = id, id
	s.Tasks[0].Capabilities, s.Tasks[0].ExpectedOutputs = []string{"code.write"}, []domain.ArtifactKind{domain.ArtifactCommit}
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
		return domain.Problemf(domain.CodeConflict, "it is still saving its work").Then("Try again in a moment.")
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
		return domain.Problemf(domain.CodeConflict, "it would stop again at once: %s", next[0].Reason).Then("%s", next[0].Ending.Remedy)
	}
	return nil
}

func (t *Turn) end(action domain.Action, by string, ending domain.Ending) {
	t.apply(domain.Decision{Action: action, Reason: ending.Cause, By: by, Ending: &ending})
}

func (t *Turn) refuse(verb string) error {
	run, state := t.State.Run, t.State.Run.Status
	if run.Ending != nil {
		state = run.Ending.Status
	}
	noun, _ := t.State.Subject()
	problem := domain.Problemf(domain.CodeConflict, "a %s that is %s cannot be %s", noun, state, verb)
	if state == domain.AwaitingApproval {
		return problem.Then("Start it with: %s", t.State.Command("approve"))
	}
	return problem.Then("File a new %s.", noun)
}
