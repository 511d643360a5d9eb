package engine

import (
	"context"
	"time"

	"agentos/internal/route"
	"agentos/internal/store"
)

// parked is what the loop remembers of a queued attempt. With it the loop can tell, without a
// transaction, whether a turn would change anything. One that it has forgotten just gets a turn.
type parked struct {
	request route.Request
	cause   string    // of its wait, as stored
	until   time.Time // if set, it gets no turn before, and any after
}

func (e *Engine) park(attemptID string, p parked) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.parked[attemptID] = p
}

func (e *Engine) unpark(attemptID string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.parked, attemptID)
}

// queue is the loop's view of the queued attempts in one pass.
type queue struct {
	*Engine
	world route.World
}

// newQueue forgets the attempts that are queued no more. It returns nil if none is.
func (e *Engine) newQueue(ctx context.Context, leases []store.Lease) (q *queue, err error) {
	queued := map[string]bool{}
	for _, l := range leases {
		if l.Queued {
			queued[l.AttemptID] = true
		}
	}
	e.mu.Lock()
	for id := range e.parked {
		if !queued[id] {
			delete(e.parked, id)
		}
	}
	e.mu.Unlock()
	if len(queued) == 0 {
		return nil, nil
	}
	q = &queue{Engine: e, world: e.world(e.Now())}
	if count(&q.world, leases); !jammed(q.world) {
		q.world.Troubles, err = e.Store.Troubles(ctx)
	}
	return q, err
}

// offer gives a queued attempt's run a turn, if the attempt could start or has something else to wait for.
func (q *queue) offer(ctx context.Context, l store.Lease) error {
	if jammed(q.world) {
		return nil
	}
	q.mu.Lock()
	p, known := q.parked[l.AttemptID]
	q.mu.Unlock()
	if q.Now().Before(p.until) {
		return nil
	}
	if known && p.until.IsZero() {
		switch chosen := route.Choose(p.request, q.world); {
		case chosen.Verdict == route.Start:
			seat(&q.world, chosen.Account, chosen.Target.Name)
		case chosen.Verdict != route.Forbidden && chosen.Wait.Cause == p.cause:
			return nil
		}
	}
	_, err := q.turn(ctx, l.RunID, func(*turn) error { return nil })
	q.world.NodeFull = q.freeSlots() <= 0
	return err
}
