package attempt

import (
	"context"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// relayEvery is often enough, as a message reaches a harness only with its next tool result.
const relayEvery = 500 * time.Millisecond

// relay passes on what the operator writes on the thread after since, until ctx ends. What is
// not passed on is not lost: later attempts get the whole thread.
func (w *working) relay(ctx context.Context, since time.Time) {
	changed := w.Store.Next(w.job.Attempt.RunID)
	for first := true; ; first = false {
		if !first {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(relayEvery):
		case <-ctx.Done():
			return
		}
		changed = w.Store.Next(w.job.Attempt.RunID)
		messages, _ := store.List[domain.Message](ctx, w.Store, w.job.Attempt.RunID) // at worst they wait for the next change
		for _, m := range messages {
			// The last place is kept for the warning about the budget.
			if m.AttemptID == "" && m.At.After(since) && len(w.model.messages) < cap(w.model.messages)-1 {
				w.model.messages <- strings.ToUpper(m.From[:1]) + m.From[1:] + " writes: " + m.Text
				since = m.At
			}
		}
	}
}
