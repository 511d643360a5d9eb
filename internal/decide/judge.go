package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// checked returns the evaluation of a task's finished work, or else the step towards one.
func checked(s *domain.RunState, task *domain.Task, made *domain.Attempt, now time.Time) (*domain.Evaluation, step) {
	evaluation, waived := s.EvaluationOf(made.ID), s.Run.Waived(now)
	commits, attached := s.WorkOf(task)
	check := domain.Dispatch{Kind: domain.KindCheck, From: commits, Attached: attached, Subject: made.ID, Waived: waived}
	switch {
	case s.Baseline() == nil || isLive(s.LatestOn(task.ID, domain.KindCheck)):
		return nil, step{}
	case evaluation != nil && evaluation.Digest == check.Digest() && slices.Equal(evaluation.Waived, waived):
		return evaluation, step{}
	case made.Kind == domain.KindMerge:
		return nil, decided(dispatch(task, domain.Continue, "all the work is merged; only the checks can show that it is done", check))
	default:
		return nil, decided(dispatch(task, domain.Continue, fmt.Sprintf("attempt %d says it is done; only the checks can show that", made.Number), check))
	}
}

// judge has the run's result checked and reviewed, and acts on the verdict.
func judge(s *domain.RunState, made *domain.Attempt, now time.Time) step {
	root := s.Tasks[0]
	if len(s.Run.Criteria) == 0 {
		return decided(complete("the agent says that it is done; nothing was checked", domain.Assessment{Confidence: domain.Low}))
	}
	// The base is looked at before the checks, and again before their verdict is acted on.
	if next, due := lookAtBase(s, made); due && s.Task(made.TaskID).Origin != domain.Upstream {
		return next
	}
	evaluation, next := checked(s, root, made, now)
	switch {
	case evaluation == nil:
		return next
	case evaluation.Status == domain.Failed || sentBack(s, evaluation) != nil:
		return retry(s, root)
	}
	if reviewer, why := dueReview(s, evaluation); reviewer != "" {
		if decision, had := reviewedAsRival(s, evaluation); had {
			return decided(decision)
		}
		return decided(domain.Decision{Action: domain.Continue, Reason: "the result goes to " + reviewer + ", as " + why, Spawn: []domain.Task{{
			ParentID: root.ID, Role: domain.RoleReview, Agent: reviewer, Subject: made.ID, Name: "Review the result", Description: reviewBrief(evaluation, why),
		}}})
	}
	assessment, item := evaluation.Assessment, s.QuestionOn(evaluation.ID)
	if next, due := lookAtBase(s, s.Attempt(evaluation.AttemptID)); due && item == nil {
		return next
	}
	switch {
	case evaluation.Status == domain.Passed && len(evaluation.Reviewers)+len(evaluation.Waived) == 0:
		return decided(complete("every criterion passed in a fresh sandbox", assessment))
	case evaluation.Status == domain.Passed && len(evaluation.Reviewers) == 0:
		assessment.Confidence = domain.Moderate
		return decided(complete("every criterion that is not waived passed in a fresh sandbox", assessment))
	case evaluation.Status == domain.Passed:
		return decided(complete("no check failed in a fresh sandbox, and an independent review approved the result", assessment))
	case item == nil || !item.Chose(domain.OptionAccept):
		return decided(askAboutResult(evaluation, now))
	case len(evaluation.Doubts) == 1 && evaluation.Doubts[0].Kind == domain.DoubtRisk:
		return decided(complete("every criterion is met, and the operator approved the result", domain.Assessment{Confidence: domain.High}))
	default:
		assessment.Confidence = domain.Moderate
		return decided(complete("the operator accepted the result; the checks alone did not prove it", assessment))
	}
}

func hasDoubt(e *domain.Evaluation, kinds ...domain.DoubtKind) bool {
	return slices.ContainsFunc(e.Doubts, func(d domain.Doubt) bool { return slices.Contains(kinds, d.Kind) })
}

// record binds an evaluation to what its attempt was dispatched to judge.
func (t *Turn) record(a *domain.Attempt, e domain.Evaluation) {
	e.ID, e.RunID, e.AttemptID, e.Subject, e.Digest, e.CreatedAt = t.NewID("v"), a.RunID, a.ID, a.Subject, a.Digest(), t.Now
	e.Waived = a.Waived
	t.State.Evaluations = append(t.State.Evaluations, &e)
	if a.Kind == domain.KindBaseline {
		t.note(domain.EventEvaluation, a.ID, e, "on the base: %s", e.Status)
		return
	}
	// A rival's result is not the run's until it has won.
	if t.State.Task(a.TaskID).ParentID == "" {
		t.raiseRisk(e.Risk)
		t.grade(e.Results)
		t.markWaived(e.Waived)
	}
	t.note(domain.EventEvaluation, a.ID, e, "on the result %s: %s", domain.Short(e.Digest), e.Status)
}

func (t *Turn) raiseRisk(risk domain.Risk) {
	if run := &t.State.Run; !run.Risk.Class.AtLeast(risk.Class) {
		run.Risk = risk
		t.note(domain.EventWarning, "", risk, "the risk is now %s: %s", risk.Class, strings.Join(risk.Reasons, "; "))
	}
}

// grade sets the criteria to results. Those without one are pending again.
func (t *Turn) grade(results []domain.CriterionResult) {
	for i := range t.State.Run.Criteria {
		c := &t.State.Run.Criteria[i]
		c.Status, c.Summary, c.JudgedBy, c.EvidenceIDs, c.Approval = domain.Pending, "", "", nil, nil
		for _, result := range results {
			if result.CriterionID == c.ID {
				c.Status, c.Summary, c.JudgedBy, c.EvidenceIDs = result.Status, result.Summary, result.JudgedBy, result.EvidenceIDs
			}
		}
	}
}
