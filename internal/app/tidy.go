package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"agentos/internal/cli"
	"agentos/internal/intake"
	"agentos/internal/redact"
	"agentos/internal/retain"
	"agentos/internal/settings"
	"agentos/internal/store"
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
			} else if removed.Runs > 0 {
				slog.Info("pruned old runs", "runs", removed.Runs, "bytes", removed.Bytes)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pruneEvery):
		}
	}
}

// learnKeys gives this node's running work the keys that any node stores or deletes.
func learnKeys(ctx context.Context, db *store.Store, goals *intake.Intake) {
	changes := db.Watch(func(topic string) bool { return topic == store.TopicSettings })
	defer changes.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-changes.Ready():
			_, _ = goals.Providers(nil) // a wrong address is reported with the next goal
		}
	}
}

// started is a little before this process did, as file times are coarser than the clock.
var started = now().Add(-time.Second)

func startLog(logs cli.Logs, redactor *redact.Redactor) {
	var handler slog.Handler = slog.NewTextHandler(redacting{redactor, logs.Log}, nil)
	if logs.JSON {
		handler = slog.NewJSONHandler(redacting{redactor, logs.Log}, nil)
	}
	slog.SetDefault(slog.New(handler))
}

// redacting is for a log, which writes each line whole.
type redacting struct {
	redactor *redact.Redactor
	to       io.Writer
}

func (r redacting) Write(line []byte) (int, error) {
	_, err := r.to.Write(r.redactor.Bytes(line))
	return len(line), err
}
