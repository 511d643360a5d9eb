package trigger

import (
	"context"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/schedule"
	"agentos/internal/store"
)

// slotsAtOnce keeps the record of a long outage from holding the database.
const slotsAtOnce = 200

// comeDue gives each slot of a schedule that has passed its one record.
func (s *Service) comeDue(ctx context.Context, id domain.SourceID) error {
	return s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		now := s.Now()
		source, err := tx.LockSource(ctx, id)
		if err != nil || source.DueAt.IsZero() || source.DueAt.After(now) {
			return err // another node was first
		}
		slots, following := []schedule.Slot{{At: source.DueAt}}, time.Time{}
		if when := *source.Schedule; when.Cron != "" {
			cron, err := schedule.Parse(when.Cron, when.Timezone)
			load, loadErr := tx.Backlog(id).Load(ctx, now)
			if err = errors.Join(err, loadErr); err != nil {
				return err
			}
			slots, following = cron.Due(when, source.DueAt, now, schedule.Load{Open: load.Unfinished > 0, Queued: load.Queued > 0}, slotsAtOnce)
		}
		for _, slot := range slots {
			// A slot is recorded as of its own time, which keeps those of an outage in order.
			fire := domain.Fire{ID: store.NewID("w"), Source: id, Status: domain.FireQueued, Reason: slot.Skipped, Slot: slot.At, CreatedAt: slot.At.UTC()}
			if slot.Skipped != "" {
				fire.Status = domain.FireSkipped
			}
			if err := tx.PutFire(ctx, fire, nil); err != nil {
				return err
			}
		}
		source.DueAt = following
		return tx.PutSource(ctx, source)
	})
}

// FireNow queues a firing of an automation or a recurring card, outside its slots.
func (s *Service) FireNow(ctx context.Context, id domain.SourceID, by string) (domain.Fire, error) {
	fire := domain.Fire{ID: store.NewID("w"), Source: id, Status: domain.FireQueued, By: by, CreatedAt: s.Now()}
	return fire, s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		source, err := tx.LockSource(ctx, id)
		if err == nil {
			err = running(source)
		}
		if err == nil {
			err = tx.Once(ctx, fire.ID, fire.CreatedAt)
		}
		if err != nil {
			return err
		}
		return tx.PutFire(ctx, fire, nil)
	})
}

func (s *Service) syncAll(ctx context.Context) error {
	projects, err := s.Store.Projects(ctx)
	for _, project := range projects {
		// A file that this version cannot read keeps its schedules, whose firings then fail with the cause.
		if syncErr := s.Sync(ctx, project.Slug); !errors.As(syncErr, new(*domain.Problem)) {
			err = errors.Join(err, syncErr)
		}
	}
	return err
}

// Sync holds the schedules of a project's automations to its file, and all its schedules to the clock.
func (s *Service) Sync(ctx context.Context, slug string) error {
	catalog, err := s.Projects.Current(ctx, slug)
	if err != nil {
		return err
	}
	sources, err := s.Store.Sources(ctx, slug)
	wanted := map[string]*domain.Schedule{}
	for name, automation := range catalog.File.Automations {
		wanted[name] = new(automation.Schedule())
	}
	for _, source := range sources {
		if overshot(source, s.Now()) {
			err = errors.Join(err, s.change(ctx, source.SourceID, s.rewind))
		}
		switch to := wanted[source.Name]; {
		case source.Kind != domain.FromAutomation || source.Schedule == nil:
		case to == nil:
			wanted[source.Name] = nil
		case *to == *source.Schedule:
			delete(wanted, source.Name)
		}
	}
	for name, to := range wanted {
		err = errors.Join(err, s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			return tx.Reschedule(ctx, domain.SourceID{Project: slug, Kind: domain.FromAutomation, Name: name}, to, s.Now())
		}))
	}
	return err
}

// correction is how far the clock can go back without a slot coming twice. Beyond that it was wrong before, and is right now.
const correction = 3 * time.Hour

// overshot reports a schedule whose next slot was chosen by a clock that was far ahead.
func overshot(source domain.SourceState, now time.Time) bool {
	if source.Schedule == nil || source.Schedule.Cron == "" || source.DueAt.Sub(now) <= correction {
		return false
	}
	sooner, err := schedule.First(*source.Schedule, now.Add(correction))
	return err == nil && sooner.Before(source.DueAt)
}

func (s *Service) rewind(_ context.Context, _ *store.Tx, source *domain.SourceState) (err error) {
	if now := s.Now(); overshot(*source, now) {
		source.DueAt, err = schedule.First(*source.Schedule, now)
	}
	return err
}
