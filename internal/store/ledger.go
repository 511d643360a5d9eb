package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// The kinds of Entry.
const (
	ModelCall = "model"
	Opening   = "opening" // held for an attempt's first model call, and removed when that is made
	Compute   = "compute" // an ended attempt's sandbox time
	Outside   = "outside" // a call to an outside tool that has a price
)

// Entry is one line of the ledger. Until a model call is settled, its Charge is the
// most that it could cost.
type Entry struct {
	ID        string `json:"id"`
	RunID     string `json:"runId"`
	AttemptID string `json:"attemptId"`
	Kind      string `json:"kind" enum:"model,opening,compute,outside"`
	// Item is the target or the tool that is paid for, and Time how long a sandbox ran.
	Item string          `json:"item,omitempty"`
	Time domain.Duration `json:"time,omitempty"`
	domain.Charge
	HeldCost   domain.Money `json:"heldUsd"`
	HeldTokens int64        `json:"heldTokens"`
	Scopes     []string     `json:"scopes"` // the budgets that enclose it, innermost first
	Settled    bool         `json:"settled"`
	CreatedAt  time.Time    `json:"createdAt"`
}

// charged is zero while Cost is only the worst case.
func (e Entry) charged() int64 {
	if !e.Settled {
		return 0
	}
	return int64(e.Cost)
}

// Balance is the running total of one budget.
type Balance struct {
	Spent, Held budget.Amount
}

// TaskScope names a task's balance.
func TaskScope(taskID string) string { return "task:" + taskID }

// RunScope names a run's budget.
func RunScope(runID string) string { return "run:" + runID }

// DayScope names the budget of the UTC day that holds t.
func DayScope(t time.Time) string { return "day:" + t.UTC().Format(time.DateOnly) }

// ProjectScope names a project's budget for the UTC day that holds t.
func ProjectScope(project string, t time.Time) string {
	return "project:" + project + ":" + DayScope(t)
}

// SourceScope names a trigger's or a schedule's budget for the UTC day that holds t.
func SourceScope(id domain.SourceID, t time.Time) string { return sourceScope(sourceKey(id), t) }

func sourceScope(key string, t time.Time) string { return "source:" + key + ":" + DayScope(t) }

// Account lets one attempt spend within every budget that encloses it. It is the model door's ledger.
// Reserve and Settle wait for a database that is Unavailable.
type Account struct {
	Store        *Store
	Project      string
	Attempt      domain.Attempt
	Slice        func() domain.Money // the task's cap, which shrinks as it delegates; zero if it has none
	ProjectDaily domain.Money        // the project's cap for a day; zero if it has none
	Daily        func() domain.Money // the organization's
	Source       *domain.Source      // that started the run, if any
	SourceDaily  domain.Money        // its cap for a day; zero if it has none
	Now          func() time.Time
}

var errNoRoom = errors.New("the reservation does not fit")

func (a Account) entry(id, kind string, at time.Time) Entry {
	e := Entry{
		ID: id, Kind: kind, RunID: a.Attempt.RunID, AttemptID: a.Attempt.ID, CreatedAt: at,
		Scopes: []string{TaskScope(a.Attempt.TaskID), RunScope(a.Attempt.RunID), ProjectScope(a.Project, at), DayScope(at)},
	}
	if a.Source != nil {
		e.Scopes = append(e.Scopes, SourceScope(a.Source.SourceID, at))
	}
	return e
}

