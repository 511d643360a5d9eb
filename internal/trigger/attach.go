package trigger

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// lockFor locks a fire's source, and before it the run that the fire would be attached to.
// That is the order in which a run that completes takes the two, and the other would deadlock with it.
func (j job) lockFor(ctx context.Context, tx *store.Tx, fire domain.Fire) error {
	if j.attaches(fire) {
		open, err := tx.Backlog(j.id).OpenOfKey(ctx, fire.Key)
		if open != nil && err == nil {
			_, err = tx.Lock(ctx, open.RunID)
		}
		if err != nil {
			return err
		}
	}
	_, err := tx.LockSource(ctx, j.id)
	return err
}

func (j job) attaches(fire domain.Fire) bool { return j.Repeats == "attach" && fire.Key != "" }

// attach puts a fire on the thread of the open work with its key, if there is any. It comes after lockFor.
func (s *Service) attach(ctx context.Context, tx *store.Tx, j job, fire *domain.Fire, content json.RawMessage) error {
	open, err := tx.Backlog(j.id).OpenOfKey(ctx, fire.Key)
	if err != nil || open == nil {
		return err
	}
	// Under its lock, the run cannot complete without seeing this fire.
	run, err := tx.Lock(ctx, open.RunID)
	if err != nil || run.State.Run.Status.Final() {
		return err
	}
	if content, _, err = j.mapped(content, fire.Event); err != nil {
		return err
	}
	fire.Status, fire.RunID, fire.SubjectID, fire.AttachedAt = domain.FireAttached, open.RunID, open.SubjectID, s.Now()
	return tx.Say(ctx, domain.Message{RunID: open.RunID, From: j.id.String(), Text: "There is a further delivery on the same matter.\n" + labelled(j.id, content), At: fire.AttachedAt})
}

// joinIfOpen attaches a queued fire to work with its key that has started since it came.
func (s *Service) joinIfOpen(ctx context.Context, j job, fire domain.Fire) (bool, error) {
	if !j.attaches(fire) {
		return false, nil
	}
	content, err := s.Store.Payload(ctx, fire.ID)
	if err != nil {
		return false, err
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := j.lockFor(ctx, tx, fire); err != nil {
			return err
		}
		if err := s.attach(ctx, tx, j, &fire, content); err != nil || fire.Status == domain.FireQueued {
			return err
		}
		return settle(ctx, tx, fire, nil)
	})
	if err == nil {
		s.tellIfStranded(ctx, fire)
	}
	return fire.Status == domain.FireAttached, err
}

// tellIfStranded tells the operator, once a day, of deliveries that no agent will hear before their run is resumed.
func (s *Service) tellIfStranded(ctx context.Context, fire domain.Fire) {
	if fire.Status != domain.FireAttached {
		return
	}
	state, err := s.Store.RunState(ctx, fire.RunID)
	if err == nil && state.Run.Status == domain.Stopped {
		err = s.tellToday(ctx, fire.RunID, decide.Notice{
			Project: fire.Source.Project, Title: fmt.Sprintf("A delivery to %s waits on work that has stopped", fire.Source),
			Advice: fmt.Sprintf("Its agent hears of it after: %s\nTo have the next delivery start new work: %s", state.Command("resume"), state.Command("cancel")),
		})
	}
	if err != nil {
		slog.Error("cannot tell of a delivery that waits", "fire", fire.ID, "error", err)
	}
}

// tellToday puts a notice in the inbox for a day, unless there has been one on its matter since midnight UTC.
func (s *Service) tellToday(ctx context.Context, matter string, notice decide.Notice) error {
	now := s.Now()
	notice.Until = now.Add(24 * time.Hour)
	_, err := s.Engine.Notify(ctx, matter+" "+store.DayScope(now), notice)
	return err
}
