package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// dueReview names the next agent that must review a result, if any. Where the crew has
// no reviewer, the checks have left a doubt for the operator in its place.
func dueReview(s *domain.RunState, e *domain.Evaluation) (reviewer, why string) {
	risk := s.Run.Risk.Class
	switch {
	case !s.Run.Has(domain.Reviewer) || hasDoubt(e, domain.DoubtUnchanged, domain.DoubtReview, domain.DoubtDisagreement):
		return "", ""
	case len(e.Reviewers) == 0 && len(rubrics(s, e)) > 0:
		return domain.Reviewer, "a criterion has a rubric"
	case len(e.Reviewers) == 0 && risk.AtLeast(domain.Moderate):
		return domain.Reviewer, fmt.Sprintf("the risk is %s", risk)
	case len(e.Reviewers) == 0 && hasDoubt(e, domain.DoubtWeak):
		return domain.Reviewer, "no check failed before the change"
	case len(e.Reviewers) == 1 && risk.AtLeast(domain.High) && s.Run.Has(domain.Specialist):
		return domain.Specialist, fmt.Sprintf("the risk is %s", risk)
	}
	return "", ""
}

// rubrics returns the criteria that the next review must grade.
func rubrics(s *domain.RunState, e *domain.Evaluation) []domain.Criterion {
	return slices.DeleteFunc(s.Run.Unwaived(e.Waived), func(c domain.Criterion) bool {
		return c.Evaluator.Type != domain.EvaluatorRubric || len(e.Reviewers) > 0
	})
}

func reviewBrief(e *domain.Evaluation, why string) string {
	lines := []string{"You review this result as " + why + ". AgentOS has run the checks itself:"}
	for _, result := range e.Results {
		lines = append(lines, "- "+result.CriterionID+" "+result.Summary)
	}
	for _, doubt := range e.Doubts {
		lines = append(lines, "- "+doubt.Summary)
	}
	if e.Unsure != "" {
		lines = append(lines, "\nAn earlier review could not tell. Settle this, by a test if you can:\n"+e.Unsure)
	}
	return strings.Join(lines, "\n")
}

// afterReview starts the evaluation that a review leads to, from the one that it was asked on.
func afterReview(s *domain.RunState, task *domain.Task) domain.Evaluation {
	e := *s.EvaluationOf(task.Subject)
	e.AttemptID, e.Results, e.Doubts = s.LatestOn(task.ID, domain.KindAgent).ID, slices.Clone(e.Results), slices.Clone(e.Doubts)
	return e
}

func withDoubt(e domain.Evaluation, doubt domain.Doubt) *domain.Evaluation {
	e.Status, e.Confidence, e.Doubts = domain.Inconclusive, domain.Low, slices.Insert(e.Doubts, 0, doubt)
	e.Signature = domain.Hash(e.Signature, e.Digest, string(doubt.Kind))
	return &e
}

func unreviewed(s *domain.RunState, task *domain.Task, cause string) domain.Decision {
	return domain.Decision{
		Action: domain.Continue, Reason: cause, Close: []domain.Closing{{TaskID: task.ID, As: domain.GivenUp, Cause: cause}},
		Evaluation: withDoubt(afterReview(s, task), domain.Doubt{Kind: domain.DoubtReview, Summary: "No review could be had.", Detail: cause}),
	}
}

// reviewed turns a review into the result's next evaluation.
func reviewed(s *domain.RunState, task *domain.Task, by *domain.Attempt) domain.Decision {
	review, e := *task.Review, afterReview(s, task)
	decision := domain.Decision{Action: domain.Continue, Close: []domain.Closing{{TaskID: task.ID, As: domain.Finished}}, Evaluation: &e, Assessment: review.Assessment}
	unsure := review.Verdict == domain.ReviewIsUnsure || review.Verdict == domain.ReviewApproves && (review.Confidence == domain.Low || len(review.Material()) > 0)
	// Handing in the same work again must not be a way to draw a kinder reviewer.
	rejected := slices.IndexFunc(s.Evaluations, func(earlier *domain.Evaluation) bool {
		return earlier.Digest == e.Digest && earlier.Status == domain.Failed && byReview(s, earlier) && !ofRival(s, earlier)
	})
	switch {
	case rejected >= 0:
		decision.Reason = "a review has rejected this very result before"
		decision.Disagreement = fmt.Sprintf("The first review:\n%s\n\nThe builder: %s\n\nThe second review says %s: %s",
			s.Evaluations[rejected].Failure, cmp.Or(s.Attempt(task.Subject).Summary, "(nothing)"), review.Verdict, reviewText(review))
		e.Disagreement = decision.Disagreement
		decision.Evaluation = withDoubt(e, domain.Doubt{Kind: domain.DoubtDisagreement, Summary: "The agents' accounts, which AgentOS has not checked:", Detail: e.Disagreement})
	case unsure && e.Unsure == "":
		decision.Reason, e.Unsure = task.Agent+" is unsure, so a second review looks into it", reviewText(review)
	case unsure:
		decision.Reason = "two reviews were unsure"
		decision.Evaluation = withDoubt(e, domain.Doubt{Kind: domain.DoubtReview, Summary: "Two reviews could not tell. The second says:", Detail: reviewText(review)})
	case review.Verdict == domain.ReviewRejects:
		decision.Reason = task.Agent + " rejects the result"
		e.Status, e.Doubts, e.Failure, e.Signature = domain.Failed, nil, reviewText(review), domain.Hash(review.MustFix...)
		gradeRubrics(&e, review, by.Agent)
	default:
		decision.Reason = task.Agent + " approves the result"
		approve(&e, review, by.Agent)
	}
	return decision
}

