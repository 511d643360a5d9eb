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

const rounds = 2

func proposing(m domain.Mandate) domain.Mandate {
	c := &m.Workspace.Checkouts[0]
	c.Repo.Local, c.Remote = false, &domain.Destination{URL: "remote", Into: "main", Rounds: rounds}
	return m
}

func withCI(m domain.Mandate) domain.Mandate {
	m.Criteria = append(m.Criteria, domain.Criterion{Evaluator: domain.Evaluator{Type: domain.EvaluatorCI}})
	return m
}

func sent(a *domain.Attempt) domain.Outcome {
	outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
	if a.Kind == domain.KindPush {
		outcome.Pushed = []domain.RepoChange{{Repo: "app", Commit: a.From["app"], Branch: "agentos/x"}}
		return outcome
	}
	if a.Showing.Commit != "" {
		outcome.Pull = &domain.PullRequest{Number: 1, State: domain.PullOpen, Draft: a.Showing.Status != domain.Completed}
	}
	if a.Showing.Merge {
		outcome.Pull.State = domain.PullMerged
	}
	return outcome
}

// flush lets every push and publication succeed.
func (s *stage) flush() *stage {
	for {
		at := slices.IndexFunc(s.state.Live(), func(a *domain.Attempt) bool { return a.Kind.Outward() })
		if at < 0 {
			return s
		}
		a := s.state.Live()[at]
		s.end(a.Kind, sent(a))
	}
}

// see has the run look at its pull request, which is as it was but for a change.
func (s *stage) see(change func(*domain.PullNews)) *stage {
	news := domain.PullNews{PullRequest: *s.state.Run.Outward.Pull}
	if commit := s.state.Run.Proposed().Commit; news.CI.Commit != commit {
		news.CI = domain.CI{Commit: commit, Verdict: domain.Pending}
	}
	change(&news)
	s.must(func(t *decide.Turn) error { t.Observe(news); return nil })
	return s
}

func says(id string, allowed bool) func(*domain.PullNews) {
	return func(n *domain.PullNews) {
		n.Remarks = []domain.Remark{{ID: id, By: "pat", Allowed: allowed, Text: fmt.Sprintf("<%s %t>", id, allowed)}}
	}
}

func ci(verdict domain.Verdict) func(*domain.PullNews) {
	return func(n *domain.PullNews) { n.CI.Verdict, n.CI.Failure, n.Log = verdict, "ci:"+n.CI.Commit, "the log" }
}

func merges(n *domain.PullNews) { n.State, n.By = domain.PullMerged, "pat" }

func TestRoundsAreBoundedAndAResumeGrantsMore(t *testing.T) {
	s := newStage(t, proposing(mandate(1))).begin()
	s.attempt(domain.Passed, "")
	s.flush().see(says("stranger", false)).expect("agent baseline check push publish complete publish => completed")
	for round := range rounds {
		s.see(says(fmt.Sprint(round), true)).flush().attempt(domain.Passed, "")
		expect(t, "the same remark again", s.flush().see(says(fmt.Sprint(round), true)).state.Run.Status, domain.Completed)
	}
	expect(t, "one round too many", s.see(ci(domain.Failed)).flush().state.Standing().StopReason, domain.StopStuck)
	expect(t, "resuming", s.resume(domain.Budget{}), nil)
	expect(t, "the log reaches the agent", strings.Contains(s.flush().state.LatestBuilder().Feedback, "the log"), true)
}

func TestGreenCIIsAwaitedAndIsNeverEnough(t *testing.T) {
	s := newStage(t, proposing(withCI(mandate(1)))).begin()
	s.attempt(domain.Passed, "")
	s.flush().expect("agent baseline check push publish => active")
	s.wait(domain.CIWait)
	expect(t, "with no verdict", s.flush().state.Standing().StopReason, domain.StopTime)
	expect(t, "resuming", s.resume(domain.Budget{}), nil)
	s.flush().see(says("1", true)).see(ci(domain.Passed)).attempt(domain.Failed, "a")
	expect(t, "green CI with a check failing", s.state.Run.Status, domain.Active)
	s.attempt(domain.Passed, "")
	expect(t, "green CI on an older commit", s.flush().state.Run.Status, domain.Active)
	expect(t, "green CI on the result", s.see(ci(domain.Passed)).flush().state.Run.Status, domain.Completed)
	expect(t, "the criterion", s.state.Run.Criteria[1].Status, domain.Passed)
}

func TestAMergeDuringARoundCompletesOnWhatWasMerged(t *testing.T) {
	s := newStage(t, proposing(mandate(1))).begin()
	s.attempt(domain.Passed, "")
	s.flush().see(says("1", true)).flush().attempt(domain.Failed, "a")
	run := s.see(merges).flush().state.Run
	expect(t, "status", run.Status, domain.Completed)
	expect(t, "the result", run.Commits["app"], "commit1")
	expect(t, "the criterion", run.Criteria[0].Status, domain.Passed)
}