// AddEntries stores entries that are booked already. Their run must be stored first.
func (tx *Tx) AddEntries(ctx context.Context, entries ...Entry) error {
	for _, e := range entries {
		doc, err := tx.store.encode(e)
		if err == nil {
			err = tx.q.AddEntry(ctx, sqlgen.AddEntryParams{ID: e.ID, RunID: e.RunID, AttemptID: e.AttemptID, CreatedAt: micros(e.CreatedAt), Settled: e.Settled, Doc: doc, Cost: e.charged()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Reserve holds worst in all enclosing budgets at once. If it does not fit, the
// id is empty and nothing is held. An attempt that was halted, has ended or has
// lost its lease gets budget.ErrRevoked.
func (a Account) Reserve(ctx context.Context, model string, worst budget.Amount) (id string, room budget.Room, err error) {
	now := a.Now()
	e := a.entry(NewID("l"), ModelCall, now)
	e.HeldCost, e.HeldTokens = worst.Cost, worst.Tokens
	e.Charge = domain.Charge{Model: model, Cost: worst.Cost, Usage: domain.Usage{InputTokens: worst.Tokens}, Estimated: true}
	opened := false
	err = a.Store.insist(ctx, "reserve a call", func(ctx context.Context, tx *Tx) error {
		run, err := tx.q.LockRun(ctx, e.RunID)
		if err != nil {
			return err
		}
		if err := authorized(ctx, tx.q, a.Attempt); err != nil {
			return err
		}
		if a.Attempt.Route.Model != "" {
			if opened, err = tx.releaseOpening(ctx, a.Attempt.ID); err != nil {
				return err
			}
		}
		balances, err := tx.book(ctx, e.Scopes, Balance{Held: worst})
		if err != nil {
			return err
		}
		if room = a.room(run, balances); !(budget.Amount{}).Within(room.Free) {
			room.Free = room.Free.Add(worst)
			return errNoRoom
		}
		return tx.AddEntries(ctx, e)
	})
	switch {
	case errors.Is(err, errNoRoom) && opened:
		// Two attempts that each waited with their opening in hand would wait for each other.
		return "", room, a.Store.insist(ctx, "free a reservation", func(ctx context.Context, tx *Tx) error {
			_, err := tx.q.LockRun(ctx, e.RunID)
			if err == nil {
				_, err = tx.releaseOpening(ctx, a.Attempt.ID)
			}
			return err
		})
	case errors.Is(err, errNoRoom):
		return "", room, nil
	case err != nil:
		return "", room, err
	}
	return e.ID, room, nil
}

// Settle books what a call cost and frees its hold. Only the first settlement of an id counts.
func (a Account) Settle(ctx context.Context, id string, charge domain.Charge) (room budget.Room, err error) {
	err = a.Store.insist(ctx, "book a call", func(ctx context.Context, tx *Tx) error {
		run, err := tx.q.LockRun(ctx, a.Attempt.RunID)
		if err != nil {
			return err
		}
		e, err := decode[Entry](tx.q.GetEntry(ctx, id))
		if err != nil {
			return err
		}
		var balances []Balance
		if e.Settled {
			balances, err = tx.book(ctx, e.Scopes, Balance{})
		} else {
			balances, err = tx.settle(ctx, e, charge, a.Now())
		}
		room = a.room(run, balances)
		return err
	})
	return room, err
}

// Settled returns a channel that is closed at the next settlement in any budget.
func (a Account) Settled() <-chan struct{} { return a.Store.Next(TopicLedger) }

// room takes the balances in the order of Entry.Scopes.
func (a Account) room(run sqlgen.LockRunRow, balances []Balance) budget.Room {
	capOf := func(cost domain.Money, tokens int64) budget.Amount {
		return budget.Amount{Cost: cmp.Or(cost, budget.Unlimited), Tokens: cmp.Or(tokens, budget.Unlimited)}
	}
	none, runCap := capOf(0, 0), capOf(domain.Money(run.CapCost), run.CapTokens)
	caps := []budget.Amount{capOf(a.Slice(), 0), runCap, capOf(a.ProjectDaily, 0), capOf(a.Daily(), 0), capOf(a.SourceDaily, 0)}
	room := budget.Room{Free: none, Left: none, Cap: runCap.Min(caps[0])}
	for i, balance := range balances {
		left := caps[i].Sub(balance.Spent)
		room.Left, room.Free = room.Left.Min(left), room.Free.Min(left.Sub(balance.Held))
	}
	return room
}

// settle needs the entry's run to be locked.
func (tx *Tx) settle(ctx context.Context, e Entry, charge domain.Charge, now time.Time) ([]Balance, error) {
	e.Charge, e.Settled = charge, true
	doc, err := tx.store.encode(e)
	if err != nil {
		return nil, err
	}
	if err := tx.q.SettleEntry(ctx, sqlgen.SettleEntryParams{ID: e.ID, Doc: doc, Cost: e.charged()}); err != nil {
		return nil, err
	}
	balances, err := tx.book(ctx, e.Scopes, Balance{
		Spent: budget.Amount{Cost: charge.Cost, Tokens: charge.Usage.Tokens()},
		Held:  budget.Amount{Cost: -e.HeldCost, Tokens: -e.HeldTokens},
	})
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s: %s for %d tokens", charge.Model, charge.Cost, charge.Usage.Tokens())
	if charge.Estimated {
		text += " (an estimate: the call's outcome is unknown)"
	}
	tx.topics = append(tx.topics, TopicLedger)
	return balances, tx.Append(ctx, e.RunID, domain.Note{
		Type: domain.EventCharge, AttemptID: e.AttemptID, At: now, Text: text,
		Data: domain.Charged{Charge: charge, RunSpend: balances[1].Spent.Cost},
	})
}

// settleAbandoned charges an ended attempt's open calls what they could have cost.
func (tx *Tx) settleAbandoned(ctx context.Context, attemptID string, now time.Time) error {
	open, err := decodeAll[Entry](tx.q.OpenEntries(ctx, attemptID))
	for i := 0; err == nil && i < len(open); i++ {
		if open[i].Kind == Opening {
			_, err = tx.releaseOpening(ctx, attemptID)
		} else {
			_, err = tx.settle(ctx, open[i], open[i].Charge, now)
		}
	}
	return err
}

// book adds to balances, and so locks them, always innermost first. Two transactions that each book on both
// sides of a midnight can still deadlock. PostgreSQL then ends one, whose error is Unavailable.
func (tx *Tx) book(ctx context.Context, scopes []string, change Balance) ([]Balance, error) {
	balances := make([]Balance, len(scopes))
	for i, scope := range scopes {
		row, err := tx.q.AddToBalance(ctx, sqlgen.AddToBalanceParams{
			Scope: scope, SpentCost: int64(change.Spent.Cost), SpentTokens: change.Spent.Tokens,
			HeldCost: int64(change.Held.Cost), HeldTokens: change.Held.Tokens,
		})
		if err != nil {
			return nil, err
		}
		balances[i] = balanceOf(row)
	}
	return balances, nil
}

// Balance returns a budget's totals.
func (s *Store) Balance(ctx context.Context, scope string) (Balance, error) {
	row, err := s.reads.GetBalance(ctx, scope)
	if errors.Is(err, sql.ErrNoRows) {
		return Balance{}, nil
	}
	return balanceOf(row), err
}

// Ledger lists a run's entries.
func (s *Store) Ledger(ctx context.Context, runID string, f Filter) (Page[Entry], error) {
	return page[Entry](f, func(at int64, id string, most int32) ([]sqlgen.ListEntriesRow, error) {
		return s.reads.ListEntries(ctx, sqlgen.ListEntriesParams{RunID: runID, BeforeAt: at, BeforeID: id, Most: most})
	})
}

func balanceOf(row sqlgen.Balance) Balance {
	return Balance{
		Spent: budget.Amount{Cost: domain.Money(row.SpentCost), Tokens: row.SpentTokens},
		Held:  budget.Amount{Cost: domain.Money(row.HeldCost), Tokens: row.HeldTokens},
	}
}
