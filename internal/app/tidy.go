package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"agentos/internal/redact"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

const (
	tidyEvery = 30 * time.Minute
	// requestsKept is how long an Idempotency-Key is honoured.
	requestsKept = 7 * 24 * time.Hour
)

// tidy removes what nothing needs any more, now and then until ctx ends.
func tidy(ctx context.Context, db *store.Store, workspaces *workspace.Manager) {
	for {
		live, err := db.Leases(ctx)
		if err == nil {
			err = errors.Join(workspaces.Sweep(ctx, live, started, now()), db.ForgetRequests(ctx, now().Add(-requestsKept)))
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot tidy up", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(tidyEvery):
		}
	}
}

// started is a little before this process did, as file times are coarser than the clock.
var started = now().Add(-time.Second)

// redacting is for a log, which writes each line whole.
type redacting struct {
	redactor *redact.Redactor
	to       io.Writer
}

func (r redacting) Write(line []byte) (int, error) {
	_, err := r.to.Write(r.redactor.Bytes(line))
	return len(line), err
}
