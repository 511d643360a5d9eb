package decide_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

func TestNothingStartsBeforeApproval(t *testing.T) {
	s := newStage(t, mandate(1))
	s.wait(100 * time.Hour)
	s.expect("=> awaiting-approval")
	s.approve().expect("agent baseline => active")
}

func TestOnlyPassingChecksComplete(t *testing.T) {
	s := newStage(t, mandate(1)).approve()
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.expect("agent baseline => active")
	s.end(domain.KindBaseline, verdict(domain.Failed, ""))
	s.end(domain.KindCheck, verdict(domain.Failed, "a"))
	retry := s.state.Latest(domain.KindAgent)
	expect(t, "the retry", [3]any{retry.From["app"], retry.Resume, strings.Contains(retry.Feedback, "output of a")}, [3]any{"commit1", "talk1", true})

	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	expect(t, "the criterion, on a new commit", s.state.Goal.Criteria[0].Status, domain.Pending)
	s.end(domain.KindCheck, verdict(domain.Passed, ""))
	s.expect("agent baseline check retry check complete delivery => completed")
	expect(t, "the goal", [2]string{s.state.Goal.Commit, s.state.Goal.Branch}, [2]string{"commit2", "agentos/x"})
}

func TestTheSameFailureChangesTheApproachAndThenStops(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	s.attempt(domain.Failed, "a")
	s.attempt(domain.Failed, "b")
	s.attempt(domain.Failed, "a")
	fresh := s.state.Latest(domain.KindAgent)
	expect(t, "a new conversation, told why", fresh.Resume == "" && strings.Contains(fresh.Feedback, "a different one"), true)
	s.attempt(domain.Failed, "a")
	s.expect("agent baseline check retry check retry check retry check stop:stuck delivery => stopped")
	expect(t, "resuming", s.resume(domain.Budget{}), nil)
	expect(t, "status", s.state.Run.Status, domain.Active)
}

func TestOnlyFailuresUseUpAttempts(t *testing.T) {
	m := mandate(1)
	m.Budget.Attempts = 2
	s := newStage(t, m).begin()
	for _, reason := range []domain.EndReason{domain.EndInterrupted, domain.EndIdle, domain.EndRevoked, domain.EndInterrupted, domain.EndLost} {
		s.end(domain.KindAgent, s.worked(reason))
	}
	s.expect("agent baseline agent retry agent agent stop:stuck delivery => stopped")
}

func TestASpendStopKeepsTheWorkAndResumesItsConversation(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	s.end(domain.KindAgent, s.worked(domain.EndSpend))
	s.expect("agent baseline stop:spend delivery => stopped")
	expect(t, "remedy", s.state.Goal.Ending.Remedy, "To go on from here: agentos goal resume "+s.state.Goal.ID+" --budget 10")
	expect(t, "resuming", s.resume(domain.Budget{Cost: 9 * domain.Dollar}), nil)
	next := s.state.Latest(domain.KindAgent)
	expect(t, "the next attempt", [3]any{next.From["app"], next.Resume, s.state.Run.Budget.Cost}, [3]any{"commit1", "talk1", 9 * domain.Dollar})
}

func TestTimeCountsOnlyWhileWorking(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	s.wait(40 * time.Minute)
	s.attempt(domain.Inconclusive, "a")
	s.wait(48 * time.Hour)
	expect(t, "answering", s.answer("try again"), nil)
	expect(t, "the timer", decide.Wake(s.state, s.now).Sub(s.now).Round(time.Minute), 20*time.Minute)
	s.wait(19 * time.Minute)
	expect(t, "status", s.state.Run.Status, domain.Active)
	s.wait(time.Minute)
	s.expect("agent baseline check escalate delivery retry stop:time => stopped")
	expect(t, "a resume with no more time is refused", s.resume(domain.Budget{}) != nil, true)
	expect(t, "one with more", s.resume(domain.Budget{Time: domain.Duration(2 * time.Hour)}), nil)
}

func TestAnOutageIsNotWorkingTime(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	lastSeen, dead := s.now, *s.state.Latest(domain.KindAgent)
	s.manual, s.now = true, s.now.Add(10*time.Hour)
	s.must(func(t *decide.Turn) error { t.Reclaim(t.State.Attempt(dead.ID), "other", lastSeen); return nil })
	expect(t, "the old holder's outcome", s.tryEnd(&dead, s.worked(domain.EndFinished)), decide.ErrFenced)
	s.end(domain.KindAgent, s.worked(domain.EndInterrupted))
	s.expect("agent baseline agent => active")
}

func TestAThreatenedDeadlineEscalatesAndThenStops(t *testing.T) {
	for answer, want := range map[string]string{"": "stop:time => stopped", "continue": "stop:time => stopped", "extend": "=> active"} {
		m := mandate(1)
		m.Deadline = new(time.Date(2030, 1, 1, 0, 10, 1, 0, time.UTC))
		s := newStage(t, m).begin()
		expect(t, "the timer", decide.Wake(s.state, s.now), m.Deadline.Add(-2*time.Minute))
		s.wait(8 * time.Minute)
		s.expect("agent baseline escalate => blocked")
		expect(t, "the agent is halted meanwhile", s.state.Latest(domain.KindAgent).Halted, false)
		if answer != "" {
			expect(t, answer, s.answer(answer), nil)
		}
		s.wait(2 * time.Minute)
		s.expect("agent baseline escalate " + want)
	}
}

