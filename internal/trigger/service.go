// Package trigger starts work without the operator: on a webhook, or by the clock. A delivery or a slot is first
// stored as a fire, and each fire becomes a run in the transaction that marks it started. So a crash loses none and doubles none.
package trigger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/project"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// Service is one node's part in all projects' triggers and schedules.
type Service struct {
	Store    *store.Store
	Engine   *engine.Engine
	Intake   *intake.Intake
	Projects *project.Service
	Vault    *secret.Vault
	// Slots is how many sandboxes run at a time, and DailyCap what the server may spend in a day.
	Slots    func() int
	DailyCap func() domain.Money
	// Address is where senders reach the server.
	Address func() string
	// Look has one of a project's repositories read on GitHub.
	Look func(project, repo string)
	Now  func() time.Time

	draining sync.Map // the sources whose queue a goroutine is working through
	refusals sync.Map // from a refusalKind to its *rate.Limiter
}

// lookEvery bounds every wait. A timer stands still while a laptop sleeps, and knows nothing of a clock that is set.
const lookEvery = 30 * time.Second

// Run fires what comes due and starts what is queued, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var drains sync.WaitGroup
	defer drains.Wait()
	drained := make(chan struct{}, 1)
	var pushed <-chan struct{}
	for looked := s.Now(); ctx.Err() == nil; {
		changed, before := s.Store.Next(store.TopicFires), looked
		var err error
		if looked = s.Now(); pushed == nil || looked.Before(before) {
			pushed = s.Store.Next(store.TopicProjects)
			err = s.syncAll(ctx)
		}
		wait, passErr := s.pass(ctx)
		waiting, listErr := s.Store.WaitingSources(ctx)
		for _, source := range waiting {
			if _, busy := s.draining.LoadOrStore(source.SourceID, true); busy {
				continue
			}
			drains.Go(func() {
				s.drain(ctx, source.SourceID)
				s.draining.Delete(source.SourceID)
				// A fire may have come as it finished.
				select {
				case drained <- struct{}{}:
				default:
				}
			})
		}
		if err = errors.Join(err, passErr, listErr); err != nil && ctx.Err() == nil {
			slog.Error("cannot tend the triggers and schedules", "error", err)
			changed, pushed, wait = nil, nil, time.Second
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-drained:
		case <-pushed:
			pushed = nil
		case <-time.After(wait):
		}
	}
}

// pass does all that is due but the starting of runs, and returns how long it may be until more is.
func (s *Service) pass(ctx context.Context) (time.Duration, error) {
	err := s.tendHealth(ctx)
	sources, listErr := s.Store.NextSources(ctx)
	for _, source := range sources {
		if wait := source.DueAt.Sub(s.Now()); wait > 0 {
			return min(wait, lookEvery), err
		}
		err = errors.Join(err, s.comeDue(ctx, source.SourceID))
	}
	return lookEvery, errors.Join(err, listErr)
}
