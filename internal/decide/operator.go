package decide

import (
	"agentos/internal/domain"
)

// The operator's commands. Each is safe to repeat, and returns a *domain.Problem
// when the run's state forbids it.

// OpenTask starts the state of a lone task: a run of a one-task plan, awaiting approval.
func (t *Turn) OpenTask(project string, mandate domain.Mandate, agent, by string) {
	runID := t.NewID("r")
	task := &domain.Task{
		ID: t.NewID("t"), RunID: runID, Project: project, Name: mandate.Title, Description: mandate.Objective, Agent: agent, Role: domain.RoleBuild, CreatedAt: t.Now,
	}
	t.State = &domain.RunState{
		Run: domain.Run{
			ID: runID, Project: project, Mandate: mandate, Status: domain.AwaitingApproval, CreatedAt: t.Now,
			Commits: mandate.Workspace.Bases(), Attachments: mandate.Workspace.Attached,
		},
		Plan: domain.Plan{
			ID: t.NewID("p"), RunID: runID, Version: 1, RiskClass: mandate.Risk.Class, TaskIDs: []string{task.ID}, CriticalPath: []string{task.ID},
		},
		Tasks: []*domain.Task{task},
	}
	t.setCriteria(mandate.Criteria)
	t.note(domain.EventOperator, "", nil, "%s filed it: %s", by, mandate.Title)
}

func (t *Turn) setCriteria(criteria []domain.Criterion) {
	run, task := &t.State.Run, t.State.Tasks[0]
	run.Criteria, task.CriterionIDs = domain.Numbered(domain.WithRequired(criteria, run.Required)), nil
	for _, c := range run.Criteria {
		task.CriterionIDs = append(task.CriterionIDs, c.ID)
	}
}

// OpenGoal starts the state of a goal, which is to be built by agent. One without criteria is drafted first.
func (t *Turn) OpenGoal(project string, mandate domain.Mandate, agent, by string) {
	t.OpenTask(project, mandate, agent, by)
	s, id := t.State, t.NewID("g")
	s.Goal = &domain.Goal{GoalIdentity: domain.GoalIdentity{ID: id, Project: project, PlanID: s.Plan.ID, CreatedBy: by, CreatedAt: t.Now}}
	s.Run.GoalID, s.Tasks[0].GoalID = id, id
	s.Tasks[0].Capabilities, s.Tasks[0].ExpectedOutputs = []string{"code.write"}, []string{string(domain.ArtifactCommit)}
}

// Edit replaces the mandate of a run that is not yet approved. Criteria of the operator's own end its drafting.
func (t *Turn) Edit(by string, mandate domain.Mandate) error {
	s := t.State
	switch {
	case s.Run.Approved || s.Run.Status == domain.Cancelled:
		return t.refuse("edited")
	case len(s.Live()) > 0:
		return t.stillDrafting()
	}
	s.Run.Mandate, s.Tasks[0].Name, s.Tasks[0].Description = mandate, mandate.Title, mandate.Objective
	for _, id := range s.Plan.TaskIDs {
		t.raiseRisk(s.Run.Crew[s.Task(id).Agent].Risk)
	}
	if t.setCriteria(mandate.Criteria); len(mandate.Criteria) > 0 {
		s.Run.Ending, s.Run.ResumedAfter = nil, len(s.Attempts)
		for _, task := range openBelow(s, s.Tasks[0]) {
			if task.Role == domain.RoleDraft {
				t.close(domain.Closing{TaskID: task.ID, As: domain.Dropped, Cause: by + " stated the criteria"})
			}
		}
	}
	t.note(domain.EventOperator, "", s.Run.Mandate, "%s edited it", by)
	return nil
}

// Approve lets the work start.
func (t *Turn) Approve(by string) error {
	run := &t.State.Run
	switch {
	case run.Status == domain.Cancelled || !run.Approved && run.Ending != nil:
		return t.refuse("approved")
	case drafting(t.State):
		return t.stillDrafting()
	case !run.Approved:
		if err := t.startable(); err != nil {
			return err
		}
		t.withdraw(func(item *domain.InboxItem) bool { return item.Kind == domain.AboutStart })
		run.Approved, t.State.Plan.Approved = true, true
		t.note(domain.EventOperator, "", run.Mandate, "%s approved it, with a cap of %s", by, run.Budget.Cost)
		t.setStatus(domain.Active)
	}
	return nil
}

func (t *Turn) stillDrafting() error {
	_, id := t.State.Subject()
	return domain.Problemf(domain.CodeConflict, "it is still being drafted").Then("Wait for the draft with: agentos logs %s -f", id)
}

// Pause ends the run's attempts and keeps their work for a resume.
func (t *Turn) Pause(by string) error {
	switch run := t.State.Run; {
	case run.Status == domain.AwaitingApproval || run.EndsForGood():
		return t.refuse("paused")
	case run.Ending == nil:
		t.end(domain.Pause, by, domain.Ending{Status: domain.Paused, Cause: by + " paused it", Remedy: resumeWith(t.State, "")})
	}
	return nil
}

// Stop ends the run as a rail would. Unlike a pause, that marks it as not having got there.
func (t *Turn) Stop(by string) error {
	switch run := t.State.Run; {
	case run.Status == domain.AwaitingApproval || run.EndsForGood():
		return t.refuse("stopped")
	case run.Ending == nil || run.Ending.Status == domain.Paused:
		t.end(domain.Stop, by, *stop(t.State, domain.StopPolicy, by+" stopped it", "", "").Ending)
	}
	return nil
}

// Complete accepts a result that waits for the operator's judgement. Nothing else can be completed by command.
func (t *Turn) Complete(by string) error {
	for _, item := range t.State.Inbox {
		if item.Kind == domain.AboutResult && item.Status == domain.ItemOpen {
			return t.Answer(item.ID, domain.OptionAccept, nil, by)
		}
	}
	if t.State.Run.EndsAs(domain.Completed) {
		return nil
	}
	return domain.Problemf(domain.CodeConflict, "no result waits for your judgement").
		Then("To do without a criterion that fails: %s CRITERION REASON", t.State.Command("waive"))
}

// Cancel ends the run for good. Its work stays on its branch.
func (t *Turn) Cancel(by string) error {
	switch run := &t.State.Run; {
	case run.EndsAs(domain.Completed):
		return t.refuse("cancelled")
	case !run.EndsAs(domain.Cancelled):
		t.end(domain.Cancel, by, domain.Ending{Status: domain.Cancelled, Cause: by + " cancelled it"})
	}
	return nil
}

// Resume sets new limits, where limits has them, and continues a run that is
// stopped or paused. On an active run it only changes the limits.
func (t *Turn) Resume(by string, limits domain.Budget) error {
	s, run := t.State, &t.State.Run
	if run.Status == domain.AwaitingApproval || run.EndsForGood() {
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
	for _, task := range s.Tasks {
		if last := s.LatestOn(task.ID, domain.KindAgent); task.Open() && last != nil && last.End.Reason == domain.EndSlice {
			task.Slice = 0
		}
	}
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
	if !state.Final() && run.Ending != nil {
		return problem.Then("Go on with: %s", t.State.Command("resume"))
	}
	return problem.Then("File a new %s.", noun)
}