func approve(e *domain.Evaluation, review domain.Review, reviewer string) {
	if hasDoubt(e, domain.DoubtWeak) {
		// Weakness is only looked for where there is no other doubt about the checks.
		for i := range e.Results {
			e.Results[i].Status, e.Results[i].JudgedBy = domain.Passed, reviewer
		}
		e.Doubts = slices.DeleteFunc(e.Doubts, func(d domain.Doubt) bool { return d.Kind == domain.DoubtWeak })
	}
	gradeRubrics(e, review, reviewer)
	e.Reviewers, e.Unsure = append(slices.Clone(e.Reviewers), reviewer), ""
	if len(e.Doubts) > 0 {
		return
	}
	e.Status, e.Assessment, e.Confidence = domain.Passed, review.Assessment, domain.High
	if slices.ContainsFunc(e.Results, func(r domain.CriterionResult) bool { return r.JudgedBy != "" }) {
		e.Confidence = domain.Moderate
	}
}

func gradeRubrics(e *domain.Evaluation, review domain.Review, reviewer string) {
	for _, grade := range review.Criteria {
		status := domain.Failed
		if grade.Met {
			status = domain.Passed
		}
		e.Results = append(e.Results, domain.CriterionResult{CriterionID: grade.ID, Status: status, Summary: domain.Headline(grade.Evidence, 300), JudgedBy: reviewer})
	}
}

// reviewText is all that a review says.
func reviewText(review domain.Review) string {
	lines := []string{review.Summary}
	for _, fault := range review.MustFix {
		lines = append(lines, "- Must be fixed: "+fault)
	}
	for _, grade := range review.Criteria {
		if !grade.Met {
			lines = append(lines, "- "+grade.ID+" is not met: "+grade.Evidence)
		}
	}
	for _, u := range review.Uncertainties {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("- Unknown, of %s impact: %s %s", u.Impact, u.Unknown, u.ProposedTest)))
	}
	return domain.Clip(strings.Join(lines, "\n"), 12<<10)
}

// recordReview stores the evaluation that a review led to, with the review as evidence.
func (t *Turn) recordReview(e domain.Evaluation) {
	s := t.State
	by := s.Attempt(e.AttemptID)
	e.ID, e.CreatedAt, e.Results = t.NewID("v"), t.Now, slices.Clone(e.Results)
	if review := s.Task(by.TaskID).Review; review != nil {
		evidence := domain.Evidence{
			ID: t.NewID("e"), RunID: s.Run.ID, Kind: domain.EvidenceReview, Digest: e.Digest, ObservedAt: t.Now, Producer: by.ID, Reproducibility: domain.Subjective,
			Claim: fmt.Sprintf("A model's judgement: %s says %s. %s", by.Agent, review.Verdict, reviewText(*review)),
			Provenance: domain.Provenance{
				Method: fmt.Sprintf("%s %s, under the profile %s", by.Route.Backend, cmp.Or(by.Route.Command, by.Route.Model), by.ProfileID),
				Commit: by.From.Digest(), Target: by.Route.Target, StartedAt: by.StartedAt, EndedAt: by.EndedAt,
			},
		}
		t.Evidence = append(t.Evidence, evidence)
		for i, result := range e.Results {
			if result.JudgedBy == by.Agent {
				e.Results[i].EvidenceIDs = append(slices.Clone(result.EvidenceIDs), evidence.ID)
			}
		}
	}
	s.Evaluations = append(s.Evaluations, &e)
	if !ofRival(s, &e) {
		t.grade(e.Results)
		t.markWaived(e.Waived)
	}
	t.note(domain.EventEvaluation, by.ID, e, "on the result %s, after its review: %s", domain.Short(e.Digest), e.Status)
}
