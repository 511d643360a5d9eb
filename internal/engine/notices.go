package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// Notify puts a notice in the inbox, unless there has been one with its key. It returns the run that holds it.
func (e *Engine) Notify(ctx context.Context, key string, notice decide.Notice) (runID string, _ error) {
	ctx = store.WithRequest(ctx, store.Request{Key: "notice " + key})
	if runID, err := e.Store.Subject(ctx); runID != "" || err != nil {
		return runID, err
	}
	state, err := e.Create(ctx, func(t *decide.Turn) error { t.Notify(notice); return nil })
	if errors.Is(err, store.ErrRepeated) {
		return e.Store.Subject(ctx)
	} else if err != nil {
		return "", err
	}
	return state.Run.ID, nil
}

// watchDisk keeps a notice in the inbox for as long as the disk is low, until ctx ends.
func (e *Engine) watchDisk(ctx context.Context) {
	for shown, look := "", time.Tick(e.heartbeat()); ; {
		var err error
		switch low, now := e.Disk.Low(), e.Now(); {
		case low && shown == "":
			// The hour in the key keeps a disk that hovers at the mark, or a server that restarts, from repeating it.
			shown, err = e.Notify(ctx, "disk "+e.Node+now.Format(" 2006-01-02 15"), decide.Notice{
				Project: domain.DefaultProject, Title: "The disk is nearly full, so no work starts", Until: now.Add(72 * time.Hour),
				Advice: "Free some space on the disk that holds " + e.Disk.Dir + ". The work is kept, and then goes on by itself.",
			})
		case !low && shown != "":
			if _, err = e.Do(ctx, shown, func(t *decide.Turn) error { t.Retract("the disk has room again"); return nil }); !store.Unavailable(err) {
				shown = ""
			}
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot tell of the disk's state", "low", e.Disk.Low(), "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-look:
		}
	}
}