func TestAPushAfterTheMergeIsNotTheResult(t *testing.T) {
	for _, heardFirst := range []bool{false, true} {
		s := newStage(t, proposing(mandate(1))).begin()
		s.attempt(domain.Passed, "")
		s.flush().see(says("1", true)).flush().attempt(domain.Passed, "")
		push := s.state.Latest(domain.KindPush)
		if heardFirst {
			s.manual = true // the push outlives its halt
			s.see(merges).manual = false
		}
		if s.end(domain.KindPush, sent(push)); !heardFirst {
			s.end(domain.KindPublish, domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Pull: &domain.PullRequest{State: domain.PullMerged, Head: "commit1"}})
		}
		run := s.flush().state.Run
		expect(t, "status", run.Status, domain.Completed)
		expect(t, "the result", run.Commits["app"], "commit1")
	}
}

func TestARoundPutsAnArchivedCardBack(t *testing.T) {
	s := newStage(t, proposing(mandate(1))).begin()
	s.attempt(domain.Passed, "")
	s.flush().must(func(t *decide.Turn) error { return t.Archive(t.State.Tasks[0].ID, true) })
	expect(t, "after a stranger's comment", s.see(says("1", false)).state.Tasks[0].Archived, true)
	expect(t, "in a round", s.see(says("2", true)).state.Tasks[0].Archived, false)
}

func TestAnEndingIsToldAgainAfterGitHubFails(t *testing.T) {
	s := newStage(t, proposing(mandate(1))).begin()
	s.attempt(domain.Passed, "")
	s.end(domain.KindPush, sent(s.state.Latest(domain.KindPush)))
	s.end(domain.KindPublish, sent(s.state.Latest(domain.KindPublish)))
	s.end(domain.KindPublish, domain.Outcome{End: domain.End{Reason: domain.EndError}})
	expect(t, "status", s.state.Run.Status, domain.Completed)
	s.wait(decide.Wake(s.state, s.now).Sub(s.now))
	expect(t, "status meanwhile", s.state.Run.Status, domain.Completed)
	expect(t, "a draft", s.flush().state.Run.Outward.Pull.Draft, false)
}

// TestNoOrderOfEventsBreaksAPullRequest throws a remote's news at goals, cards and chains, among all else.
func TestNoOrderOfEventsBreaksAPullRequest(t *testing.T) {
	seen := map[string]int{}
	for round := range uint64(4) {
		rapid.Check(t, func(t *rapid.T) { simulatePull(t, round, seen) })
	}
	for _, way := range []string{"merged its", "was closed", "CI failed", "reviewed the", "conflicts with its", "added to the branch", "change to CI back", "rounds of changes"} {
		if seen[way] == 0 {
			t.Errorf("no run came to %q: %v", way, seen)
		}
	}
}

func anyFiling(t *rapid.T) domain.Filing {
	f := domain.Filing{Mandate: mandate(1), Agent: "builder", Goal: true}
	switch rapid.IntRange(0, 4).Draw(t, "kind") {
	case 1:
		f.Mandate = withCI(f.Mandate)
	case 2:
		f.Mandate = crewed(1, rapid.SampledFrom(domain.Levels).Draw(t, "risk"))
	case 3:
		f.Mandate, f.Goal, f.Gate = mandate(0), false, rapid.Bool().Draw(t, "gate")
	case 4:
		write := domain.Task{Name: "write", Agent: "builder", Gate: rapid.Bool().Draw(t, "gate"), Repos: map[string]bool{"app": true}}
		f = domain.Filing{Mandate: mandate(0), Template: "chain", Stages: [][]domain.ChainStep{{{Task: write}}, {{Task: domain.Task{Name: "review"}}}}}
	}
	f.Mandate = proposing(f.Mandate)
	f.Mandate.Workspace.Checkouts[0].Remote.Merge = rapid.SampledFrom([]string{"", "squash"}).Draw(t, "merge")
	return f
}

func simulatePull(t *rapid.T, round uint64, seen map[string]int) {
	s := filed(t, anyFiling(t))
	s.manual = true
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), round))
	for step := range 150 {
		event, live, before := random.IntN(100), s.state.Live(), s.state.Run.Status
		over := before == domain.Cancelled || before == domain.Completed && !s.state.Run.Outward.Open()
		s.inPlace = event > 8 && random.IntN(20) > 0
		news := []func(*domain.PullNews){
			says(fmt.Sprint(random.IntN(4)), true), says(fmt.Sprint("x", step), false), ci(domain.Failed), ci(domain.Passed), ci(domain.Passed),
			func(n *domain.PullNews) { n.Conflict = true }, func(n *domain.PullNews) { n.Clean, n.Conflict = true, false },
		}
		switch observed := s.state.Run.Outward.Pull != nil; {
		case event < 4:
			_ = s.resume(domain.Budget{Time: domain.Duration(s.state.Elapsed(s.now) + time.Hour)})
		case event == 4:
			_ = s.try(func(t *decide.Turn) error { return t.Pause("op") })
		case event == 5:
			s.wait(3 * time.Hour)
		case event == 6 && len(s.state.Cards()) > 0:
			_ = s.done(s.state.Cards()[0])
		case event < 9 && len(s.state.Inbox) > 0:
			_ = s.answer([]string{"no", "stop"}[random.IntN(2)])
		case event == 9 && observed:
			s.see([]func(*domain.PullNews){merges, merges, func(n *domain.PullNews) { n.State = domain.PullClosed }}[random.IntN(3)])
		case event < 30 && observed:
			s.see(news[random.IntN(len(news))])
		case len(live) > 0:
			endAny(t, s, live[random.IntN(len(live))], random)
		case s.state.OpenQuestion() != nil && event < 60:
			s.inPlace = false
			_ = s.answer(s.state.OpenQuestion().Options[random.IntN(5)/4].ID)
		}
		holdsInvariants(t, s)
		holdsOfRemote(t, s)
		if !over {
			continue
		}
		if expect(t, "a final status", s.state.Run.Status, before); random.IntN(8) == 0 {
			break
		}
	}
	for _, d := range s.log {
		for _, way := range []string{"merged its", "was closed", "CI failed", "reviewed the", "conflicts with its", "added to the branch", "change to CI back", "rounds of changes"} {
			seen[way] += strings.Count(d.Reason, way)
		}
	}
}

