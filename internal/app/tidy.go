package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"agentos/internal/retain"
	"agentos/internal/settings"
)

const (
	tidyEvery  = 30 * time.Minute
	pruneEvery = 6 * time.Hour
	// requestsKept is how long an Idempotency-Key is honoured.
	requestsKept = 7 * 24 * time.Hour
	// firesKept is how long a delivery can be replayed, and is known when it comes again.
	firesKept = 30 * 24 * time.Hour
)

// tidy removes what nothing needs any more, now and then until ctx ends.
// A worker may bring back the volumes of attempts that went on without it, so with workers it comes by more often.
func tidy(ctx context.Context, p parts, grace time.Duration) {
	for db, workspaces := p.Store, p.workspaces; ; {
		live, err := db.Leases(ctx)
		if err == nil {
			err = errors.Join(workspaces.Sweep(ctx, live, started, now()), db.ForgetRequests(ctx, now().Add(-requestsKept)), db.ForgetFires(ctx, now().Add(-firesKept)))
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot tidy up", "error", err)
		}
		pause := tidyEvery
		if len(p.Workers.Places()) > 0 {
			pause = max(grace, time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.workerCame:
		case <-time.After(pause):
		}
	}
}

// prune applies retention, now and then until ctx ends.
func prune(ctx context.Context, pruner *retain.Pruner, config *settings.File) {
	for {
		// While the file has a mistake, what the operator wants kept is not known.
		if current, broken := config.Read(); broken == nil {
			removed, err := pruner.Prune(ctx, retain.CutoffsOf(current.Retention, now()), false)
			if err != nil && ctx.Err() == nil {
				slog.Error("cannot prune old runs", "error", err)
			} else if removed.Runs+removed.Blobs > 0 {
				slog.Info("pruned old runs", "runs", removed.Runs, "deleted", removed.Deleted, "bytes", removed.Bytes)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pruneEvery):
		}
	}
}

// started is a little before this process did, as file times are coarser than the clock.
var started = now().Add(-time.Second)
