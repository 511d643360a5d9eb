package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"agentos/internal/store/sqlgen"
)

// Tx is a write transaction. What it decides on, it must read through itself: on SQLite the
// changes just before it may share its commit, and until then no other reader sees them.
type Tx struct {
	store  *Store
	raw    *sql.Tx
	q      *sqlgen.Queries
	topics []string // signalled after the commit
}

// Write runs change in a transaction, and commits unless it fails. The end of ctx
// does not interrupt it: a commit's outcome is always known to the caller.
func (s *Store) Write(ctx context.Context, change func(context.Context, *Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	if s.peers == nil {
		return s.writeInGroup(ctx, change)
	}
	raw, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	defer raw.Rollback() //nolint:errcheck // after a commit there is nothing to roll back
	tx := &Tx{store: s, raw: raw, q: s.writes.WithTx(raw)}
	if err := change(ctx, tx); err != nil {
		return err
	}
	return s.commit(ctx, raw, tx.topics)
}

func (s *Store) commit(ctx context.Context, raw *sql.Tx, topics []string) (err error) {
	if s.peers == nil {
		err = raw.Commit()
	} else {
		err = s.commitRemotely(ctx, raw, topics)
	}
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	s.signals.fire(topics...)
	return nil
}

// groupFor bounds how long a change waits for others to join its commit.
const groupFor = 5 * time.Millisecond

// writers lets the changes that queue for SQLite's one writer share a flush to the disk, as PostgreSQL does by itself.
type writers struct {
	waiting atomic.Int64
	mu      sync.Mutex // held by the change that is running
	open    *group
}

// group is one transaction of SQLite's, in which each change stands or falls by itself.
type group struct {
	raw     *sql.Tx
	began   time.Time
	changes int // that have succeeded
	topics  []string
	ended   chan struct{}
	err     error // loses them all; final once ended is closed
}

func (s *Store) writeInGroup(ctx context.Context, change func(context.Context, *Tx) error) error {
	g, err := s.join(ctx, change)
	if g == nil {
		return err
	}
	// A refusal waits too, as it may rest on a change that is then lost.
	<-g.ended
	return cmp.Or(g.err, err)
}

// join runs a change in the open group or a new one, and ends the group unless another change is about to join.
func (s *Store) join(ctx context.Context, change func(context.Context, *Tx) error) (*group, error) {
	w := &s.writers
	w.waiting.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting.Add(-1)
	if w.open == nil {
		raw, err := s.writer.BeginTx(ctx, nil)
		if err != nil {
			return nil, fmt.Errorf("begin: %w", err)
		}
		w.open = &group{raw: raw, began: time.Now(), ended: make(chan struct{})}
	}
	g := w.open
	defer func() {
		switch {
		case g.err != nil || g.changes == 0:
			_ = g.raw.Rollback() // SQLite may have done so already
		case w.waiting.Load() > 0 && time.Since(g.began) < groupFor:
			return
		default:
			g.err = s.commit(ctx, g.raw, g.topics)
		}
		w.open = nil
		close(g.ended)
	}()
	return g, g.apply(ctx, &Tx{store: s, raw: g.raw, q: s.writes.WithTx(g.raw)}, change)
}

var errGroupLost = errors.New("the transaction was lost")

// apply undoes a change that fails or panics. The first needs no savepoint, as its failure ends the group.
func (g *group) apply(ctx context.Context, tx *Tx, change func(context.Context, *Tx) error) (err error) {
	ending := "ROLLBACK TO change; RELEASE change"
	if g.changes > 0 {
		if _, g.err = g.raw.ExecContext(ctx, "SAVEPOINT change"); g.err != nil {
			return g.err
		}
		defer func() {
			// A full disk can end the whole transaction, and the savepoint with it.
			if _, lost := g.raw.ExecContext(ctx, ending); lost != nil {
				g.err = fmt.Errorf("%w: %s", errGroupLost, errors.Join(err, lost).Error())
			}
		}()
	}
	if err = change(ctx, tx); err == nil {
		ending, g.topics = "RELEASE change", append(g.topics, tx.topics...)
		g.changes++
	}
	return err
}
