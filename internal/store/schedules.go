package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/schedule"
)

// Reschedule gives a source its schedule, or with nil takes it away. A slot that is due stays so unless the times change.
func (tx *Tx) Reschedule(ctx context.Context, id domain.SourceID, to *domain.Schedule, now time.Time) error {
	source, err := tx.LockSource(ctx, id)
	if err != nil {
		return err
	}
	switch was := source.Schedule; {
	case to == nil:
		source.DueAt = time.Time{}
	case source.Paused == "" && (was == nil || was.Cron != to.Cron || was.Timezone != to.Timezone || !was.RunAt.Equal(to.RunAt)):
		if source.DueAt, err = schedule.First(*to, now); err != nil {
			return err
		}
	}
	source.Schedule = to
	return tx.PutSource(ctx, source)
}

// keepSchedule holds a card's source to the card, which has a schedule until it starts or ends.
func (tx *Tx) keepSchedule(ctx context.Context, run *Locked, now time.Time) error {
	r, card := run.State.Run, run.State.Tasks[0]
	if before, _ := run.stored[card.ID].value.(*domain.Task); card.Schedule == nil && (before == nil || before.Schedule == nil) {
		return nil
	}
	to := card.Schedule
	if r.Approved || r.Ending != nil {
		to = nil
	}
	return tx.Reschedule(ctx, card.AsSource(), to, now)
}
