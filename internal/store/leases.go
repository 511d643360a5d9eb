package store

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Lease is what a scheduler needs to know of a live attempt.
type Lease struct {
	AttemptID, RunID string
	Queued           bool
	Node             string
	Fence            int64
	Halted           bool
	SeenAt           time.Time
	// Account and Target are where a running attempt takes a place.
	Account, Target string
}

// Leases returns all live attempts, in the order that queued ones should start.
func (s *Store) Leases(ctx context.Context) ([]Lease, error) { return leases(ctx, s.reads) }

// LockLeases is Leases, and keeps others that call it waiting until the transaction ends. Call it before booking anything.
func (tx *Tx) LockLeases(ctx context.Context) ([]Lease, error) {
	if err := tx.lock(ctx, "leases"); err != nil {
		return nil, err
	}
	return leases(ctx, tx.q)
}

// lock takes a named lock until the transaction ends. A balance serves as one.
func (tx *Tx) lock(ctx context.Context, name string) error {
	_, err := tx.book(ctx, []string{name}, Balance{})
	return err
}

func leases(ctx context.Context, q *sqlgen.Queries) ([]Lease, error) {
	rows, err := q.LiveAttempts(ctx)
	leases := make([]Lease, len(rows))
	for i, row := range rows {
		leases[i] = Lease{row.ID, row.RunID, row.Status == string(domain.Queued), row.Node, row.Fence, row.Halted, time.UnixMicro(row.SeenAt).UTC(), row.Account, row.Target}
	}
	return leases, err
}

// Renew extends leases, given as fences by attempt, and returns the attempts whose lease has passed on.
func (s *Store) Renew(ctx context.Context, fences map[string]int64, now time.Time) (lost []string, err error) {
	// A transaction each, as holding several attempts' rows could deadlock with a turn. Side by side, they share commits.
	var renewing errgroup.Group
	renewing.SetLimit(32)
	var mu sync.Mutex // guards lost
	for id, fence := range fences {
		renewing.Go(func() error {
			var renewed int64
			err := s.Write(ctx, func(ctx context.Context, tx *Tx) (err error) {
				renewed, err = tx.q.RenewLease(ctx, sqlgen.RenewLeaseParams{ID: id, Fence: fence, SeenAt: micros(now)})
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			if err == nil && renewed == 0 {
				lost = append(lost, id)
			}
			return err
		})
	}
	err = renewing.Wait()
	return lost, err
}

// Timer is a run that wants a turn at a time.
type Timer struct {
	RunID string
	At    time.Time
}

// Timers returns the few that are due first, in order.
func (s *Store) Timers(ctx context.Context) ([]Timer, error) {
	rows, err := s.reads.NextWakes(ctx)
	timers := make([]Timer, len(rows))
	for i, row := range rows {
		timers[i] = Timer{row.ID, time.UnixMicro(row.WakeAt)}
	}
	return timers, err
}

// Authorized returns budget.ErrRevoked for an attempt that was halted, has ended or has lost its lease.
func (s *Store) Authorized(ctx context.Context, a domain.Attempt) error {
	return authorized(ctx, s.reads, a)
}

func authorized(ctx context.Context, q *sqlgen.Queries, a domain.Attempt) error {
	lease, err := q.GetLease(ctx, a.ID)
	if err == nil && (lease.Status != string(domain.Running) || lease.Halted || lease.Fence != a.Fence) {
		return budget.ErrRevoked
	}
	return err
}
