// Package postmortem looks back on runs that have come to rest. A rest is stored with the event that tells of it, and
// is taken in the transaction that stores what was learned from it. So a crash loses no postmortem and doubles none.
package postmortem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/keyed"
	"agentos/internal/learn"
	"agentos/internal/redact"
	"agentos/internal/settings"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// Service is one node's part in all projects' postmortems.
type Service struct {
	Store      *store.Store
	Engine     *engine.Engine
	Intake     *intake.Intake
	Lessons    *learn.Service
	Workspaces *workspace.Manager
	Redactor   *redact.Redactor
	Settings   func() settings.Postmortems
	Now        func() time.Time

	trying keyed.Mutex
}

const (
	// Rests gather for a moment and share a commit, so that a burst of short runs does not pay for one each.
	gatherFor = 200 * time.Millisecond
	batch     = 100
	retryIn   = 5 * time.Second
)

// Run looks back on each rest and starts the reviews that are due, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		rested, pause := s.Store.Next(store.TopicRests), gatherFor
		more, err := s.pass(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot look back on a run", "error", err)
			pause = retryIn
		}
		if !more && err == nil {
			select {
			case <-ctx.Done():
			case <-rested:
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// write stores what was learned from one rest.
type write func(context.Context, store.Learning) error

func (s *Service) pass(ctx context.Context) (more bool, _ error) {
	rests, err := s.Store.Learned().Rests(ctx, batch)
	writes := map[store.Rest]write{}
	for _, rest := range rests {
		// One that cannot be read must not hold up the others.
		if keep, readErr := s.lookBack(ctx, rest); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			writes[rest] = keep
		}
	}
	if len(writes) > 0 {
		err = errors.Join(err, s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
			for _, rest := range rests {
				if writes[rest] == nil {
					continue
				}
				taken, err := l.TakeRest(ctx, rest)
				if taken {
					err = writes[rest](ctx, l)
				}
				if err != nil {
					return "", err
				}
			}
			return "", nil
		}))
	}
	due, dueErr := s.Store.Learned().DuePostmortems(ctx)
	for _, id := range due {
		err = errors.Join(err, s.startReview(ctx, id))
	}
	return len(rests) == batch || len(due) > 0, errors.Join(err, dueErr)
}

func (s *Service) lookBack(ctx context.Context, rest store.Rest) (write, error) {
	r, err := s.read(ctx, rest.RunID, rest.Seq)
	if err != nil {
		return nil, err
	}
	run := r.state.Run
	if run.Postmortem != "" { // a reviewer's own run never gets one
		return s.endReview(ctx, r)
	}
	observed, err := s.observations(ctx, r)
	return func(ctx context.Context, l store.Learning) error {
		for _, o := range observed {
			disputed, err := s.Lessons.Memory.Observe(ctx, l, run.Project, o)
			if disputed != nil {
				teaching := domain.Teaching{Reason: "AgentOS observed this, and another entry has its subject.", Memory: disputed}
				_, err = s.Lessons.Enter(ctx, l, run.Project, teaching, domain.Author{Kind: domain.ByObserver, Name: "AgentOS", RunID: run.ID})
			}
			if err != nil && !errors.Is(err, learn.ErrFull) {
				return err
			}
		}
		occasions := r.occasions()
		if len(occasions) == 0 {
			return nil
		}
		earlier, err := l.PostmortemsOf(ctx, run.ID)
		if occasions = uncovered(occasions, earlier); err != nil || len(occasions) == 0 {
			return err
		}
		p := r.postmortem(occasions, s.Now())
		p.Inquest = s.unasked(run, p)
		return l.PutPostmortem(ctx, p)
	}, err
}

func covers(p domain.Postmortem, o domain.Occasion) bool {
	return slices.ContainsFunc(p.Occasions, func(other domain.Occasion) bool { return other.Key == o.Key })
}

func uncovered(occasions []domain.Occasion, earlier []domain.Postmortem) []domain.Occasion {
	return slices.DeleteFunc(occasions, func(o domain.Occasion) bool {
		return slices.ContainsFunc(earlier, func(p domain.Postmortem) bool { return covers(p, o) })
	})
}

// Inquiry is the operator's call for a postmortem.
type Inquiry struct {
	Wrong     bool     `json:"wrong,omitempty" doc:"The run completed, and its result is wrong."`
	Note      string   `json:"note,omitempty" doc:"What is wrong, or what to look at. Needed with wrong."`
	Checks    []string `json:"checks,omitempty" maxItems:"10" doc:"Shell lines that would have caught it. Each is proposed as a standing criterion."`
	FactsOnly bool     `json:"factsOnly,omitempty" doc:"Start no reviewer."`
}

