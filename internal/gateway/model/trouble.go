package model

import (
	"sync"
	"time"

	"agentos/internal/domain"
)

// Troubles holds the accounts that must not be called before a stated reset. All doors share one.
// Its zero value is ready to use.
type Troubles struct {
	mu        sync.Mutex
	byAccount map[string]domain.Trouble
}

// Record closes t's account until t.Until, unless it is closed for longer already.
func (ts *Troubles) Record(t domain.Trouble) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byAccount == nil {
		ts.byAccount = map[string]domain.Trouble{}
	}
	if t.Until.After(ts.byAccount[t.Account].Until) {
		ts.byAccount[t.Account] = t
	}
}

// Lift opens an account before its reset, as when the operator has raised its limit.
func (ts *Troubles) Lift(account string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.byAccount, account)
}

// Of returns the trouble for which an account is closed at that time, if it is.
func (ts *Troubles) Of(account string, now time.Time) (domain.Trouble, bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byAccount[account]
	return t, now.Before(t.Until)
}
