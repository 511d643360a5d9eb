package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// TestNoOrderOfEventsBreaksARun throws outcomes, commands, crashes and time at a run in any order.
func TestNoOrderOfEventsBreaksARun(t *testing.T) {
	seen := map[string]int{}
	for range 20 { // of a hundred runs each

		simulate(t, seen)
	}
	for _, way := range []string{"completed", "stopped", "cancelled", "fork", "handoff", "revise-plan", "merge", "review", "draft", "advise"} {
		if seen[way] == 0 {
			t.Errorf("no run came to %s: %v", way, seen)
		}
	}
	t.Log(seen)
}

func simulate(t *testing.T, seen map[string]int) {
	round := uint64(seen["runs"])
	rapid.Check(t, func(t *rapid.T) {
		m := mandate(rapid.IntRange(0, 1).Draw(t, "checks"))
		if rapid.IntRange(0, 3).Draw(t, "crew") > 0 {
			m = crewed(len(m.Criteria), rapid.SampledFrom(domain.Levels).Draw(t, "risk"))
			m.Crew[domain.Orchestrator] = domain.Member{Inherits: true}
			if len(m.Criteria) > 0 && rapid.Bool().Draw(t, "rubric") {
				m.Criteria = append(m.Criteria, domain.Criterion{Evaluator: domain.Evaluator{Type: domain.EvaluatorRubric}})
			}
		}
		m.Workspace.Checkouts[0].Follows = rapid.SampledFrom([]string{"", "main"}).Draw(t, "follows")
		s := newStage(t, m)
		s.manual = true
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
				anyAnswer(t, s, a)
				expect(t, "ending", s.tryEnd(a, anyOutcome(t, s, a)), nil)
			} else if s.state.Run.Status == domain.AwaitingApproval {
				s.approve()
			} else if s.state.OpenQuestion() != nil {
				_ = s.answer(s.state.OpenQuestion().Options[0].ID)
			}
		}
		var final domain.Status
		// rapid favours small numbers, with which most runs would be cancelled at once.
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), round))
		for range 120 {
			event := random.IntN(100)
			s.inPlace = (event < 3 || event > 6) && event != 17 && event != 18 && random.IntN(30) > 0
			switch event {
			case 0:
				_ = s.try(func(t *decide.Turn) error { return t.Cancel("op") })
			case 1, 2:
				command := []func(*decide.Turn, string) error{(*decide.Turn).Pause, (*decide.Turn).Stop, (*decide.Turn).Complete}[random.IntN(3)]
				_ = s.try(func(t *decide.Turn) error { return command(t, "op") })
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
				if held := live(t, domain.Running); held != nil {
					a := new(*held)
					s.must(func(t *decide.Turn) error { t.Reclaim(t.State.Attempt(a.ID), "node", t.Now); return nil })
					expect(t, "the dead holder's outcome", s.tryEnd(a, verdict(domain.Passed, "")), decide.ErrFenced)
				}
			case 17, 18:
				action := rapid.SampledFrom([]domain.Action{domain.Retry, domain.Fork, domain.Handoff, domain.RevisePlan, domain.Escalate}).Draw(t, "order")
				task := s.state.Tasks[random.IntN(len(s.state.Tasks))*random.IntN(2)]
				_ = s.try(func(t *decide.Turn) error {
					return t.Order(task.ID, domain.Order{Action: action, Text: "why", Agent: "expert", Rivals: 2, By: "op"})
				})
			case 19, 20:
				if a := live(t, domain.Running); a != nil && a.Role == domain.RoleBuild {
					_ = s.delegate(a, fmt.Sprint("helper", random.IntN(3)), domain.Cent)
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
			if final != "" && random.IntN(8) == 0 {
				break
			}
		}
		seen["runs"]++
		for word := range strings.FieldsFuncSeq(s.story(), func(r rune) bool { return r == ' ' || r == ':' }) {
			seen[word]++
		}
	})
}