func endAny(t *rapid.T, s *stage, a *domain.Attempt, random *rand.Rand) {
	if a.Status == domain.Queued {
		expect(t, "starting", s.start(a), nil)
		return
	}
	var outcome domain.Outcome
	switch luck := random.IntN(16); {
	case a.Kind == domain.KindAgent && a.Role == domain.RoleBuild && luck > 2:
		outcome = s.worked(domain.EndFinished)
	case a.Kind == domain.KindCheck && luck > 4 && !s.state.Run.Risk.Class.AtLeast(domain.High):
		outcome = verdict(domain.Passed, "")
	case !a.Kind.Outward():
		anyAnswer(t, s, a)
		outcome = anyOutcome(t, s, a)
	case luck < 2:
		outcome.End = domain.End{Reason: []domain.EndReason{domain.EndInterrupted, domain.EndError}[luck], Cause: "trouble"}
	case luck == 2 && a.Kind == domain.KindPush:
		outcome.End.Reason, outcome.Commits = domain.EndFinished, domain.Commits{"app": "theirs" + a.ID}
	case luck == 3 && a.Kind == domain.KindPush:
		outcome.End.Reason, outcome.Questions = domain.EndWaiting, []domain.Question{decide.PushQuestion(s.state, domain.Doubt{}, "change", s.now)}
	default:
		outcome = sent(a)
	}
	expect(t, "ending", s.tryEnd(a, outcome), nil)
}

func holdsOfRemote(t *rapid.T, s *stage) {
	run, out := s.state.Run, s.state.Run.Outward
	fail := func(broken bool, what string) {
		if broken {
			t.Fatalf("%s: %s", what, s.story())
		}
	}
	told, outward := "", 0
	for _, d := range s.log {
		if d.Round != nil && d.Dispatch != nil {
			told += d.Dispatch.Feedback
		}
		for _, task := range d.Spawn {
			told += task.Description
		}
	}
	fail(strings.Contains(told, " false>"), "a stranger's words reach an agent")
	for id := range 4 {
		fail(strings.Count(told, fmt.Sprintf("<%d true>", id)) > 1, "a remark is acted on twice")
	}
	fail(len(slices.DeleteFunc(slices.Clone(out.Rounds), func(began int) bool { return began < run.ResumedAfter })) > rounds, "it has had too many rounds")
	for _, a := range s.state.Live() {
		if a.Kind.Outward() {
			outward++
		}
		if a.Kind == domain.KindPush && len(run.Criteria) > 0 {
			fail(!slices.ContainsFunc(s.state.Evaluations, func(e *domain.Evaluation) bool { return e.Digest == a.From["app"] && e.Status != domain.Failed }), "it pushes work that has not passed its checks")
		}
		if a.Kind == domain.KindPublish && a.Showing.Merge {
			fail(run.Workspace.Checkouts[0].Remote.Merge == "" || a.Showing.Status != domain.Completed, "it merges without the right, or before it is done")
		}
	}
	fail(outward > 1, "two attempts act on the remote at once")
	if run.Status == domain.Completed && run.Commits["app"] != run.Workspace.Checkouts[0].Base {
		fail(out.Pull == nil || run.Proposed().Commit != run.Commits["app"], "it is done, and no pull request has its result")
		fail(len(out.Remarks) > 0, "it is done with a remark unheard")
		fail(slices.ContainsFunc(run.Criteria, func(c domain.Criterion) bool { return c.Evaluator.Type == domain.EvaluatorCI && !c.Met() }), "it is done, and CI is not green")
	}
	if out.Pull != nil && len(s.state.Live()) == 0 {
		fail(out.Pull.State == domain.PullMerged && !run.Status.Final(), "a merge has not finished it")
		fail(out.Pull.State == domain.PullClosed && run.Status != domain.Cancelled, "closing has not cancelled it")
	}
}
