package decide

import (
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// File starts the state of a goal, a card or a template's chain of cards.
func (t *Turn) File(f domain.Filing, by string) error {
	if f.Goal {
		t.OpenGoal(f.Project, f.Mandate, f.Agent, by)
	} else {
		t.OpenTask(f.Project, f.Mandate, f.Agent, by)
	}
	s := t.State
	root := s.Tasks[0]
	s.Run.Source, root.Source, root.Gate, root.Schedule, root.Template = f.Source, f.Source, f.Gate, f.Schedule, f.Template
	switch {
	case f.Template != "":
		t.chain(f.Stages)
	case f.Agent == "":
		root.Role = domain.RoleOperator
	case f.Mandate.Postmortem != "":
		root.Role = domain.RoleExamine
	}
	if err := t.Attach(root.ID, f.Files); err != nil {
		return err
	}
	switch {
	case !f.Start || drafting(s) || f.Schedule != nil || root.Role == domain.RoleOperator:
		return nil
	case f.Source != nil && s.Run.Risk.Class.AtLeast(domain.High):
		t.apply(t.askToStart())
		return nil
	}
	return t.Approve(by)
}

// chain makes a template's steps the run's plan.
func (t *Turn) chain(stages [][]domain.ChainStep) {
	s := t.State
	s.Plan.TaskIDs, s.Plan.CriticalPath = nil, nil
	var before []string
	for _, stage := range stages {
		var ids []string
		for _, step := range stage {
			step.Task.DependsOn = before
			card := t.addStep(step.Task)
			for _, specialist := range step.Specialists {
				specialist.ParentID, specialist.Origin, specialist.Role = card.ID, domain.Consulted, domain.RoleBuild
				t.spawn(specialist)
			}
			ids = append(ids, card.ID)
		}
		before, s.Plan.CriticalPath = ids, append(s.Plan.CriticalPath, ids[0])
	}
}

func (t *Turn) addStep(step domain.Task) *domain.Task {
	s, root := t.State, t.State.Tasks[0]
	step.ParentID, step.Origin, step.Role = root.ID, domain.Planned, domain.RoleBuild
	step.ChainID, step.ChainIndex, step.Template, step.Source = root.ID, len(s.Plan.TaskIDs)+1, root.Template, root.Source
	if step.Key = fmt.Sprint(step.ChainIndex); step.Agent == "" {
		step.Role, step.Gate = domain.RoleOperator, true
	}
	card := t.spawn(step)
	s.Plan.TaskIDs = append(slices.Clip(s.Plan.TaskIDs), card.ID)
	return card
}

// askToStart keeps a goal that nobody is watching from waiting unseen.
func (t *Turn) askToStart() domain.Decision {
	run := t.State.Run
	why := fmt.Sprintf("%s filed it, and its risk is %s", run.Source, run.Risk.Class)
	return domain.Decision{Action: domain.Escalate, Reason: why, Question: &domain.Question{
		Kind: domain.AboutStart, Severity: domain.High, Question: "May this goal start?",
		Evidence: []domain.Doubt{{
			Kind: domain.DoubtRisk, Summary: fmt.Sprintf("You are asked as %s: %s. It may spend %s.", why, strings.Join(run.Risk.Reasons, "; "), run.Budget.Cost),
			Detail: domain.Clip(run.Objective+"\n\n"+run.Context, 8<<10),
		}},
		Recommendation: "Read its criteria and grants first: " + t.State.Command("show"),
		Options:        []domain.Option{{ID: domain.OptionAccept, Consequence: "start it"}, {ID: domain.OptionLeave, Consequence: "cancel it"}},
		Default:        domain.OptionLeave, DueAt: t.Now.Add(gateWithin),
	}}
}

// Alarm files a card of the operator's that asks whether a paused source may go on. Its completion is the answer yes.
func (t *Turn) Alarm(source domain.SourceID, failures int, causes string) {
	title := fmt.Sprintf("The %s %s is paused", source.Kind, source.Name)
	t.openQuestion(source.Project, title, causes, domain.Question{
		Kind: domain.AboutSource, Severity: domain.High, Question: fmt.Sprintf("%s, after %s in a row. Should it go on?", title, domain.Count(failures, "failure")),
		Evidence:       []domain.Doubt{{Kind: domain.DoubtProgress, Summary: "What went wrong, latest first:", Detail: causes}},
		Recommendation: "Mend the cause first, or it will be paused again.",
		Options:        []domain.Option{{ID: domain.OptionAccept, Consequence: "resume it"}, {ID: domain.OptionLeave, Consequence: "leave it paused"}},
		Default:        domain.OptionLeave, DueAt: t.Now.Add(gateWithin),
	})
}

// FailToStart stops a scheduled card whose time has come, and which cannot start.
func (t *Turn) FailToStart(problem *domain.Problem) {
	if run := &t.State.Run; !run.Approved && run.Ending == nil {
		run.Approved, t.State.Plan.Approved = true, true
		t.apply(stopOn(t.State, &domain.End{Reason: domain.EndError, Cause: problem.Message, Remedy: problem.Next + "\n" + resumeWith(t.State, "")}, ""))
	}
}