// Ask returns the id of the postmortem that answers an inquiry. One that the run has already is used, and reviewed if it has not been.
func (s *Service) Ask(ctx context.Context, runID string, in Inquiry, by string) (id string, _ error) {
	r, err := s.read(ctx, runID, math.MaxInt64)
	if err != nil {
		return "", err
	}
	run := r.state.Run
	in.Note = strings.TrimSpace(in.Note)
	if err := in.check(r); err != nil {
		return "", err
	}
	asked := domain.Occasion{Kind: domain.OnRequest, Text: strings.TrimSuffix(by+" asked for it: "+in.Note, ": ")}
	if in.Wrong {
		asked = domain.Occasion{Kind: domain.OnWrong, Text: by + " says that the result is wrong: " + in.Note}
	}
	asked.Key = fmt.Sprint(asked.Kind, " ", r.rest.Seq, " ", domain.Hash(in.Note)[:12])
	var teachings []domain.Teaching
	for _, check := range in.Checks {
		t, err := s.Lessons.Vet(ctx, run.Project, learn.Standing("check-"+domain.Hash(check)[:6], learn.RepoOf(run), domain.Assertion{Evaluator: domain.Evaluator{Command: check}}, in.Note))
		if err != nil {
			return "", err
		}
		teachings = append(teachings, t)
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if _, err := tx.Lock(ctx, runID); err != nil {
			return err
		}
		l, err := tx.Learn(ctx)
		if err != nil {
			return err
		}
		earlier, err := l.PostmortemsOf(ctx, runID)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(earlier, func(p domain.Postmortem) bool {
			return covers(p, asked) || !in.Wrong && in.Note == "" && p.Through == r.rest.Seq
		})
		p := r.postmortem(append(uncovered(r.occasions(), earlier), asked), s.Now())
		if at >= 0 {
			p = earlier[at]
		} else if in.Wrong {
			err = tx.Append(ctx, runID, domain.Note{Type: domain.EventOperator, At: s.Now(), Text: asked.Text})
		}
		if !in.FactsOnly && (p.Inquest.Status == domain.InquestNone || p.Inquest.Status == domain.InquestFailed) {
			p.Inquest = domain.Inquest{Status: domain.InquestDue, Asked: true}
		}
		id = p.ID
		source := domain.Author{Kind: domain.ByOperator, Name: by, RunID: runID, PostmortemID: id}
		return cmp.Or(err, s.propose(ctx, l, &p, teachings, source), l.PutPostmortem(ctx, p), tx.Once(ctx, id, s.Now()))
	})
	if err != nil {
		return "", err
	}
	return id, s.startReview(store.WithoutRequest(ctx), id)
}

func (in Inquiry) check(r record) error {
	run := r.state.Run
	switch {
	case run.Postmortem != "":
		return domain.Problemf(domain.CodeConflict, "the run is the review of a postmortem").Then("See that with: agentos postmortem show %s", run.Postmortem)
	case run.Status == domain.Active || !run.Approved && run.Ending == nil:
		return domain.Problemf(domain.CodeConflict, "it is %s, so there is nothing to look back on yet", run.Status).Then("Wait until it rests, or: %s", r.state.Command("pause"))
	case in.Wrong && run.Status != domain.Completed:
		return domain.Problemf(domain.CodeConflict, "it is %s, and only a completed result can be marked wrong", run.Status).Then("Ask for a postmortem with: agentos postmortem request")
	case in.Wrong && in.Note == "" || len(in.Note) > 4000:
		return domain.Problemf(domain.CodeInvalid, "the note must say what is wrong, in up to 4,000 bytes").Then("A sentence will do.")
	case len(in.Checks) > 0 && learn.RepoOf(run) == "":
		return domain.Problemf(domain.CodeInvalid, "the run has no repository, which a standing criterion needs").Then("Leave --check out.")
	}
	return nil
}

// propose adds teachings to the queue, as far as it has room, and lists them in their postmortem.
func (s *Service) propose(ctx context.Context, l store.Learning, p *domain.Postmortem, teachings []domain.Teaching, source domain.Author) error {
	for _, t := range teachings {
		lesson, err := s.Lessons.Enter(ctx, l, p.Project, t, source)
		switch {
		case errors.Is(err, learn.ErrFull):
			p.Inquest.Note = "Some of its proposals were dropped, as too many are waiting."
		case err != nil:
			return err
		case !slices.Contains(p.ProposalIDs, lesson.ID):
			p.ProposalIDs = append(p.ProposalIDs, lesson.ID)
		}
	}
	return nil
}
