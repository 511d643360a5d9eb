// Package postmortem looks back on runs that have come to rest. A rest is stored with the event that tells of it, and
// is taken in the transaction that stores what was learned from it. So a crash loses no postmortem and doubles none.
package postmortem

import (
	"context"
	"errors"
	"log/slog"
	"slices"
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

// takeaway is a rest that has been read, and not yet taken.
type takeaway struct {
	rest  store.Rest
	write write
}

func (s *Service) pass(ctx context.Context) (more bool, _ error) {
	rests, err := s.Store.Learned().Rests(ctx, batch)
	var read []takeaway
	for _, rest := range rests {
		// One that cannot be read must not hold up the others.
		if keep, readErr := s.lookBack(ctx, rest); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			read = append(read, takeaway{rest, keep})
		}
	}
	if len(read) > 0 {
		err = errors.Join(err, s.keep(ctx, read))
	}
	due, dueErr := s.Store.Learned().DuePostmortems(ctx)
	for _, id := range due {
		err = errors.Join(err, s.startReview(ctx, id))
	}
	return len(rests) == batch || len(due) > 0, errors.Join(err, dueErr)
}

// keep stores takeaways in one transaction. If that fails each gets its own, so that one cannot hold up the others.
func (s *Service) keep(ctx context.Context, all []takeaway) error {
	err := s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
		for _, each := range all {
			taken, err := l.TakeRest(ctx, each.rest)
			if taken {
				err = each.write(ctx, l)
			}
			if err != nil {
				return "", err
			}
		}
		return "", nil
	})
	if err == nil || len(all) == 1 {
		return err
	}
	var failures error
	for alone := range slices.Chunk(all, 1) {
		failures = errors.Join(failures, s.keep(ctx, alone))
	}
	return failures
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
