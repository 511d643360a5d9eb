package decide_test

import (
	"slices"
	"strings"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// crewed is a goal of a class of risk, with an agent for every role and a second builder.
func crewed(checks int, risk domain.Level) domain.Mandate {
	m := mandate(checks)
	m.Risk.Class, m.Crew = risk, map[string]domain.Member{}
	for _, name := range []string{domain.Planner, domain.Reviewer, domain.Specialist, "expert"} {
		m.Crew[name] = domain.Member{Inherits: true}
	}
	return m
}

// graph reads tasks written as "key" or "key<needed,needed".
func graph(tasks ...string) domain.Proposal {
	p := domain.Proposal{Assessment: domain.Assessment{Confidence: domain.High}}
	for _, task := range tasks {
		key, needs, _ := strings.Cut(task, "<")
		p.Tasks = append(p.Tasks, domain.ProposedTask{
			Key: key, Name: key, Description: "Do " + key, DependsOn: strings.FieldsFunc(needs, func(r rune) bool { return r == ',' }),
		})
	}
	return p
}

// on returns the live agent of the task whose key or name ends as given.
func (s *stage) on(name string) *domain.Attempt {
	s.t.Helper()
	at := slices.IndexFunc(s.state.Live(), func(a *domain.Attempt) bool { return a.Kind == domain.KindAgent && strings.HasSuffix(a.Task, name) })
	if at < 0 {
		s.t.Fatalf("nobody works on %s; so far: %s", name, s.story())
	}
	return s.state.Live()[at]
}

func (s *stage) finish(name string, reason domain.EndReason) {
	s.t.Helper()
	expect(s.t, "ending "+name, s.tryEnd(s.on(name), s.worked(reason)), nil)
}

// submit has the latest agent answer through its tool, and end if that is taken.
func (s *stage) submit(answer func(t *decide.Turn, a *domain.Attempt) error) error {
	a := s.state.Latest(domain.KindAgent)
	if err := s.try(func(t *decide.Turn) error { return answer(t, a) }); err != nil {
		return err
	}
	return s.tryEnd(a, s.worked(domain.EndFinished))
}

func (s *stage) propose(p domain.Proposal) error {
	return s.submit(func(t *decide.Turn, a *domain.Attempt) error { return t.Propose(a.ID, a.Fence, p, 4*domain.Dollar) })
}

func (s *stage) plan(p domain.Proposal) *stage {
	s.t.Helper()
	expect(s.t, "proposing", s.propose(p), nil)
	return s
}

func opinion(verdict string) domain.Review {
	review := domain.Review{Verdict: verdict, Summary: "I read it.", Assessment: domain.Assessment{Confidence: domain.High}}
	if verdict == domain.ReviewRejects {
		review.MustFix = []string{"a.go:1 is wrong"}
	}
	return review
}

func (s *stage) review(review domain.Review) error {
	return s.submit(func(t *decide.Turn, a *domain.Attempt) error { return t.SubmitReview(a.ID, a.Fence, review) })
}

func (s *stage) reviewed(verdict string) {
	s.t.Helper()
	expect(s.t, "reviewing", s.review(opinion(verdict)), nil)
}

func (s *stage) order(order domain.Order) error {
	order.By = "op"
	return s.try(func(t *decide.Turn) error { return t.Order("", order) })
}

func (s *stage) delegate(from *domain.Attempt, to string, slice domain.Money) error {
	child := domain.Task{Agent: to, Name: "help from " + to, Description: "Help.", Slice: slice}
	return s.try(func(t *decide.Turn) error { return t.Delegate(from.ID, from.Fence, child, 4*domain.Dollar) })
}

func doubted(kind domain.DoubtKind) domain.Outcome {
	outcome := verdict(domain.Inconclusive, string(kind))
	if outcome.Evaluation.Doubts[0].Kind = kind; kind == domain.DoubtRisk {
		outcome.Evaluation.Results[0].Status = domain.Passed
	}
	return outcome
}

func refusal(t failer, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("want a refusal with %q, got %v", says, err)
	}
}
