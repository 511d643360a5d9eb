// Package modeltest has an in-memory ledger for tests of the model door.
package modeltest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// Ledger is a model.Ledger with one budget. Several doors may share it.
type Ledger struct {
	mu       sync.Mutex // guards all fields
	limit    budget.Amount
	spent    budget.Amount
	reserved budget.Amount
	holds    map[string]budget.Amount
	lastID   int
	charges  []domain.Charge
	revoked  bool
	settled  chan struct{}
}

// NewLedger returns a ledger with a cap. Use budget.Unlimited for a dimension without one.
func NewLedger(limit budget.Amount) *Ledger {
	return &Ledger{limit: limit, holds: map[string]budget.Amount{}, settled: make(chan struct{})}
}

// Reserve holds worst if it fits.
func (l *Ledger) Reserve(_ context.Context, _ string, worst budget.Amount) (string, budget.Room, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.revoked {
		return "", l.roomLocked(), budget.ErrRevoked
	}
	if !worst.Within(l.roomLocked().Free) {
		return "", l.roomLocked(), nil
	}
	l.lastID++
	id := strconv.Itoa(l.lastID)
	l.holds[id], l.reserved = worst, l.reserved.Add(worst)
	return id, l.roomLocked(), nil
}

// Settle books a charge. It fails for a reservation that is not held.
func (l *Ledger) Settle(_ context.Context, id string, charge domain.Charge) (budget.Room, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hold, ok := l.holds[id]
	if !ok {
		return l.roomLocked(), fmt.Errorf("reservation %q is not held", id)
	}
	delete(l.holds, id)
	l.reserved = l.reserved.Sub(hold)
	l.spent = l.spent.Add(budget.Amount{Cost: charge.Cost, Tokens: charge.Usage.Tokens()})
	l.charges = append(l.charges, charge)
	close(l.settled)
	l.settled = make(chan struct{})
	return l.roomLocked(), nil
}

// Settled returns a channel that is closed at the next settlement.
func (l *Ledger) Settled() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.settled
}

// Revoke makes every later Reserve fail, as for a cancelled attempt.
func (l *Ledger) Revoke() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revoked = true
}

// Spent returns the sum of the charges.
func (l *Ledger) Spent() budget.Amount {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}

// Reserved returns the sum of the holds.
func (l *Ledger) Reserved() budget.Amount {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reserved
}

// Charges returns what has been booked, in order.
func (l *Ledger) Charges() []domain.Charge {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.charges)
}

func (l *Ledger) roomLocked() budget.Room {
	left := l.limit.Sub(l.spent)
	return budget.Room{Free: left.Sub(l.reserved), Left: left, Cap: l.limit}
}
