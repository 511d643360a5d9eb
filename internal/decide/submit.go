package decide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/grade"
)

// The answers of planners, reviewers and receivers. One that is not sound is refused with
// all its faults, and changes nothing. One that is takes effect when its attempt has ended well.

const maxTasks = 500

var taskKey = regexp.MustCompile(`^[\w.-]{1,40}$`)

// faults gathers what is wrong with an answer.
type faults []string

func (f *faults) when(wrong bool, format string, args ...any) {
	if wrong {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func (f *faults) refusal(what string) error {
	if len(*f) == 0 {
		return nil
	}
	return domain.Problemf(domain.CodeInvalid, "the %s was not taken: %s", what, domain.Clip(strings.Join(*f, "; "), 4<<10)).Then("Mend that, and submit it again.")
}

func (f *faults) ofAssessment(a domain.Assessment) {
	f.when(!slices.Contains(domain.Levels[:3], a.Confidence), "confidence must be low, moderate or high")
	for _, u := range a.Uncertainties {
		f.when(u.Unknown == "" || !slices.Contains(domain.Levels, u.Impact), "each uncertainty needs its unknown, and an impact of low, moderate, high or critical")
	}
}

func (t *Turn) submitting(attemptID string, fence int64, tool string) (*domain.Task, error) {
	a, err := t.working(attemptID, fence)
	if err != nil {
		return nil, err
	}
	task := t.State.Task(a.TaskID)
	if task.Role.Tool() != tool {
		return nil, domain.Problemf(domain.CodeDenied, "your task is not answered through %s", tool).Then("See it with task_get.")
	}
	t.note(domain.EventCall, a.ID, nil, "%s", tool)
	return task, nil
}

// Propose takes a planner's draft or plan. left is what remains of the run's cap.
func (t *Turn) Propose(attemptID string, fence int64, p domain.Proposal, left domain.Money) error {
	task, err := t.submitting(attemptID, fence, domain.RolePlan.Tool())
	if err != nil {
		return err
	}
	var f faults
	f.ofAssessment(p.Assessment)
	f.when(p.Risk.Class != "" && (!slices.Contains(domain.Levels, p.Risk.Class) || len(p.Risk.Reasons) == 0), "risk needs its reasons, and a class of low, moderate, high or critical")
	f.when(p.Forecast < 0 || p.Forecast > 1e6, "forecastUsd must be from 0 to a million")
	if task.Role == domain.RoleDraft {
		_, err := grade.Criteria(p.Criteria)
		f.when(err != nil, "%v", err)
		f.when(len(p.Criteria) == 0, "a draft needs at least one criterion")
		f.when(p.Risk.Class == "" || p.Forecast == 0, "a draft needs risk and forecastUsd")
		f.when(slices.ContainsFunc(p.Criteria, func(a domain.Assertion) bool { return a.Schema != "" && !grade.IsInline(a.Schema) }), "give a schema as JSON, and not by its path")
	} else {
		f.when(len(p.Criteria)+len(p.Hosts) > 0, "the criteria and hosts are approved, and a plan cannot change them")
		f.when(len(p.Tasks) == 0, "a plan needs at least one task")
	}
	f.ofTasks(t.State, p, left)
	if err := f.refusal("plan"); err != nil {
		return err
	}
	task.Proposal = &p
	return nil
}

func (f *faults) ofTasks(s *domain.RunState, p domain.Proposal, left domain.Money) {
	if f.when(len(p.Tasks) > maxTasks, "a plan may have %d tasks", maxTasks); len(p.Tasks) > maxTasks || len(p.Tasks) == 0 {
		return
	}
	keys, shares, forks, agents := map[string]bool{}, 0.0, 0, append(s.Run.Builders(), operator)
	for _, task := range p.Tasks {
		key := domain.Headline(task.Key, 40)
		f.when(!taskKey.MatchString(task.Key) || keys[task.Key], "the key %q must be one word, and no other task's", key)
		f.when(task.Name == "" || task.Name != domain.Headline(task.Name, 200), "%s needs a name of one line and up to 200 characters", key)
		f.when(strings.TrimSpace(task.Description) == "" || len(task.Description) > maxAnswer, "%s needs a description of up to 16 KiB", key)
		f.when(task.Agent != "" && !slices.Contains(agents, task.Agent), "the agent of %s must be one of %s", key, strings.Join(agents, ", "))
		f.when(task.Budget < 0 || task.Budget > 0 && task.Budget < 0.01, "the budget of %s must be at least a cent", key)
		f.when(task.Rivals < 0 || task.Rivals > maxRivals, "%s may have up to %d rivals", key, maxRivals)
		if keys[task.Key], shares = true, shares+task.Budget; task.Rivals > 1 {
			forks++
		}
	}
	for _, task := range p.Tasks {
		for _, key := range task.DependsOn {
			f.when(!keys[key], "%s depends on %q, which is no task of this plan; finished work need not be named", task.Key, domain.Headline(key, 40))
		}
	}
	_, circular := inOrder(p.Tasks)
	f.when(len(*f) == 0 && len(circular) > 0, "these tasks wait for each other: %s", strings.Join(circular, ", "))
	f.when(shares > left.Dollars(), "the tasks' budgets add up to $%.2f, and %s is left", shares, left)
	f.when(forks > maxForks, "only %d tasks may have rivals", maxForks)
	same := func(plan domain.Plan) bool { return plan.Signature == signature(p) }
	f.when(same(s.Plan) || slices.ContainsFunc(s.Earlier, same), "this is a plan that has been tried already")
}

// SubmitReview takes a reviewer's verdict.
func (t *Turn) SubmitReview(attemptID string, fence int64, review domain.Review) error {
	task, err := t.submitting(attemptID, fence, domain.RoleReview.Tool())
	if err != nil {
		return err
	}
	var f faults
	f.ofAssessment(review.Assessment)
	f.when(!slices.Contains([]string{domain.ReviewApproves, domain.ReviewRejects, domain.ReviewIsUnsure}, review.Verdict), "verdict must be approve, reject or unsure")
	f.when(strings.TrimSpace(review.Summary) == "", "summary is missing")
	var due, graded []string
	for _, c := range rubrics(t.State, t.State.EvaluationOf(task.Subject)) {
		due = append(due, c.ID)
	}
	faulty := len(review.MustFix) > 0
	for _, g := range review.Criteria {
		f.when(strings.TrimSpace(g.Evidence) == "", "each criterion needs its evidence")
		graded, faulty = append(graded, g.ID), faulty || !g.Met
	}
	slices.Sort(due)
	slices.Sort(graded)
	f.when(review.Verdict != domain.ReviewIsUnsure && !slices.Equal(due, graded), "criteria must grade exactly these, once each: [%s]", strings.Join(due, ", "))
	f.when(review.Verdict == domain.ReviewApproves && faulty, "an approval can have nothing in mustFix, and no criterion unmet")
	f.when(review.Verdict == domain.ReviewRejects && len(review.MustFix) == 0, "a rejection must say in mustFix what is wrong")
	if err := f.refusal("review"); err != nil {
		return err
	}
	task.Review = &review
	return nil
}

// Accept takes the answer of the agent that a task is to be handed to.
func (t *Turn) Accept(attemptID string, fence int64, acceptance domain.Acceptance) error {
	task, err := t.submitting(attemptID, fence, domain.RoleAccept.Tool())
	if err == nil {
		task.Acceptance = &acceptance
	}
	return err
}