func TestOnlyAWholeAnswerAccepts(t *testing.T) {
	for answer, want := range map[string]domain.Status{
		"accept": domain.Completed, "Yes.": domain.Completed, "1": domain.Completed, "stop": domain.Stopped,
		"no": domain.Active, "accept only if the tests are back": domain.Active, "4": domain.Active,
	} {
		s := newStage(t, mandate(1)).begin()
		s.attempt(domain.Inconclusive, "a")
		s.expect("agent baseline check escalate delivery => blocked")
		expect(t, answer, s.answer(answer), nil)
		expect(t, answer, s.state.Run.Status, want)
		expect(t, answer+" is labelled", s.state.Goal.Criteria[0].Approval != nil, want == domain.Completed)
		expect(t, answer+", repeated", s.answer(answer), nil)
		expect(t, "another answer is refused", s.answer("something else") != nil, true)
	}
}

func TestSilenceNeverApproves(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	s.attempt(domain.Inconclusive, "a")
	s.wait(decide.Wake(s.state, s.now).Sub(s.now))
	s.expect("agent baseline check escalate delivery stop:policy => stopped")
	expect(t, "a late acceptance is refused", s.answer("accept") != nil, true)

	s = newStage(t, mandate(0)).approve()
	expect(t, "asking", s.ask(decide.ApprovalQuestion(domain.Call{Class: domain.External}, "builder", true, s.now)), nil)
	s.wait(100 * time.Hour)
	item := s.state.Inbox[0]
	expect(t, "the held call", [3]any{item.Approved(), item.Answer.Option, item.Answer.TimedOut}, [3]any{false, domain.OptionDeny, true})
}

func TestAnAnswerAfterTheSandboxResumesTheAgentOnce(t *testing.T) {
	question := func(s *stage) domain.Question {
		return domain.Question{Kind: domain.AboutTask, DueAt: s.now.Add(time.Hour), Options: []domain.Option{{ID: "1", Consequence: "2"}, {ID: "2", Consequence: "stop"}}}
	}
	s := newStage(t, mandate(0)).approve()
	expect(t, "asking", s.ask(question(s)), nil)
	s.expect("agent escalate => blocked")
	expect(t, "an answer while it waits", s.answer("2"), nil)
	expect(t, "the choice", s.state.Inbox[0].Answer.Option, "1")
	s.must(func(t *decide.Turn) error { t.Hear(t.State.Inbox[0].ID); return nil })

	expect(t, "asking again", s.ask(question(s)), nil)
	s.end(domain.KindAgent, s.worked(domain.EndWaiting))
	s.expect("agent escalate escalate => blocked")
	expect(t, "an alternative that only sounds like a command", s.answer("stop"), nil)
	expect(t, "the same again", s.answer("stop"), nil)
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.expect("agent escalate escalate agent complete delivery => completed")
	expect(t, "unverified", s.state.Tasks[0].Unverified, true)
}

func TestAnAgentThatLeavesAQuestionOpenIsNotDone(t *testing.T) {
	s := newStage(t, mandate(0)).approve()
	expect(t, "asking", s.ask(decide.ApprovalQuestion(domain.Call{Class: domain.Destructive}, "builder", true, s.now)), nil)
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.expect("agent escalate => blocked")
	expect(t, "always, for a destructive call, is refused", s.answer("always") != nil, true)
	id := s.state.Inbox[0].ID
	expect(t, "arguments with a denial are refused", s.try(func(t *decide.Turn) error { return t.Answer(id, "deny", json.RawMessage(`{}`), "op") }) != nil, true)
	s.must(func(t *decide.Turn) error { return t.Answer(id, "approve", json.RawMessage(`{"n":1}`), "op") })
	s.expect("agent escalate agent => active")
}

func TestAFailedTaskWaitsInReviewWithItsCause(t *testing.T) {
	m := mandate(0)
	m.Budget.Attempts = 1
	s := newStage(t, m).approve()
	s.end(domain.KindAgent, domain.Outcome{End: domain.End{Reason: domain.EndFailed, Cause: "out of cheese"}})
	expect(t, "the task", [2]any{s.state.Tasks[0].Status, s.state.Tasks[0].Cause}, [2]any{domain.TaskReview, "out of cheese"})
}

func TestAResultThatMayNotBePushedIsNotDone(t *testing.T) {
	for reason, want := range map[domain.EndReason]string{domain.EndDenied: "stop:policy => stopped", domain.EndError: "=> completed", domain.EndInterrupted: "delivery => active"} {
		s := newStage(t, mandate(0)).approve()
		s.manual = true
		s.end(domain.KindAgent, s.worked(domain.EndFinished))
		expect(t, "starting", s.start(s.state.Latest(domain.KindDelivery)), nil)
		s.end(domain.KindDelivery, domain.Outcome{End: domain.End{Reason: reason}})
		s.expect("agent complete delivery " + want)
	}
}

func TestCancelIsFinalAndWaitsForTheWork(t *testing.T) {
	s := newStage(t, mandate(1)).begin()
	s.manual = true
	cancel := func(t *decide.Turn) error { return t.Cancel("op") }
	s.must(cancel)
	s.must(cancel)
	s.expect("agent baseline cancel => active")
	expect(t, "a question after the cancel", s.ask(domain.Question{}), decide.ErrFenced)
	s.manual = false
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.expect("agent baseline cancel delivery => cancelled")
	expect(t, "a resume is refused", s.resume(domain.Budget{}) != nil, true)
}