// anyAnswer lets an agent submit something, or lie by ending as if it had.
func anyAnswer(t *rapid.T, s *stage, a *domain.Attempt) {
	if a.Role.Tool() == "" || rapid.IntRange(0, 7).Draw(t, "silent") == 7 {
		return
	}
	p := graph(rapid.SampledFrom([][]string{{"a"}, {"a", "b", "c<a,b"}, {"b", "a<b"}, {"a<a"}}).Draw(t, "graph")...)
	p.Tasks[0].Description += a.ID
	p.Tasks[0].Rivals, p.Tasks[0].Agent = rapid.IntRange(0, 2).Draw(t, "rivals"), rapid.SampledFrom([]string{"", "", "expert", "operator"}).Draw(t, "agent")
	if a.Role == domain.RoleDraft {
		p.Criteria, p.Risk, p.Forecast = draft().Criteria, draft().Risk, 1
	}
	review := opinion(rapid.SampledFrom([]string{domain.ReviewApproves, domain.ReviewRejects, domain.ReviewIsUnsure, "lgtm"}).Draw(t, "review"))
	acceptance := domain.Acceptance{Accept: rapid.Bool().Draw(t, "accept")}
	action := rapid.SampledFrom([]domain.Action{domain.Retry, domain.Fork, domain.Handoff, domain.RevisePlan, domain.Stop}).Draw(t, "advice")
	graded := review
	graded.Criteria = []domain.Grade{{ID: "c2", Met: review.Verdict == domain.ReviewApproves, Evidence: "x"}}
	// Only the one that fits its role may be taken.
	_ = s.try(func(t *decide.Turn) error { return t.Advise(a.ID, a.Fence, advice(action, "expert")) })
	_ = s.try(func(t *decide.Turn) error { return t.SubmitReview(a.ID, a.Fence, graded) })
	_ = s.try(func(t *decide.Turn) error { return t.Propose(a.ID, a.Fence, p, domain.Dollar) })
	_ = s.try(func(t *decide.Turn) error { return t.SubmitReview(a.ID, a.Fence, review) })
	_ = s.try(func(t *decide.Turn) error { return t.Accept(a.ID, a.Fence, acceptance) })
}

func anyOutcome(t *rapid.T, s *stage, a *domain.Attempt) domain.Outcome {
	troubled := rapid.IntRange(0, 3).Draw(t, "trouble") == 3
	switch {
	case a.Kind == domain.KindAgent && troubled:
		return s.worked(rapid.SampledFrom([]domain.EndReason{
			domain.EndFailed, domain.EndIdle, domain.EndLost, domain.EndSpend, domain.EndSlice, domain.EndExpired, domain.EndInterrupted, domain.EndWaiting, domain.EndRevoked, domain.EndDenied, domain.EndError,
		}).Draw(t, "reason"))
	case a.Kind == domain.KindAgent:
		return s.worked(domain.EndFinished)
	case troubled:
		return domain.Outcome{End: domain.End{Reason: rapid.SampledFrom([]domain.EndReason{domain.EndInterrupted, domain.EndError, domain.EndDenied}).Draw(t, "reason"), Cause: "trouble"}}
	case a.Kind == domain.KindDelivery:
		return delivered(a)
	case a.Kind == domain.KindFetch:
		outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
		if rapid.Bool().Draw(t, "moved") {
			outcome.Commits = domain.Commits{"app": a.From["app"] + "'"}
		}
		return outcome
	case a.Kind == domain.KindMerge:
		s.conflicts = rapid.IntRange(0, 3).Draw(t, "conflict") / 3
		return s.merged(a)
	default:
		status := rapid.SampledFrom([]domain.Verdict{domain.Passed, domain.Failed, domain.Failed, domain.Inconclusive}).Draw(t, "verdict")
		if status == domain.Passed && s.state.Run.Risk.Class.AtLeast(domain.High) {
			return doubted(domain.DoubtRisk)
		}
		return verdict(status, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "signature"))
	}
}

