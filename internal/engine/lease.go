package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/timeline"
)

// lease is an attempt that this node performs.
type lease struct {
	attempt    domain.Attempt
	recovering bool
	began      time.Duration // the uptime at its start
	followed   time.Duration // the jump of the clock that the loop has last acted on
	hasSlot    bool          // guarded by Engine.mu
	committed  bool          // guarded by Engine.mu
	ctx        context.Context
	end        context.CancelCauseFunc
}

// claim takes a lease for a queued attempt, which must then be started or unclaimed. It returns nil if the node has no room.
func (e *Engine) claim(t *turn, a *domain.Attempt, needsSlot bool) *lease {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopping || needsSlot && e.freeSlotsLocked() <= 0 {
		return nil
	}
	l := &lease{attempt: *a, hasSlot: needsSlot, began: t.uptime}
	e.takeLocked(t, l)
	return l
}

func (e *Engine) start(t *turn, a *domain.Attempt, l *lease) {
	t.Start(a, e.Node)
	e.mu.Lock()
	defer e.mu.Unlock()
	l.attempt = *a
}

func (e *Engine) unclaim(t *turn, l *lease) {
	t.taken = slices.DeleteFunc(t.taken, func(taken *lease) bool { return taken == l })
	e.release(l)
}

// takeLocked registers a lease before it is committed, so that the loop never sees
// a running attempt of this node's that it would take for a dead one's.
func (e *Engine) takeLocked(t *turn, l *lease) {
	l.ctx, l.end = context.WithCancelCause(context.Background())
	e.held[l.attempt.ID] = l
	e.working.Add(1)
	t.taken = append(t.taken, l)
}

func (e *Engine) freeSlots() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.freeSlotsLocked()
}

func (e *Engine) freeSlotsLocked() int {
	free := e.Slots()
	for _, l := range e.held {
		if l.hasSlot {
			free--
		}
	}
	return free
}

func (e *Engine) release(l *lease) {
	e.mu.Lock()
	defer e.mu.Unlock()
	l.end(nil)
	if e.held[l.attempt.ID] == l {
		delete(e.held, l.attempt.ID)
	}
	e.working.Done()
}

// end ends an attempt, if this node performs it.
func (e *Engine) end(attemptID string, cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.held[attemptID]; l != nil {
		l.end(cause)
	}
}

// execute performs an attempt and stores its outcome.
func (e *Engine) execute(l *lease, state *domain.RunState) {
	var err error
	defer func() {
		if e.release(l); err != nil {
			e.Store.Wake(store.TopicWork) // the attempt may be this node's to recover
		}
	}()
	e.mu.Lock()
	l.committed = true
	e.mu.Unlock()
	a := l.attempt
	outcome := e.perform(l, attempt.Job{
		Attempt: a, State: state.As(a),
		Log:  &timeline.Log{AttemptID: a.ID, Redactor: e.Redactor, Now: e.Now, Add: func(note domain.Note) { e.journal.Add(a.RunID, note) }},
		Turn: func(command func(*decide.Turn) error) error { return e.persist(a, command) },
	})
	e.journal.Flush()
	// The run's next step may take the slot in the same turn: work in hand is finished first.
	e.mu.Lock()
	l.hasSlot = false
	e.mu.Unlock()
	if err = e.persist(a, func(t *decide.Turn) error { return t.End(a.ID, a.Fence, outcome) }); err != nil && !errors.Is(err, decide.ErrFenced) {
		slog.Warn("an attempt's outcome was not stored", "attempt", a.ID, "error", err)
	}
}

// perform keeps a fault in one attempt from ending all the others.
func (e *Engine) perform(l *lease, job attempt.Job) (outcome domain.Outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			outcome = domain.Outcome{End: attempt.EndOf(context.Background(), job, fmt.Errorf("%v\n%s", fault, debug.Stack()))}
		}
	}()
	executor := e.Executors[l.attempt.Kind]
	if l.recovering {
		return executor.Recover(l.ctx, job)
	}
	return executor.Run(l.ctx, job)
}

// persist repeats a command of an attempt's own until it is stored, refused or fenced off.
// Once the store has given up it tries nothing, as a step that was stored without the one before could lose work.
func (e *Engine) persist(a domain.Attempt, command Command) (err error) {
	select {
	case <-e.Store.GivenUp():
		return attempt.ErrInterrupted
	default:
	}
	store.Persist(e.Store.GivenUp(), "store an attempt's outcome", func() error {
		if _, err = e.Do(context.Background(), a.RunID, command); errors.Is(err, decide.ErrFenced) || errors.As(err, new(*domain.Problem)) {
			return nil
		}
		return err
	})
	return err
}
