package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/schedule"
	"agentos/internal/store"
)

const defaultPauseAfter = 3

func running(source domain.SourceState) error {
	if source.Paused == "" {
		return nil
	}
	return domain.Problemf(domain.CodeConflict, "%s is paused: %s", source.SourceID, source.Paused).Then("Resume it first, with: %s", source.Command("resume"))
}

// tendHealth pauses the schedules that keep failing, and resumes those whose alarm the operator has answered.
func (s *Service) tendHealth(ctx context.Context) error {
	troubled, err := s.Store.TroubledSources(ctx)
	for _, source := range troubled {
		err = errors.Join(err, s.pauseIfFailing(ctx, source))
	}
	answered, listErr := s.Store.AnsweredSources(ctx)
	for _, source := range answered {
		err = errors.Join(err, s.change(ctx, source.SourceID, func(ctx context.Context, tx *store.Tx, now *domain.SourceState) error {
			if now.AlarmRunID != source.AlarmRunID {
				return nil
			}
			return s.resume(ctx, tx, now)
		}))
	}
	return errors.Join(err, listErr)
}

var errSettled = errors.New("another node has dealt with it")

// pauseIfFailing pauses a source whose latest firings all failed, with one inbox item. A trigger's
// runs may fail for their payloads alone, so for a trigger only a failure to start counts.
func (s *Service) pauseIfFailing(ctx context.Context, source domain.SourceState) error {
	job, _ := s.define(ctx, source.SourceID) // one that cannot be read fails by the defaults
	limit := cmp.Or(job.PauseAfter, defaultPauseAfter)
	latest, err := s.Store.Backlog(source.SourceID).Latest(ctx, source.ResumedAt, limit)
	if err != nil || len(latest) < limit {
		return err
	}
	var causes []string
	for _, firing := range latest {
		cause := firing.Reason
		if run := firing.Run; run != nil {
			if run.Status != domain.Stopped || source.Kind == domain.FromTrigger {
				return nil
			}
			cause = fmt.Sprintf("%s (%s)", run.Ending.Cause, firing.SubjectID)
		}
		causes = append(causes, firing.CreatedAt.Format("2006-01-02 15:04 MST: ")+cause)
	}
	_, err = s.Engine.DoWith(ctx, "", func(t *decide.Turn) error {
		t.Alarm(source.SourceID, limit, domain.Clip(strings.Join(causes, "\n"), 8<<10))
		return nil
	}, func(ctx context.Context, tx *store.Tx, alarm *domain.RunState) error {
		now, err := tx.LockSource(ctx, source.SourceID)
		if err != nil || now.Paused != "" || !now.ResumedAt.Equal(source.ResumedAt) {
			return cmp.Or(err, errSettled)
		}
		now.Paused, now.AlarmRunID, now.DueAt = domain.Count(limit, "failure")+" in a row", alarm.Run.ID, time.Time{}
		return tx.PutSource(ctx, now)
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}

// Pause stops a schedule's slots from coming, and has a trigger's deliveries queue.
func (s *Service) Pause(ctx context.Context, id domain.SourceID, by string) error {
	return s.change(ctx, id, func(_ context.Context, _ *store.Tx, source *domain.SourceState) error {
		source.Paused, source.DueAt = cmp.Or(source.Paused, by+" paused it"), time.Time{}
		return nil
	})
}

// Resume lets a source go on from now, and takes its alarm out of the inbox.
func (s *Service) Resume(ctx context.Context, id domain.SourceID, by string) error {
	source, err := s.Store.Source(ctx, id)
	if err == nil && source.AlarmRunID != "" {
		// The alarm goes first: after a crash, its completion resumes the source.
		_, err = s.Engine.Do(store.WithoutRequest(ctx), source.AlarmRunID, func(t *decide.Turn) error {
			if t.State.Run.Status.Final() {
				return nil
			}
			return t.Done(t.State.Tasks[0].ID, by)
		})
	}
	if err != nil {
		return err
	}
	return s.change(ctx, id, s.resume)
}

func (s *Service) resume(ctx context.Context, tx *store.Tx, source *domain.SourceState) error {
	if source.Paused == "" {
		return nil
	}
	waiting, err := tx.Backlog(source.SourceID).Oldest(ctx)
	if err != nil {
		return err
	}
	// What has queued meanwhile counts too, or all of it could fail with nobody told.
	if source.Paused, source.AlarmRunID, source.ResumedAt = "", "", s.Now(); waiting != nil {
		source.ResumedAt = waiting.CreatedAt
	}
	if when := source.Schedule; when != nil {
		if source.DueAt = when.RunAt; when.Cron != "" {
			source.DueAt, err = schedule.First(*when, s.Now())
		}
	}
	return err
}

func (s *Service) change(ctx context.Context, id domain.SourceID, change func(context.Context, *store.Tx, *domain.SourceState) error) error {
	return s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		source, err := tx.LockSource(ctx, id)
		if err == nil {
			err = change(ctx, tx, &source)
		}
		if err != nil {
			return err
		}
		return tx.PutSource(ctx, source)
	})
}
