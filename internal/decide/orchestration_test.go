package decide_test

import (
	"fmt"
	"strings"
	"testing"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

func draft() domain.Proposal {
	p := graph()
	p.Criteria, p.Risk, p.Forecast = []domain.Assertion{{Evaluator: domain.Evaluator{Command: "make test"}}}, domain.Risk{Class: domain.Low, Reasons: []string{"small"}}, 2
	return p
}

func TestADraftIsAllThatRunsBeforeApproval(t *testing.T) {
	s := newStage(t, crewed(0, domain.Moderate))
	s.expect("draft => draft")
	expect(t, "its own budget", s.state.Tasks[1].Slice, domain.Dollar)
	refusal(t, s.try(func(t *decide.Turn) error { return t.Approve("op") }), "still being drafted")
	refusal(t, s.propose(graph("a")), "at least one criterion")
	s.plan(draft()).expect("draft => awaiting-approval")
	run := s.state.Run
	expect(t, "the planner's changes, its lower risk, and its forecast", fmt.Sprint(run.Commits["app"], " ", run.Risk.Class, " ", run.Forecast), "base moderate $2.00")
	s.approve().expect("draft plan baseline => active")
}

func TestLowRiskCostsOneBuilderAndItsChecks(t *testing.T) {
	s := newStage(t, crewed(1, domain.Low)).begin()
	s.attempt(domain.Passed, "")
	s.expect("agent baseline check complete delivery => completed")
}

func TestModerateRiskIsPlannedBuiltInParallelMergedCheckedAndReviewed(t *testing.T) {
	p := graph("c<a,b", "a", "b")
	p.Tasks[2].Agent = "expert"
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(p)
	s.expect("plan baseline revise-plan agent:a agent:b => active")
	expect(t, "the specialist, and the critical path", fmt.Sprint(s.on("b").Agent, len(s.state.Plan.CriticalPath)), "expert2")
	s.finish("b", domain.EndFinished)
	s.finish("a", domain.EndFinished)
	expect(t, "what c starts from", s.on("c").From["app"], "base+commit2+commit3")
	s.finish("c", domain.EndFinished)
	expect(t, "what is checked", s.state.Latest(domain.KindCheck).From["app"], "base+commit2+commit3+commit4")
	s.end(domain.KindCheck, verdict(domain.Passed, ""))
	s.reviewed(domain.ReviewApproves)
	s.expect("plan baseline revise-plan agent:a agent:b merge:b merge:a agent:c merge:c check review complete delivery => completed")
	expect(t, "the reviewer's changes are in the result", strings.Contains(s.state.Goal.Commit, "commit5"), false)
}

func TestHighRiskAddsAnApprovedPlanASpecialistAndTheOperator(t *testing.T) {
	s := newStage(t, crewed(1, domain.High)).begin().plan(graph("a"))
	s.expect("plan baseline revise-plan escalate => blocked")
	expect(t, "sending the plan back", s.answer("Leave the database alone"), nil)
	expectIn(t, s.state.Tasks[3].Description, "Leave the database alone")
	refusal(t, s.propose(graph("a")), "tried already")
	s.plan(graph("b"))
	expect(t, "approving it", s.answer("accept"), nil)
	s.finish("b", domain.EndFinished)
	s.end(domain.KindCheck, doubted(domain.DoubtRisk))
	s.reviewed(domain.ReviewApproves)
	expect(t, "the second reviewer", s.on("Review the result").Agent, domain.Specialist)
	s.reviewed(domain.ReviewApproves)
	expect(t, "status", s.state.Run.Status, domain.Blocked)
	expect(t, "approving the result", s.answer("accept"), nil)
	s.expect("plan baseline revise-plan escalate revise-plan plan revise-plan escalate agent:b merge:b check review review escalate delivery complete => completed")
}

func expectIn(t failer, text, part string) {
	t.Helper()
	expect(t, fmt.Sprintf("%q is in %q", part, text), strings.Contains(text, part), true)
}

func TestTheRealDiffRaisesTheRiskMidRun(t *testing.T) {
	s := newStage(t, crewed(1, domain.Low)).begin()
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	risky := verdict(domain.Passed, "")
	risky.Evaluation.Risk.Class = domain.Moderate
	s.end(domain.KindCheck, risky)
	s.reviewed(domain.ReviewRejects)
	expectIn(t, s.state.Latest(domain.KindAgent).Feedback, "a.go:1 is wrong")
	s.attempt(domain.Passed, "")
	s.expect("agent baseline check review retry check review => active")
}

func TestMalformedPlansAndVerdictsGoBackAndHarmNothing(t *testing.T) {
	s := newStage(t, crewed(1, domain.Moderate)).begin()
	for says, spoil := range map[string]func(*domain.Proposal){
		"wait for each other":  func(p *domain.Proposal) { p.Tasks[0].DependsOn = []string{"b"} },
		"no task of this plan": func(p *domain.Proposal) { p.Tasks[0].DependsOn = []string{"z"} },
		"no other task's":      func(p *domain.Proposal) { p.Tasks[1].Key = "a" },
		"add up to $5.00":      func(p *domain.Proposal) { p.Tasks[0].Budget, p.Tasks[1].Budget = 2, 3 },
		"must be one of":       func(p *domain.Proposal) { p.Tasks[0].Agent = domain.Reviewer },
		"cannot change them":   func(p *domain.Proposal) { p.Criteria = draft().Criteria },
		"may have 500 tasks":   func(p *domain.Proposal) { p.Tasks = make([]domain.ProposedTask, 501) },
		"confidence must":      func(p *domain.Proposal) { p.Confidence = "" },
	} {
		p := graph("a", "b<a")
		spoil(&p)
		refusal(t, s.propose(p), says)
	}
	refusal(t, s.review(opinion(domain.ReviewApproves)), "not answered through review_submit")
	s.finish("Plan the work", domain.EndFinished)
	expectIn(t, s.on("Plan the work").Feedback, "without calling plan_submit")
	s.plan(graph("a")).finish("a", domain.EndFinished)
	s.end(domain.KindCheck, verdict(domain.Passed, ""))
	for says, spoil := range map[string]func(*domain.Review){
		"verdict must be":    func(r *domain.Review) { r.Verdict = "lgtm" },
		"nothing in mustFix": func(r *domain.Review) { r.MustFix = []string{"x"} },
		"must say in":        func(r *domain.Review) { r.Verdict = domain.ReviewRejects },
		"exactly these":      func(r *domain.Review) { r.Criteria = []domain.Grade{{ID: "c1", Met: true, Evidence: "x"}} },
	} {
		review := opinion(domain.ReviewApproves)
		spoil(&review)
		refusal(t, s.review(review), says)
	}
	s.expect("plan baseline retry revise-plan agent:a merge:a check review => active")
}

func TestAConflictGoesToItsBuilder(t *testing.T) {
	m := crewed(1, domain.Moderate)
	m.Budget.Attempts = 1
	s := newStage(t, m).begin().plan(graph("a"))
	s.conflicts = 1
	s.finish("a", domain.EndFinished)
	expectIn(t, s.on("a").Feedback, "in a.txt")
	expect(t, "where the builder and the run stand", s.on("a").From["app"]+" "+s.state.Run.Commits["app"], "base+commit2 base")
	s.finish("a", domain.EndFinished)
	s.expect("plan baseline revise-plan agent:a merge:a retry merge:a check => active")
}

func TestAUsedUpSliceReplansOnceTheRestIsDoneAndKeepsTheWork(t *testing.T) {
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(graph("a", "b"))
	s.finish("a", domain.EndSlice)
	s.expect("plan baseline revise-plan agent:a agent:b => active")
	s.finish("b", domain.EndFinished)
	s.plan(graph("a"))
	expect(t, "the plan, and what a goes on from", fmt.Sprint(s.state.Plan.Version, s.on("a").From["app"]), "3base+commit3+commit2")
	for _, other := range []string{"x", "y"} {
		s.finish(s.state.LatestBuilder().Task, domain.EndSlice)
		s.plan(graph(other))
	}
	s.finish("y", domain.EndSlice)
	expect(t, "after four plans", s.state.Goal.StopReason, domain.StopSpend)
}

func TestAHardLimitStopsWithAForecastUnlessThereIsAContingency(t *testing.T) {
	m := crewed(1, domain.Moderate)
	m.Budget.Contingency = domain.Dollar
	s := newStage(t, m).begin().plan(graph("a", "b"))
	s.finish("a", domain.EndFinished)
	s.finish("b", domain.EndSpend)
	expect(t, "the cap", s.state.Run.Budget.Cost, 6*domain.Dollar)
	s.finish("b", domain.EndSpend)
	expectIn(t, s.state.Goal.Ending.Output, "1 of 2 tasks are done. At this rate the whole would cost about $12.00")
}

func TestATaskForTheOperatorHoldsOnlyWhatWaitsForIt(t *testing.T) {
	p := graph("dns", "a", "b<dns")
	p.Tasks[0].Agent = "operator"
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(p)
	s.finish("a", domain.EndFinished)
	refusal(t, s.answer("I will, later"), "not an answer")
	expect(t, "answering", s.answer("done"), nil)
	s.expect("plan baseline revise-plan escalate agent:a merge:a agent:b => active")
}

func TestConflictsWithEverNewerWorkAreNotTheSameFailure(t *testing.T) {
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(graph("a", "b", "c", "d"))
	for _, other := range []string{"a", "b", "c"} {
		s.finish(other, domain.EndFinished)
		s.conflicts = 1
		s.finish("d", domain.EndFinished)
	}
	s.finish("d", domain.EndFinished)
	expect(t, "what follows", s.state.Live()[0].Kind, domain.KindCheck)
}

func TestTwoTasksThatAttachOneNameLoseNeither(t *testing.T) {
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(graph("a", "b", "c<a,b"))
	for i, task := range []string{"a", "b", "c"} {
		outcome := s.worked(domain.EndFinished)
		outcome.Attachments = domain.Attachments{"report.md": {Hash: task}}
		expect(t, "ending", s.tryEnd(s.on(task), outcome), nil)
		expect(t, "attachments, of which c saw what it replaces", len(s.state.Run.Attachments), min(i+1, 2))
	}
	expect(t, "the displaced one", s.state.Run.Attachments["a-report.md"].Hash, "a")
}

func TestARivalThatDidNothingLosesAndRivalsShareOneSlice(t *testing.T) {
	p := graph("a")
	p.Tasks[0].Rivals, p.Tasks[0].Budget = 2, 3
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(p)
	expect(t, "shares", fmt.Sprint(s.state.Share(s.state.Tasks[2]), s.state.Tasks[3].Slice, s.state.Tasks[4].Slice), "$1.00 $1.00 $1.00")
	expect(t, "ending", s.tryEnd(s.on("(rival 1)"), domain.Outcome{End: domain.End{Reason: domain.EndFinished}}), nil)
	s.end(domain.KindCheck, verdict(domain.Failed, ""))
	s.finish("(rival 2)", domain.EndFinished)
	worked := verdict(domain.Failed, "")
	worked.Evaluation.Lines = 9
	s.end(domain.KindCheck, worked)
	expectIn(t, s.state.Run.Commits["app"], "commit2")
}

func TestADraftShowsAllItsTermsAndTakesTheRiskOfItsAgents(t *testing.T) {
	m, p := crewed(0, domain.Low), draft()
	m.Crew["expert"] = domain.Member{Inherits: true, Risk: domain.Risk{Class: domain.High}, Reach: []string{"bank/pay"}}
	p.Criteria[0].Command += "\ntrue # HIDDEN"
	p.Tasks = []domain.ProposedTask{{Key: "a", Name: "a", Description: "Tidy up.\nThen pay.", Agent: "expert"}}
	s := newStage(t, m).plan(p)
	expect(t, "risk", s.state.Run.Risk.Class, domain.High)
	expectIn(t, strings.Join(s.state.Run.Criteria[0].Terms(), ""), "HIDDEN")
	expectIn(t, s.state.Outline(), "expert with bank/pay, open)\n  Tidy up.\n  Then pay.")
}

func TestConcurrencyIsCapped(t *testing.T) {
	s := newStage(t, crewed(1, domain.Moderate)).begin().plan(graph("a", "b", "c", "d", "e"))
	expect(t, "agents at work", len(s.state.Live()), 4)
	s.finish("c", domain.EndFinished)
	s.on("e")
}

func TestRivalsAreComparedByTheCriteriaBeforeOneIsChosen(t *testing.T) {
	s := newStage(t, crewed(1, domain.Low)).begin()
	refusal(t, s.order(domain.Order{Action: domain.Fork, Rivals: 4}), "from 2 to 3")
	expect(t, "forking", s.order(domain.Order{Action: domain.Fork, Rivals: 3}), nil)
	for i, result := range []struct {
		status domain.Verdict
		lines  int
	}{{domain.Failed, 1}, {domain.Passed, 20}, {domain.Passed, 30}} {
		expect(t, "the run's work, before all are judged", s.state.Run.Commits["app"], "base")
		s.finish(fmt.Sprintf("(rival %d)", i+1), domain.EndFinished)
		outcome := verdict(result.status, "")
		outcome.Evaluation.Lines = result.lines
		s.end(domain.KindCheck, outcome)
	}
	expect(t, "the winner", s.state.Run.Commits["app"], "base+commit2")
	expectIn(t, s.state.Tasks[1].Cause, "it lost, with 0 of 1 criteria")
	expect(t, "the criterion, before the merged commit is checked", s.state.Run.Criteria[0].Status, domain.Pending)
}

func TestAHandoffTakesTheReceiversAcceptance(t *testing.T) {
	for accept, agent := range map[bool]string{true: "expert", false: "builder"} {
		s := newStage(t, crewed(1, domain.Low)).begin()
		s.end(domain.KindAgent, s.worked(domain.EndIdle))
		refusal(t, s.order(domain.Order{Action: domain.Handoff, Agent: domain.Reviewer}), "not another builder")
		expect(t, "offering", s.order(domain.Order{Action: domain.Handoff, Agent: "expert"}), nil)
		offered := s.state.Latest(domain.KindAgent)
		expect(t, "it may write before it accepts", s.state.As(*offered).Run.Workspace.Checkouts[0].Write, false)
		expect(t, "answering", s.submit(func(t *decide.Turn, a *domain.Attempt) error {
			return t.Accept(a.ID, a.Fence, domain.Acceptance{Accept: accept})
		}), nil)
		next := s.state.Latest(domain.KindAgent)
		expect(t, "who goes on, from what, and in a new conversation", fmt.Sprint(next.Agent, " ", next.From["app"], " ", next.Resume == ""), fmt.Sprint(agent, " commit1 ", accept))
	}
}

func TestTheOperatorsRetryRecordsWhatChangedAndRestartsAStoppedRun(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	for range 3 {
		s.attempt(domain.Failed, "a")
	}
	expectIn(t, s.state.Goal.Ending.Remedy, "retry|fork|handoff|replan")
	refusal(t, s.order(domain.Order{Action: domain.Retry}), "needs its reason")
	refusal(t, s.order(domain.Order{Action: domain.RevisePlan, Text: "x"}), "no planner")
	expect(t, "retrying", s.order(domain.Order{Action: domain.Retry, Text: "Use the parser"}), nil)
	last := s.log[len(s.log)-1]
	expect(t, "the decision", fmt.Sprint(last.Action, " by ", last.By, ": ", last.Dispatch.Feedback), "retry by op: The operator says: Use the parser")

	expect(t, "escalating", s.order(domain.Order{Action: domain.Escalate, Text: "Is this wise?"}), nil)
	expect(t, "status and attempts at work", fmt.Sprint(s.state.Run.Status, " ", len(s.state.Live())), "blocked 0")
	expect(t, "answering", s.answer("continue"), nil)
	expectIn(t, s.on("").Feedback, "Use the parser")
}

func TestWeakEvidenceBuysAReviewAndIsLabelled(t *testing.T) {
	s := newStage(t, crewed(1, domain.Low)).begin()
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.end(domain.KindCheck, doubted(domain.DoubtWeak))
	s.reviewed(domain.ReviewApproves)
	s.expect("agent baseline check review complete delivery => completed")
	expect(t, "its label and confidence", fmt.Sprint(s.state.Goal.Criteria[0].JudgedBy, " ", s.state.Goal.Confidence), "reviewer moderate")

	s = newStage(t, crewed(1, domain.Moderate)).begin().plan(graph("a"))
	s.finish("a", domain.EndFinished)
	s.end(domain.KindCheck, doubted(domain.DoubtTestsChanged))
	s.reviewed(domain.ReviewApproves)
	expect(t, "changed tests, which no review can accept", s.state.Run.Status, domain.Blocked)
}

func TestAMaterialUncertaintyBuysASecondReviewAndThenEscalates(t *testing.T) {
	hedged := opinion(domain.ReviewApproves)
	hedged.Uncertainties = []domain.Uncertainty{{Unknown: "whether old rows survive", Impact: domain.High}}
	for want, second := range map[string]domain.Review{"escalate delivery => blocked": hedged, "complete delivery => completed": opinion(domain.ReviewApproves)} {
		s := newStage(t, crewed(1, domain.Low)).begin()
		s.end(domain.KindAgent, s.worked(domain.EndFinished))
		s.end(domain.KindCheck, doubted(domain.DoubtWeak))
		expect(t, "the first review", s.review(hedged), nil)
		expectIn(t, s.state.Tasks[2].Description, "whether old rows survive")
		expect(t, "the second", s.review(second), nil)
		s.expect("agent baseline check review review " + want)
	}

	unsure := graph("a")
	unsure.Uncertainties = hedged.Uncertainties
	newStage(t, crewed(1, domain.Moderate)).begin().plan(unsure).expect("plan baseline revise-plan escalate => blocked")
}

func TestTheSameWorkCannotDrawAKinderReviewer(t *testing.T) {
	s := newStage(t, crewed(1, domain.Low)).begin()
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.end(domain.KindCheck, doubted(domain.DoubtWeak))
	s.reviewed(domain.ReviewRejects)
	s.end(domain.KindAgent, domain.Outcome{End: domain.End{Reason: domain.EndFinished}})
	s.end(domain.KindCheck, doubted(domain.DoubtWeak))
	s.reviewed(domain.ReviewApproves)
	s.expect("agent baseline check review retry check review escalate delivery => blocked")
	expect(t, "doubt", s.state.OpenQuestion().Evidence[0].Kind, domain.DoubtDisagreement)
}

func TestRoundsWithoutProgressStopAtTheThreshold(t *testing.T) {
	for threshold, rounds := range map[int]int{0: 19, 2: 2} {
		m := mandate(1)
		m.Budget.Attempts, m.Budget.StuckThreshold = 100, threshold
		s := newStage(t, m).begin()
		for i := range rounds {
			expect(t, "status", s.state.Run.Status, domain.Active)
			s.attempt(domain.Failed, fmt.Sprint(i))
		}
		expectIn(t, s.state.Goal.Ending.Cause, fmt.Sprint(rounds, " attempts in a row got no further"))
		expect(t, "the reason, and attempts at work", fmt.Sprint(s.state.Goal.StopReason, " ", len(s.state.Live())), "stuck 0")
	}
}

func TestDelegationIsBoundedInBudgetDepthAndCycles(t *testing.T) {
	s := newStage(t, mandate(0)).approve()
	parent := s.on("")
	refusal(t, s.delegate(parent, "one", 4*domain.Dollar), "less than the $4.00")
	expect(t, "delegating", s.delegate(parent, "one", 3*domain.Dollar), nil)
	refusal(t, s.delegate(parent, "one", 0), "delegated this already")
	refusal(t, s.delegate(parent, "other", domain.Dollar), "less than the $1.00")
	expect(t, "sandboxes, while the parent works", len(s.state.Live()), 1)
	s.finish("", domain.EndFinished)

	chain := []string{"one", "two", "three", "four"}
	for i, agent := range chain[:3] {
		refusal(t, s.delegate(s.on(agent), "builder", domain.Cent), "itself waiting")
		expect(t, "delegating on", s.delegate(s.on(agent), chain[i+1], domain.Dollar>>i), nil)
		s.finish(agent, domain.EndFinished)
		expect(t, "sandboxes, while the parents wait", len(s.state.Live()), 1)
	}
	expect(t, "what is left of the first share", s.state.Share(s.state.Tasks[1]), 2*domain.Dollar)
	refusal(t, s.delegate(s.on("four"), "five", domain.Cent), "may go 4 deep")
	s.finish("four", domain.EndSlice)
	expectIn(t, s.on("three").Feedback, "four did not finish")
	s.finish("three", domain.EndFinished)
	expectIn(t, s.on("two").Feedback, "three has finished")
}
