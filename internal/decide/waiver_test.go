package decide_test

import (
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

func (s *stage) waive(scope domain.WaiverScope) error {
	return s.try(func(t *decide.Turn) error { return t.Waive("c2", "Not today", scope, time.Hour, "op") })
}

func TestAWaiverHoldsOnlyWithinItsScopeAndTime(t *testing.T) {
	for scope, want := range map[domain.WaiverScope]int{domain.ThisResult: 0, domain.WholeGoal: 1} {
		s := newStage(t, mandate(2)).begin()
		expect(t, "it is refused before any result", s.waive(scope) != nil, scope == domain.ThisResult)
		s.attempt(domain.Failed, "a")
		expect(t, "waiving", s.waive(scope), nil)
		s.end(domain.KindAgent, s.worked(domain.EndFinished))
		expect(t, "criteria left out of the next result's check", len(s.state.Latest(domain.KindCheck).Waived), want)
	}

	s := newStage(t, mandate(2)).begin()
	s.attempt(domain.Inconclusive, "a")
	expect(t, "waiving", s.waive(domain.ThisResult), nil)
	s.must(func(t *decide.Turn) error { return t.Resume("op", domain.Budget{Time: domain.Duration(9 * time.Hour)}) })
	s.wait(2 * time.Hour)
	s.end(domain.KindCheck, verdict(domain.Passed, ""))
	s.expect("agent baseline check escalate delivery check check => active")
	expect(t, "criteria left out after it lapsed", len(s.state.Latest(domain.KindCheck).Waived), 0)
}
