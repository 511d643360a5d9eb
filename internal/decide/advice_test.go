package decide_test

import (
	"fmt"
	"strings"
	"testing"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// stuck is a goal with an orchestrator, whose work has failed three times in one way.
func stuck(t *testing.T, attempts int) *stage {
	m := crewed(1, domain.Low)
	m.Budget.Attempts, m.Crew[domain.Orchestrator] = attempts, domain.Member{Inherits: true}
	s := newStage(t, m).begin()
	for range 3 {
		s.attempt(domain.Failed, "a")
	}
	return s
}

const untilStuck = "agent baseline check retry check retry check "

func advice(action domain.Action, agent string) domain.Advice {
	return domain.Advice{Diagnosis: "It edits a copy.", Action: action, Agent: agent, Instructions: "Edit the source.", Assessment: domain.Assessment{Confidence: domain.High}}
}

func (s *stage) advise(advice domain.Advice) error {
	return s.submit(func(t *decide.Turn, a *domain.Attempt) error { return t.Advise(a.ID, a.Fence, advice) })
}

func TestAdviceIsCarriedOutByTheRules(t *testing.T) {
	for action, story := range map[domain.Action]string{
		domain.Retry: "retry => active", domain.Fork: "fork agent agent => active", domain.Handoff: "handoff accept => active",
		domain.RevisePlan: "revise-plan plan => active", domain.Stop: "stop:stuck delivery => stopped",
	} {
		s := stuck(t, 5)
		expectIn(t, s.state.Tasks[1].Description, "output of a")
		refusal(t, s.advise(advice(domain.Complete, "")), "action must be")
		refusal(t, s.advise(advice(domain.Handoff, domain.Reviewer)), "one of [expert]")
		expect(t, "advising", s.advise(advice(action, "expert")), nil)
		s.expect(untilStuck + "advise " + story)
		expect(t, "the orchestrator's changes are kept", s.state.Run.Commits["app"], "commit3")

		next := s.state.Latest(domain.KindAgent)
		told := next.Feedback + s.state.Task(next.TaskID).Description
		if action == domain.Stop {
			told = s.state.Run.Ending.Output
		}
		expectIn(t, told, "a model's judgement: It edits a copy.\nIt advises: Edit the source.")
		expect(t, "a new conversation, in which nobody speaks for the operator", next.Resume == "" && !strings.Contains(told, "operator"), true)
	}
}

func TestAdviceGrantsNoMoreAttemptsAndIsAskedForOnce(t *testing.T) {
	stuck(t, 3).expect(untilStuck + "stop:stuck delivery => stopped")

	for attempts, more := range map[int]int{5: 2, 20: 3} {
		s := stuck(t, attempts)
		expect(t, "advising", s.advise(advice(domain.Retry, "")), nil)
		for range more {
			s.attempt(domain.Failed, "a")
		}
		s.expect(untilStuck + "advise " + strings.Repeat("retry check ", more) + "stop:stuck delivery => stopped")
		expectIn(t, s.state.Run.Ending.Output, "It edits a copy.")
	}

	silent := stuck(t, 5)
	silent.end(domain.KindAgent, silent.worked(domain.EndFinished))
	silent.expect(untilStuck + "advise stop:stuck delivery => stopped")
	expectIn(t, silent.state.Run.Ending.Cause, "3 attempts failed in the same way")
}

func TestRivalsThatFailNoCheckAreGradedOnWeightedRubrics(t *testing.T) {
	m := crewed(3, domain.Low)
	m.Criteria[1].Evaluator.Type, m.Criteria[2].Evaluator.Type, m.Criteria[2].Weight = domain.EvaluatorRubric, domain.EvaluatorRubric, 2
	s := newStage(t, m).begin()
	expect(t, "forking", s.order(domain.Order{Action: domain.Fork, Rivals: 3}), nil)
	for i, status := range []domain.Verdict{domain.Passed, domain.Passed, domain.Failed} {
		s.finish(fmt.Sprintf("(rival %d)", i+1), domain.EndFinished)
		s.end(domain.KindCheck, verdict(status, ""))
	}
	expect(t, "reviewers at work", len(s.state.Live()), 2)
	for i, met := range []string{"c2", "c3"} {
		review, by := opinion(domain.ReviewRejects), s.on(fmt.Sprintf("(rival %d)", i+1))
		review.Criteria = []domain.Grade{{ID: "c2", Met: met == "c2", Evidence: "x"}, {ID: "c3", Met: met == "c3", Evidence: "x"}}
		s.must(func(t *decide.Turn) error { return t.SubmitReview(by.ID, by.Fence, review) })
		expect(t, "ending", s.tryEnd(by, s.worked(domain.EndFinished)), nil)
		expect(t, "a rival's grade is the goal's", s.state.Run.Criteria[1].Status, domain.Pending)
	}
	expect(t, "the winner", s.state.Run.Commits["app"], "base+commit2")
	expectIn(t, s.state.Tasks[1].Cause, "2 of 3 criteria")
}

func TestWhatADelegateDoesNotUseComesBack(t *testing.T) {
	s := newStage(t, mandate(0)).approve()
	expect(t, "delegating", s.delegate(s.on(""), "one", 3*domain.Dollar), nil)
	s.finish("", domain.EndFinished)
	expect(t, "delegating on", s.delegate(s.on("one"), "two", 2*domain.Dollar), nil)
	s.finish("one", domain.EndFinished)
	share := func() domain.Money { return s.state.Share(s.state.Tasks[1]) }
	expect(t, "while it works", share(), domain.Dollar)
	two := s.on("two").ID
	s.finish("two", domain.EndFinished)
	expect(t, "before its cost is booked", share(), domain.Dollar)
	s.state.Attempt(two).Fate, s.state.Attempt(two).Cost = domain.FateOpen, 50*domain.Cent
	expect(t, "afterwards", share(), 250*domain.Cent)
}

func TestATaskOfAPlanCanBeEditedUntilItStarts(t *testing.T) {
	m := crewed(1, domain.High)
	m.Crew["expert"] = domain.Member{Inherits: true, Risk: domain.Risk{Class: domain.Critical}}
	s := newStage(t, m).begin().plan(graph("a", "b<a"))
	amend := func(task int, edit decide.StepEdit) error {
		return s.try(func(t *decide.Turn) error { return t.Amend(s.state.Tasks[task].ID, edit, "op") })
	}
	for says, edit := range map[string]decide.StepEdit{
		"not a builder": {Agent: new(domain.Reviewer)}, "needs a name": {Name: new(" ")}, "only a card": {Gate: new(true)}, "to the cap": {Slice: new(6 * domain.Dollar)},
	} {
		refusal(t, amend(2, edit), says)
	}
	refusal(t, amend(1, decide.StepEdit{Name: new("x")}), "not one of a plan's")
	expect(t, "editing", amend(2, decide.StepEdit{Description: new("Leave the schema alone."), Agent: new("expert")}), nil)
	expectIn(t, s.state.OpenQuestion().Evidence[0].Detail, "Leave the schema alone.")
	expect(t, "approving", s.answer("accept"), nil)
	expect(t, "its agent, and the risk that comes with it", fmt.Sprint(s.on("a").Agent, " ", s.state.Run.Risk.Class), "expert critical")
	refusal(t, amend(2, decide.StepEdit{Name: new("x")}), "has started")
	expect(t, "editing one that waits", amend(3, decide.StepEdit{Slice: new(domain.Dollar)}), nil)
}
