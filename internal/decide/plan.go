package decide

import (
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/grade"
)

// maxPlans bounds how often a run is planned before the operator has a say.
const maxPlans = 4

// planning gives the planner a task.
func planning(s *domain.RunState, role domain.Role, action domain.Action, reason, why string) domain.Decision {
	task := domain.Task{ParentID: s.Tasks[0].ID, Role: role, Agent: domain.Planner, Name: "Plan the work", Description: why, Slice: judgingShare(s)}
	if role == domain.RoleDraft {
		task.Name = "Draft the goal"
	}
	return domain.Decision{Action: action, Reason: reason, Spawn: []domain.Task{task}}
}

// judgingShare is what a planner or an orchestrator may spend: a fifth of the budget, and at least a dollar.
func judgingShare(s *domain.RunState) domain.Money {
	if share := max(s.Run.Budget.Cost/5, domain.Dollar); share < s.Run.Budget.Cost {
		return share
	}
	return 0
}

// mayReplan reports a goal that has a plan, and may have another.
func mayReplan(s *domain.RunState) bool {
	plans := 0
	for _, task := range s.Tasks {
		if task.Role == domain.RolePlan && task.Since >= s.Run.ResumedAfter {
			plans++
		}
	}
	return s.Plan.Version > 1 && s.Run.Has(domain.Planner) && plans < maxPlans
}

// replanOrStop answers an impasse with a new plan, while there may be one.
func replanOrStop(s *domain.RunState, impasse domain.Decision) domain.Decision {
	if mayReplan(s) {
		why := strings.TrimSpace("The plan has come to a halt. " + impasse.Reason + ".\n\n" + impasse.Ending.Output)
		return planning(s, domain.RolePlan, domain.RevisePlan, impasse.Reason+"; the plan must change", why)
	}
	if _, id := s.Subject(); impasse.Ending.StopReason == domain.StopStuck && s.Goal != nil {
		impasse.Ending.Remedy += fmt.Sprintf("\nOr change the approach: agentos goal retry|fork|handoff|replan %s", id)
	}
	return impasse
}

// adopt makes a proposal the run's terms, if it is a draft, and its next plan, if it has tasks.
func (t *Turn) adopt(p domain.Proposal) {
	s, root := t.State, t.State.Tasks[0]
	t.raiseRisk(p.Risk)
	for _, task := range p.Tasks {
		t.raiseRisk(s.Run.Crew[task.Agent].Risk)
	}
	if p.Forecast > 0 {
		s.Run.Forecast = domain.FromDollars(p.Forecast)
	}
	if drafting(s) {
		criteria, _ := grade.Criteria(p.Criteria) // they were checked when they were submitted
		t.setCriteria(criteria)
		s.Run.Authority.Hosts = append(slices.Clone(s.Run.Authority.Hosts), p.Hosts...)
	}
	if len(p.Tasks) == 0 {
		s.Plan.Assessment, s.Plan.RiskClass = p.Assessment, s.Run.Risk.Class
		return
	}
	unfinished := map[string]*domain.Task{}
	for _, task := range openBelow(s, root) {
		// A task that never started may still have had work carried over to it.
		for _, holder := range subtree(s, task) {
			if holder.Commits != nil && unfinished[task.Key] == nil && (holder == task || holder.Origin == domain.Carried) {
				unfinished[task.Key] = holder
			}
		}
		t.close(domain.Closing{TaskID: task.ID, As: domain.Dropped, Cause: fmt.Sprintf("version %d of the plan replaces it", s.Plan.Version+1)})
	}
	unsure := p.Confidence == domain.Low || slices.ContainsFunc(p.Material(), func(u domain.Uncertainty) bool { return !u.Resolvable })
	s.Earlier, root.Since = append(s.Earlier, s.Plan), len(s.Attempts)
	s.Plan = domain.Plan{
		ID: t.NewID("p"), RunID: s.Run.ID, Version: s.Plan.Version + 1, RiskClass: s.Run.Risk.Class, Signature: signature(p), Assessment: p.Assessment,
		Approved: s.Run.Approved && !unsure && !s.Run.Risk.Class.AtLeast(domain.High),
	}
	ordered, _ := inOrder(p.Tasks)
	byKey, paths := map[string]*domain.Task{}, map[string][]string{}
	for _, proposed := range ordered {
		task := t.spawn(planned(root, proposed))
		if before := unfinished[task.Key]; before != nil && task.Role == domain.RoleBuild {
			// As a task of its own, it is merged with what the new task starts from.
			t.spawn(domain.Task{
				ParentID: task.ID, Origin: domain.Carried, Role: domain.RoleBuild, Agent: task.Agent, Subject: s.Latest(domain.KindAgent).ID,
				Name: task.Name + " (earlier work)", Description: "Make the work that was done on this under an earlier plan fit what is there now.",
				Base: before.Base, Commits: before.Commits, Attachments: before.Attachments, Conflicts: before.Conflicts,
			})
		}
		for _, key := range proposed.DependsOn {
			if task.DependsOn = append(task.DependsOn, byKey[key].ID); len(paths[key]) > len(paths[task.Key]) {
				paths[task.Key] = paths[key]
			}
		}
		byKey[task.Key], paths[task.Key] = task, append(slices.Clone(paths[task.Key]), task.ID)
		if s.Plan.TaskIDs = append(s.Plan.TaskIDs, task.ID); len(paths[task.Key]) > len(s.Plan.CriticalPath) {
			s.Plan.CriticalPath = paths[task.Key]
		}
	}
	s.Goal.PlanID = s.Plan.ID
}

func planned(root *domain.Task, p domain.ProposedTask) domain.Task {
	task := domain.Task{
		ParentID: root.ID, Origin: domain.Planned, Role: domain.RoleBuild, Agent: root.Agent, Key: p.Key, Name: p.Name, Description: p.Description,
		ExpectedOutputs: p.ExpectedOutputs, Slice: domain.FromDollars(p.Budget), Rivals: p.Rivals,
	}
	switch p.Agent {
	case operator:
		task.Role, task.Agent = domain.RoleOperator, ""
	case "":
	default:
		task.Agent = p.Agent
	}
	return task
}

// operator is the agent of a task that is the operator's.
const operator = "operator"

func signature(p domain.Proposal) string {
	var parts []string
	for _, task := range p.Tasks {
		parts = append(parts, task.Description, task.Agent, fmt.Sprint(task.DependsOn, task.Budget, task.Rivals))
	}
	return domain.Hash(parts...)
}

// inOrder puts each task after those that it depends on. It returns the keys of those that have no such place.
func inOrder(tasks []domain.ProposedTask) (ordered []domain.ProposedTask, circular []string) {
	placed := map[string]bool{}
	for before := -1; before < len(ordered); {
		before, circular = len(ordered), nil
		for _, task := range tasks {
			switch {
			case placed[task.Key]:
			case slices.ContainsFunc(task.DependsOn, func(key string) bool { return !placed[key] }):
				circular = append(circular, task.Key)
			default:
				ordered, placed[task.Key] = append(ordered, task), true
			}
		}
	}
	return ordered, circular
}
