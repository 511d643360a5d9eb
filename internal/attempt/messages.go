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

// relay passes on what others write on the thread while the attempt runs, until ctx ends.
// What is not passed on is not lost: later attempts get the whole thread.
func (w *working) relay(ctx context.Context) {
	attempt, to, told := w.job.Attempt, w.model.messages, w.briefed
	for {
		select {
		case <-time.After(relayEvery):
		case <-ctx.Done():
			return
		}
		changed := w.Store.Next(attempt.RunID)
		thread, _ := store.List[domain.Message](ctx, w.Store, attempt.RunID) // at worst they wait for the next change
		// The last place is kept for the warning about the budget.
		for ; told < len(thread) && len(to) < cap(to)-1; told++ {
			if m := thread[told]; m.AttemptID == "" {
				to <- strings.ToUpper(m.From[:1]) + m.From[1:] + " writes: " + m.Text
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
