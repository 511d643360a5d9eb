// Package engine runs the loop. It gives a run a turn, stores all that the turn
// decided in one transaction, and acts after the commit. It keeps nothing that
// the tables do not have, so after a crash it carries on from them alone.
package engine

import (
	"context"
	"sync"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/store"
)

// Config wires an engine.
type Config struct {
	Store     *store.Store
	Redactor  *redact.Redactor
	Executors map[domain.AttemptKind]attempt.Executor
	// Node names this server in leases. It must stay the same across restarts, and
	// no two live processes may share it: the node's own leases are recovered at once.
	Node string
	// Slots is how many attempts may have a sandbox at a time.
	Slots func() int
	// LeaseTime is how long another node may be silent before its attempts are taken over.
	LeaseTime time.Duration
	Now       func() time.Time
}

// Engine is one node's scheduler.
type Engine struct {
	Config
	journal *store.Journal
	giveUp  chan struct{} // closed when stopping takes too long to keep waiting for the database
	working sync.WaitGroup

	mu       sync.Mutex // guards the fields below
	held     map[string]*lease
	stopping bool
}

// New returns an engine. Call Run once.
func New(config Config) *Engine {
	e := &Engine{Config: config, giveUp: make(chan struct{}), held: map[string]*lease{}}
	e.journal = config.Store.NewJournal(e.giveUp)
	return e
}

// Command changes a run. If it fails, nothing is stored.
type Command func(*decide.Turn) error

// Create stores a new run, which command must Open. The state that it returns, like that of Do, must not be changed.
func (e *Engine) Create(ctx context.Context, command Command) (*domain.RunState, error) {
	return e.Do(ctx, "", command)
}

// Do gives a run a turn: the command, then whatever follows from it.
func (e *Engine) Do(ctx context.Context, runID string, command Command) (*domain.RunState, error) {
	return e.turn(ctx, runID, func(t *turn) error { return command(&t.Turn) })
}

// turn is a decide.Turn with the leases that this node takes in it.
type turn struct {
	decide.Turn
	taken []*lease
	also  Also
}

func (e *Engine) turn(ctx context.Context, runID string, command func(*turn) error) (*domain.RunState, error) {
	t := &turn{Turn: decide.Turn{NewID: store.NewID}}
	err := e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		run := &store.Locked{}
		if runID != "" {
			var err error
			if run, err = tx.Lock(ctx, runID); err != nil {
				return err
			}
		}
		t.State, t.Now = run.State, e.Now()
		if err := command(t); err != nil {
			return err
		}
		t.Advance()
		e.startQueued(t)
		run.State = t.State
		if err := save(ctx, tx, run, &t.Turn); err != nil || t.also == nil {
			return err
		}
		return t.also(ctx, tx, t.State)
	})
	for _, l := range t.taken {
		if err != nil {
			e.release(l)
		} else {
			go e.execute(l, t.State)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, a := range t.State.Live() {
		if a.Halted {
			e.end(a.ID, attempt.ErrHalted)
		}
	}
	return t.State, nil
}

func save(ctx context.Context, tx *store.Tx, run *store.Locked, t *decide.Turn) error {
	runID := t.State.Run.ID
	if err := tx.Once(ctx, runID, t.Now); err != nil {
		return err
	}
	if err := tx.Save(ctx, run, t.Now, decide.Wake(t.State, t.Now)); err != nil {
		return err
	}
	if err := store.Add(ctx, tx, t.Decisions...); err != nil {
		return err
	}
	if err := store.Add(ctx, tx, t.Artifacts...); err != nil {
		return err
	}
	if err := store.Add(ctx, tx, t.Evidence...); err != nil {
		return err
	}
	return tx.Append(ctx, runID, t.Notes...)
}