func holdsInvariants(t *rapid.T, s *stage) {
	run, live := s.state.Run, s.state.Live()
	// A run that has ended may still be telling GitHub so. One whose pull request a person merged early ends on their word.
	if run.EndsAs(run.Status) {
		live = slices.DeleteFunc(live, func(a *domain.Attempt) bool { return a.Kind == domain.KindPublish })
	}
	landed := slices.ContainsFunc(s.log, func(d domain.Decision) bool { return d.Landed })
	fail := func(broken bool, what string) {
		if broken {
			t.Fatalf("%s: %s", what, s.story())
		}
	}
	fail(len(decide.Decide(s.state, s.now)) > 0, "a decision is left undone")
	fail(run.Budget.Cost != 5*domain.Dollar, "the cap has moved without the operator")
	fail(len(s.log) > 0 && (s.log[len(s.log)-1].Reason == "" || s.log[len(s.log)-1].Confidence == ""), "a decision has no reason or no confidence")
	if q := s.state.OpenQuestion(); q != nil {
		fail(q.Question.Question == "" || len(q.Evidence) == 0 || q.Recommendation == "" || q.DueAt.IsZero() || !q.Offers(q.Default), "a question is not whole")
		fail(slices.Contains([]string{domain.OptionAccept, domain.OptionApprove, domain.OptionAlways, domain.OptionDone}, q.Default), "silence would approve")
	}
	agents := map[string]int{}
	for _, a := range live {
		if a.Kind == domain.KindAgent {
			agents[a.TaskID]++
			fail(agents[a.TaskID] > 1, "two agents work on one task")
			fail(!s.state.Task(a.TaskID).Open(), "an agent works on a task that has ended")
			fail(a.Role != domain.RoleBuild && s.state.As(*a).Run.Workspace.Checkouts[0].Write, "an agent that judges may write")
		}
		fail(!run.Approved && a.Role != domain.RoleDraft, "work starts before approval")
		fail(!s.state.Plan.Approved && a.Role == domain.RoleBuild, "a plan starts before its approval")
	}
	fail(len(agents) > 4, "too many agents work at once")
	for _, task := range s.state.Tasks {
		fail(task.Origin == domain.Delegated && task.Slice >= run.Budget.Cost, "a delegate has its parent's whole budget")
		work, _ := s.state.WorkOf(task)
		last := s.state.LatestOn(task.ID, domain.KindAgent)
		if last != nil && task.Role == domain.RoleBuild && last.Commits != nil && !landed {
			fail(!strings.Contains(work["app"], last.Commits["app"]), "work is lost")
		}
		merges := slices.DeleteFunc(slices.Clone(s.state.Attempts), func(a *domain.Attempt) bool {
			return a.TaskID != task.ID || a.Kind != domain.KindMerge || a.Live() || a.End.Reason != domain.EndFinished
		})
		fail(len(merges) > 1, "work is merged twice")
		fail(run.Status == domain.Completed && task.ParentID != "" && task.Open(), "it is done with a task still open")
	}
	switch run.Status {
	case domain.AwaitingApproval:
		fail(len(live) > 0 || len(run.Criteria) == 0 && s.state.Goal != nil, "it awaits approval with nothing to approve")
	case domain.Active, domain.Draft:
		fail(len(live) == 0 && (!run.Outward.Open() || decide.Wake(s.state, s.now).IsZero()), "nothing runs, and nobody is asked")
	case domain.Blocked:
		fail(s.state.OpenQuestion() == nil || decide.Wake(s.state, s.now).IsZero(), "it waits for nothing, or for ever")
	default:
		fail(len(live) > 0 || s.state.OpenQuestion() != nil, "it rests with something still open")
		tried := s.state.Latest(domain.KindDelivery)
		fail(run.Workspace.Checkouts[0].Repo.Local && run.Commits["app"] != run.Workspace.Checkouts[0].Base && (tried == nil || tried.From["app"] != run.Commits["app"] || tried.End.Reason == domain.EndInterrupted), "it rests with work that was never delivered")
	}
	for _, a := range live {
		fail(run.Ending != nil && a.Kind != domain.KindDelivery && a.Kind != domain.KindPublish && !a.Halted, "an attempt keeps its authority after the end")
	}
	if run.Status == domain.Completed && len(run.Criteria) > 0 && !landed {
		latest := s.state.Evaluations[len(s.state.Evaluations)-1]
		fail(s.state.Baseline() == nil, "it is done, and its base was never checked")
		fail(run.Risk.Class.AtLeast(domain.Moderate) && len(latest.Reviewers) == 0 && latest.Status == domain.Passed, "it is done, and not reviewed")
		fail(run.Risk.Class.AtLeast(domain.High) && latest.Status == domain.Passed, "it is done, and not approved")
		item := s.state.QuestionOn(latest.ID)
		accepted := latest.Status == domain.Inconclusive && item != nil && item.Chose(domain.OptionAccept) && !item.Answer.TimedOut
		fail(latest.Subject == "" || latest.Digest != run.Commits.Digest() || latest.Status != domain.Passed && !accepted, "it is done, and not proven")
		fail(!run.Criteria[0].Met(), "it is done with a criterion unmet")
	}
}
