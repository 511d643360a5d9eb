package decide_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// TestNoOrderOfEventsBreaksARun throws outcomes, commands, crashes and time at a run in any order.
func TestNoOrderOfEventsBreaksARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStage(t, mandate(rapid.IntRange(0, 1).Draw(t, "checks")))
		s.manual = true
		s.approve()
		live := func(t *rapid.T, status domain.AttemptStatus) *domain.Attempt {
			attempts := slices.DeleteFunc(s.state.Live(), func(a *domain.Attempt) bool { return a.Status != status })
			if len(attempts) == 0 {
				return nil
			}
			return attempts[rapid.IntRange(0, len(attempts)-1).Draw(t, "attempt")]
		}
		// Commands may be refused. What matters is the state afterwards.
		progress := func(t *rapid.T) {
			if a := live(t, domain.Queued); a != nil {
				expect(t, "starting", s.start(a), nil)
			} else if a := live(t, domain.Running); a != nil {
				expect(t, "ending", s.tryEnd(a, anyOutcome(t, s, a)), nil)
			}
		}
		var final domain.Status
		for range 60 {
			switch rapid.IntRange(0, 39).Draw(t, "event") {
			case 0:
				_ = s.try(func(t *decide.Turn) error { return t.Cancel("op") })
			case 1, 2:
				_ = s.try(func(t *decide.Turn) error { return t.Pause("op") })
			case 3, 4, 5, 6:
				_ = s.resume(domain.Budget{Time: domain.Duration(s.state.Elapsed(s.now) + time.Hour)})
			case 7, 8:
				s.wait(rapid.SampledFrom([]time.Duration{time.Minute, time.Hour, 100 * time.Hour}).Draw(t, "wait"))
			case 9, 10, 11, 12:
				if len(s.state.Inbox) > 0 {
					_ = s.answer(rapid.SampledFrom([]string{"yes", "no", "stop", "some words"}).Draw(t, "answer"))
				}
			case 13, 14:
				if agent := s.state.Latest(domain.KindAgent); agent != nil {
					_ = s.ask(decide.ApprovalQuestion(domain.Call{Class: domain.External}, "builder", true, s.now))
				}
			case 15, 16:
				if a := live(t, domain.Running); a != nil {
					s.must(func(t *decide.Turn) error { t.Reclaim(t.State.Attempt(a.ID), "node", t.Now); return nil })
					expect(t, "the dead holder's outcome", s.tryEnd(a, verdict(domain.Passed, "")), decide.ErrFenced)
				}
			default:
				progress(t)
			}
			holdsInvariants(t, s)
			if final != "" {
				expect(t, "a final status", s.state.Run.Status, final)
			} else if s.state.Run.Status.Final() {
				final = s.state.Run.Status
			}
		}
	})
}

func anyOutcome(t *rapid.T, s *stage, a *domain.Attempt) domain.Outcome {
	troubled := rapid.IntRange(0, 3).Draw(t, "trouble") == 0
	switch {
	case a.Kind == domain.KindAgent && troubled:
		return s.worked(rapid.SampledFrom([]domain.EndReason{
			domain.EndFailed, domain.EndIdle, domain.EndLost, domain.EndSpend, domain.EndInterrupted, domain.EndWaiting, domain.EndRevoked, domain.EndDenied, domain.EndError,
		}).Draw(t, "reason"))
	case a.Kind == domain.KindAgent:
		return s.worked(domain.EndFinished)
	case troubled:
		return domain.Outcome{End: domain.End{Reason: rapid.SampledFrom([]domain.EndReason{domain.EndInterrupted, domain.EndError, domain.EndDenied}).Draw(t, "reason")}}
	case a.Kind == domain.KindDelivery:
		return delivered(a)
	default:
		status := rapid.SampledFrom([]domain.Verdict{domain.Passed, domain.Failed, domain.Failed, domain.Inconclusive}).Draw(t, "verdict")
		return verdict(status, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "signature"))
	}
}

func holdsInvariants(t *rapid.T, s *stage) {
	run, live := s.state.Run, s.state.Live()
	fail := func(broken bool, what string) {
		if broken {
			t.Fatalf("%s: %s", what, s.story())
		}
	}
	fail(len(decide.Decide(s.state, s.now)) > 0, "a decision is left undone")
	fail(len(slices.DeleteFunc(slices.Clone(live), func(a *domain.Attempt) bool { return a.Kind != domain.KindAgent })) > 1, "two agents work on one task")
	fail(s.commits > 0 && run.Commits["app"] == "base", "work is lost")
	switch run.Status {
	case domain.Active:
		fail(len(live) == 0, "nothing runs, and nobody is asked")
	case domain.Blocked:
		fail(s.state.OpenQuestion() == nil || decide.Wake(s.state, s.now).IsZero(), "it waits for nothing, or for ever")
	default:
		fail(len(live) > 0 || s.state.OpenQuestion() != nil, "it rests with something still open")
		tried := s.state.Latest(domain.KindDelivery)
		fail(s.commits > 0 && (tried == nil || tried.From["app"] != run.Commits["app"] || tried.End.Reason == domain.EndInterrupted), "it rests with work that was never delivered")
	}
	for _, a := range live {
		fail(run.Ending != nil && a.Kind != domain.KindDelivery && !a.Halted, "an attempt keeps its authority after the end")
	}
	if run.Status == domain.Completed && len(run.Criteria) > 0 {
		latest := s.state.Evaluations[len(s.state.Evaluations)-1]
		item := s.state.QuestionOn(latest.ID)
		accepted := latest.Status == domain.Inconclusive && item != nil && item.Chose(domain.OptionAccept) && !item.Answer.TimedOut
		fail(latest.Subject == "" || latest.Digest != run.Commits.Digest() || latest.Status != domain.Passed && !accepted, "it is done, and not proven")
		fail(!run.Criteria[0].Met(), "it is done with a criterion unmet")
	}
}
