package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// held is why a source's next fire cannot start yet.
type held string

func (h held) Error() string { return string(h) }

// errSpent comes with a held that will last until midnight UTC, unless the operator acts.
var errSpent = errors.New("the day's budget is spent")

// drain starts a source's queued fires in order, each as soon as there is room, until none is left.
func (s *Service) drain(ctx context.Context, id domain.SourceID) {
	for ctx.Err() == nil {
		changed := s.Store.Next(store.TopicFires)
		fire, err := s.Store.Backlog(id).Oldest(ctx)
		if err == nil && fire == nil {
			return
		}
		if err == nil {
			err = s.dispatch(ctx, *fire)
		}
		if err == nil || errors.Is(err, errSettled) {
			continue
		}
		if !errors.As(err, new(held)) && ctx.Err() == nil {
			slog.Error("cannot start a fire", "source", id, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-s.Store.Next(store.TopicProjects):
		case <-time.After(lookEvery):
		}
	}
}

// dispatch settles a queued fire, unless it is held.
func (s *Service) dispatch(ctx context.Context, fire domain.Fire) error {
	source, err := s.Store.Source(ctx, fire.Source)
	if err != nil || source.Paused != "" {
		return cmp.Or(err, error(held("it is paused")))
	}
	job, err := s.define(ctx, fire.Source)
	if err == nil {
		err = s.start(ctx, job, fire)
	}
	if err == nil || errors.Is(err, errSettled) || errors.As(err, new(held)) || store.Unavailable(err) || ctx.Err() != nil {
		return err
	}
	problem, public := errors.AsType[*domain.Problem](err)
	if !public {
		slog.Error("a fire failed", "fire", fire.ID, "error", err)
		problem = domain.Problemf(domain.CodeInternal, "the server failed").Then("Its log has the cause.")
	}
	if fire.Status, fire.Reason = domain.FireFailed, problem.Message+". "+problem.Next; job.gone {
		fire.Status, fire.Reason = domain.FireSkipped, problem.Message
	}
	if job.once() && !job.gone {
		return s.turnOfCard(ctx, job, fire, func(t *decide.Turn) error { t.FailToStart(problem); return nil })
	}
	if err := s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return settle(ctx, tx, fire, nil) }); err != nil || job.gone {
		return err
	}
	return s.pauseIfFailing(ctx, source)
}

func (s *Service) start(ctx context.Context, job job, fire domain.Fire) error {
	if job.once() {
		filing, err := s.Intake.Recast(ctx, *job.card, intake.TaskEdit{})
		if err != nil {
			return err
		}
		fire.Status = domain.FireStarted
		return s.turnOfCard(ctx, job, fire, func(t *decide.Turn) error {
			if err := t.Recast(filing); err != nil {
				return err
			}
			return t.Approve("its schedule")
		})
	}
	if joined, err := s.joinIfOpen(ctx, job, fire); joined || err != nil {
		return err
	}
	// Room is looked for before the costly part, and again under the lock.
	if err := s.room(ctx, job, s.Store.Backlog(fire.Source), false); errors.Is(err, errSpent) {
		return cmp.Or(s.tellToday(ctx, job.id.Project+" "+job.id.String(), decide.Notice{
			Project: job.id.Project, Title: fmt.Sprintf("The trigger %s has used its daily budget of %s, so its deliveries wait", job.id.Name, s.dailyBudget(job)),
			Advice: "They start after midnight UTC. To start them now, raise its dailyBudget in agentos.yml.",
		}), err)
	} else if err != nil {
		return err
	}
	filing, err := s.filing(ctx, job, fire)
	if err != nil {
		return err
	}
	fire.Status = domain.FireStarted
	_, err = s.Engine.File(ctx, filing, fire.Source.String(), func(ctx context.Context, tx *store.Tx, state *domain.RunState) error {
		if err := settle(ctx, tx, fire, state); err != nil {
			return err
		}
		return s.room(ctx, job, tx.Backlog(fire.Source), state.Run.Status == domain.Active || len(state.Live()) > 0)
	})
	return err
}

// turnOfCard gives a card whose time has come a turn, unless the operator has meanwhile started, ended or changed it.
func (s *Service) turnOfCard(ctx context.Context, job job, fire domain.Fire, command func(*decide.Turn) error) error {
	_, err := s.Engine.DoWith(ctx, job.card.Run.ID, func(t *decide.Turn) error {
		if run, when := t.State.Run, t.State.Tasks[0].Schedule; run.Approved || run.Ending != nil || when == nil || !when.RunAt.Equal(fire.Slot) {
			fire.Status, fire.Reason = domain.FireSkipped, "the card had changed"
			return nil
		}
		return command(t)
	}, func(ctx context.Context, tx *store.Tx, state *domain.RunState) error {
		return settle(ctx, tx, fire, state)
	})
	return err
}

// settle stores what came of a queued fire, with the run that it led to, if any.
func settle(ctx context.Context, tx *store.Tx, fire domain.Fire, state *domain.RunState) error {
	if _, err := tx.LockSource(ctx, fire.Source); err != nil {
		return err
	}
	stored, err := tx.Fire(ctx, fire.ID)
	if err != nil || stored.Status != domain.FireQueued {
		return cmp.Or(err, errSettled)
	}
	if fire.Repeats = stored.Repeats; state != nil {
		_, fire.SubjectID = state.Subject()
		fire.RunID = state.Run.ID
	}
	return tx.PutFire(ctx, fire, nil)
}

// room returns a held unless one more of a job's runs fits its limits. counted says that the backlog has that run already.
func (s *Service) room(ctx context.Context, job job, backlog store.Backlog, counted bool) error {
	load, err := backlog.Load(ctx, s.Now())
	if err != nil {
		return err
	}
	if !counted {
		load.Active, load.AllActive, load.Today = load.Active+1, load.AllActive+1, load.Today+job.limits.Cost
	}
	// A quarter of the sandboxes is left to the operator's own work.
	share, daily := max(1, s.Slots()*3/4), s.dailyBudget(job)
	switch {
	case s.Engine.Disk.Low(): // it could fail through no fault of its own
		return held(attempt.LowDisk)
	case load.Active > job.concurrency():
		return held(fmt.Sprintf("it has %s at work, which is its limit", domain.Count(job.concurrency(), "run")))
	case load.AllActive > share:
		return held("routine work has its whole share of the sandboxes")
	case daily > 0 && load.Today > daily:
		why := held(fmt.Sprintf("another run might pass its daily budget of %s", daily))
		if load.Active == 1 {
			return errors.Join(why, errSpent)
		}
		return why
	}
	return nil
}

// dailyBudget is zero for a schedule, which its slots bound.
func (s *Service) dailyBudget(job job) domain.Money {
	if job.id.Kind != domain.FromTrigger {
		return 0
	}
	return cmp.Or(job.DailyBudget, max(s.DailyCap()/2, job.limits.Cost))
}
