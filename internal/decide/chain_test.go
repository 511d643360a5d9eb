package decide_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

func filed(t failer, f domain.Filing) *stage {
	s := &stage{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.Start = true
	s.must(func(turn *decide.Turn) error { return turn.File(f, "op") })
	return s
}

func (s *stage) done(card *domain.Task) error {
	return s.try(func(t *decide.Turn) error { return t.Done(card.ID, "op") })
}

func (s *stage) sendBack(card *domain.Task, text string) error {
	return s.try(func(t *decide.Turn) error { return t.SendBack(card.ID, text, "op") })
}

func (s *stage) columns() string {
	var columns []string
	for _, card := range s.state.Cards() {
		columns = append(columns, string(card.Status))
	}
	return strings.Join(columns, " ")
}

func TestAGatedCardIsProvenFirstAndThenWaits(t *testing.T) {
	s := filed(t, domain.Filing{Mandate: mandate(1), Agent: "builder", Gate: true})
	card := s.state.Tasks[0]
	s.end(domain.KindBaseline, verdict(domain.Failed, ""))
	expect(t, "done while its agent works", s.done(card) != nil, true)
	s.attempt(domain.Passed, "")
	s.expect("agent baseline check escalate delivery => blocked")
	expect(t, "column", s.columns(), "review")

	// Comments that read like a yes are still comments.
	expect(t, "sending back", s.sendBack(card, "yes"), nil)
	expect(t, "feedback", s.state.Latest(domain.KindAgent).Feedback, "The operator has sent your work back: yes")
	s.attempt(domain.Failed, "a")
	s.must(func(t *decide.Turn) error { return t.Pause("op") })
	expect(t, "done with a criterion failing", s.done(card) != nil, true)
	expect(t, "resuming", s.resume(domain.Budget{}), nil)
	s.attempt(domain.Passed, "")
	s.wait(31 * 24 * time.Hour)
	expect(t, "after a month of silence", s.state.Run.Status, domain.Stopped)
	expect(t, "done", s.done(card), nil)
	expect(t, "column", s.columns(), "done")
}

func TestARoutineSuccessArchivesItselfAndAFailureStays(t *testing.T) {
	for reason, want := range map[domain.EndReason]bool{domain.EndFinished: true, domain.EndError: false} {
		s := filed(t, domain.Filing{Mandate: mandate(0), Agent: "builder", Source: &domain.Source{ArchiveAfter: domain.Duration(time.Hour)}})
		s.end(domain.KindAgent, s.worked(reason))
		expect(t, "a timer", !decide.Wake(s.state, s.now).IsZero(), want)
		expect(t, "archived at once", s.state.Tasks[0].Archived, false)
		s.wait(time.Hour)
		expect(t, "archived", s.state.Tasks[0].Archived, want)
		expect(t, "a timer left", decide.Wake(s.state, s.now).IsZero(), true)
	}
}

func anyStages(t *rapid.T) (stages [][]domain.ChainStep) {
	for range rapid.IntRange(1, 3).Draw(t, "stages") {
		var steps []domain.ChainStep
		for range rapid.IntRange(1, 2).Draw(t, "steps") {
			step := domain.ChainStep{Task: domain.Task{
				Name: "step", Agent: rapid.SampledFrom([]string{"builder", "builder", ""}).Draw(t, "agent"), Gate: rapid.Bool().Draw(t, "gate"), Repos: map[string]bool{"app": true},
			}}
			if step.Task.Checked = step.Task.Agent != "" && rapid.Bool().Draw(t, "checked"); step.Task.Agent != "" && rapid.Bool().Draw(t, "specialists") {
				step.Specialists = []domain.Task{{Agent: "one"}, {Agent: "two"}}
			}
			steps = append(steps, step)
		}
		stages = append(stages, steps)
	}
	return stages
}

// TestNoOrderOfEventsOpensAGate throws outcomes, commands and time at a chain in any order.
func TestNoOrderOfEventsOpensAGate(t *testing.T) {
	played, completed := 0, 0
	for round := range uint64(4) {
		rapid.Check(t, func(t *rapid.T) {
			played++
			m := mandate(0)
			m.StepCriteria = domain.Numbered(make([]domain.Criterion, 1))
			s := filed(t, domain.Filing{Mandate: m, Template: "t", Stages: anyStages(t)})
			s.manual = true
			// approved holds how many attempts a card had when the operator last marked it done.
			approved, random := map[string]int{}, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), round))
			attemptsOn := func(card *domain.Task) int {
				if last := s.state.LatestOn(card.ID, domain.KindAgent); last != nil {
					return last.Number
				}
				return 0
			}
			for i := 0; i < 150 && !s.state.Run.Status.Final(); i++ {
				cards, live := s.state.Cards(), s.state.Live()
				switch card, event := cards[random.IntN(len(cards))], random.IntN(30); {
				case event == 0:
					_ = s.try(func(t *decide.Turn) error { return t.Pause("op") })
				case event == 1:
					s.wait(1000 * time.Hour)
				case event == 2:
					_ = s.sendBack(card, "again")
				case event < 6:
					_ = s.resume(domain.Budget{Time: domain.Duration(s.state.Elapsed(s.now) + time.Hour)})
				case event < 9 || len(live) == 0:
					if before := attemptsOn(card); card.Open() && s.done(card) == nil {
						approved[card.ID] = before + 1
					}
				case live[0].Status == domain.Queued:
					expect(t, "starting", s.start(live[0]), nil)
				default:
					expect(t, "ending", s.tryEnd(live[0], anyOutcome(t, s, live[0])), nil)
				}
				holdsInvariants(t, s)
				for _, card := range s.state.Cards() {
					if card.Gate && card.Status == domain.TaskDone && approved[card.ID] != attemptsOn(card)+1 {
						t.Fatalf("a gated card is done, and its last work was not approved: %s", s.story())
					}
					// Doubts that were accepted on one step pass on the next.
					status := s.state.CriteriaOf(card)[0].Status
					if card.Checked && card.Status == domain.TaskDone && status != domain.Passed && (!card.Unverified || status != domain.Inconclusive && approved[card.ID] == 0) {
						t.Fatalf("a checked card is done, and neither passed nor was approved: %s", s.story())
					}
					if attemptsOn(card) > 0 && slices.ContainsFunc(card.DependsOn, func(id string) bool { return s.state.Task(id).Status != domain.TaskDone }) {
						t.Fatalf("a step started before the one it waits for was done: %s", s.story())
					}
				}
			}
			if s.state.Run.Status == domain.Completed {
				completed++
			}
		})
	}
	if completed < played/4 {
		t.Errorf("only %d of %d chains completed", completed, played)
	}
}
