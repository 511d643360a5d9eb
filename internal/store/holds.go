package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// PlaceHold stores a new hold.
func (s *Store) PlaceHold(ctx context.Context, hold domain.Hold) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		// A change to the project's files comes wholly before the hold, or sees it.
		if err := tx.q.LockFileTree(ctx, hold.Project); err != nil {
			return err
		}
		return tx.putHold(ctx, hold, hold.CreatedAt, hold.By+" placed a legal hold: "+hold.Reason)
	})
}

// ReleaseHold ends a hold. It is safe to repeat.
func (s *Store) ReleaseHold(ctx context.Context, id, by string, now time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.lock(ctx, "holds"); err != nil {
			return err
		}
		hold, err := holdIn(ctx, tx.q, id)
		if err != nil || hold.Released() {
			return err
		}
		hold.ReleasedBy, hold.ReleasedAt = by, now
		return tx.putHold(ctx, hold, now, by+" released a legal hold: "+hold.Reason)
	})
}

func (tx *Tx) putHold(ctx context.Context, hold domain.Hold, now time.Time, said string) error {
	doc, err := tx.store.encode(hold)
	if err != nil {
		return err
	}
	if err := tx.Once(ctx, hold.ID, now); err != nil {
		return err
	}
	tx.topics = append(tx.topics, TopicSettings)
	err = tx.q.PutHold(ctx, sqlgen.PutHoldParams{ID: hold.ID, Project: hold.Project, RunID: hold.RunID, Released: hold.Released(), CreatedAt: micros(hold.CreatedAt), Doc: doc})
	if err != nil || hold.RunID == "" {
		return err
	}
	return tx.Append(ctx, hold.RunID, domain.Note{Type: domain.EventOperator, At: now, Text: said, Data: hold})
}

// Hold returns one hold.
func (s *Store) Hold(ctx context.Context, id string) (domain.Hold, error) {
	return holdIn(ctx, s.reads, id)
}

func holdIn(ctx context.Context, q *sqlgen.Queries, id string) (domain.Hold, error) {
	hold, err := decode[domain.Hold](q.GetHold(ctx, id))
	return hold, missing(err, "hold", id, "hold list")
}

// Holds lists the holds in f.Project. With a run, it leaves out those on other runs.
func (s *Store) Holds(ctx context.Context, f Filter, runID string, withReleased bool) (Page[domain.Hold], error) {
	return page[domain.Hold](f, func(at int64, id string, most int32) ([]sqlgen.ListHoldsRow, error) {
		return s.reads.ListHolds(ctx, sqlgen.ListHoldsParams{BeforeAt: at, BeforeID: id, Project: f.Project, RunID: runID, WithReleased: withReleased, Most: most})
	})
}

// Held reports whether the tree's project is under a legal hold.
func (t FileTree) Held(ctx context.Context) (bool, error) {
	holds, err := t.q.CountProjectHolds(ctx, t.project)
	return holds > 0, err
}
