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
	"agentos/internal/gateway/model"
	"agentos/internal/redact"
	"agentos/internal/route"
	"agentos/internal/store"
)

// Config wires an engine.
type Config struct {
	Store     *store.Store
	Redactor  *redact.Redactor
	Executors map[domain.AttemptKind]attempt.Executor
	Offer     Offer
	Doors     *model.Troubles // this node's
	// Node names this server in leases. It must stay the same across restarts, and
	// no two live processes may share it: the node's own leases are recovered at once.
	Node string
	// Slots is how many attempts may have a sandbox at a time.
	Slots func() int
	// LeaseTime is how long another node may be silent before its attempts are taken over.
	LeaseTime time.Duration
	Now       func() time.Time
	// Uptime never jumps, and stands still while the machine sleeps. Default: the system's monotonic clock.
	Uptime func() time.Duration
	Disk   *attempt.Disk
}

// Engine is one node's scheduler.
type Engine struct {
	Config
	idle    bool // it starts no attempt
	journal *store.Journal
	silent  silences      // the loop's own
	learned chan struct{} // holds a token when there are outcomes that observed lacks
	working sync.WaitGroup

	mu       sync.Mutex // guards the fields below
	held     map[string]*lease
	parked   map[string]parked           // by attempt
	observed map[route.Kind]route.Record // replaced, and never changed
	stopping bool
}

// New returns an engine. Call Run once.
func New(config Config) *Engine {
	e := &Engine{Config: config, learned: make(chan struct{}, 1), held: map[string]*lease{}, parked: map[string]parked{}}
	e.journal = config.Store.NewJournal(config.Store.GivenUp())
	if began := time.Now(); e.Uptime == nil {
		e.Uptime = func() time.Duration { return time.Since(began) }
	}
	return e
}

// Idle returns an engine for the state of a server that is not running. It gives turns, and leaves what they queue to that server.
func Idle(db *store.Store, now func() time.Time) *Engine {
	e := New(Config{Store: db, Now: now})
	e.idle = true
	e.journal.Close() // only attempts write to it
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
	uptime   time.Duration // at Now
	also     Also
	taken    []*lease
	entries  []store.Entry // booked, and to be stored after the run
	learned  bool          // it has decided the fate of an attempt on a model
	unloaded string        // the project that must be loaded before its attempts can be routed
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
		t.State, t.Now, t.uptime = run.State, e.Now(), e.Uptime()
		e.noteJumps(t)
		if err := command(t); err != nil {
			return err
		}
		t.Advance()
		if err := e.startQueued(ctx, tx, t); err != nil {
			return err
		}
		if err := e.reckon(ctx, tx, t); err != nil {
			return err
		}
		run.State = t.State
		if err := save(ctx, tx, run, t); err != nil || t.also == nil {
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
	if t.learned {
		select {
		case e.learned <- struct{}{}:
		default:
		}
	}
	if t.unloaded != "" {
		// The command is stored. If this fails, the loop comes back to the run.
		_ = e.Offer.Load(ctx, t.unloaded)
	}
	return t.State, nil
}

func save(ctx context.Context, tx *store.Tx, run *store.Locked, t *turn) error {
	runID := t.State.Run.ID
	if err := tx.Once(ctx, runID, t.Now); err != nil {
		return err
	}
	if err := tx.Save(ctx, run, t.Now, decide.Wake(t.State, t.Now)); err != nil {
		return err
	}
	if err := tx.AddEntries(ctx, t.entries...); err != nil {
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
