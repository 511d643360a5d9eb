package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// The methods here book in the transaction of a turn, whose run is locked or new. So they take
// the run's limits from the turn, and not from its row.

func capsOf(limits domain.Budget) sqlgen.LockRunRow {
	return sqlgen.LockRunRow{CapCost: int64(limits.Cost), CapTokens: limits.Tokens}
}

// Room returns what the budgets around an attempt leave it.
func (tx *Tx) Room(ctx context.Context, a Account, limits domain.Budget) (budget.Room, error) {
	balances, err := tx.book(ctx, a.entry("", "", a.Now()).Scopes, Balance{})
	return a.room(capsOf(limits), balances), err
}

// Admit holds an attempt's opening and pays for sandbox time ahead, if both fit, and otherwise books nothing. room is
// as before the call. The caller must add the entries that it returns.
func (tx *Tx) Admit(ctx context.Context, a Account, limits domain.Budget, opening budget.Amount, compute domain.Money) (entries []Entry, fits bool, room budget.Room, err error) {
	e, paid := a.entry(openingID(a.Attempt.ID), Opening, a.Now()), budget.Amount{Cost: compute}
	if room, err = tx.Room(ctx, a, limits); err != nil || !opening.Add(paid).Within(room.Free) {
		return nil, false, room, err
	}
	if opening != (budget.Amount{}) {
		e.Model, e.HeldCost, e.HeldTokens = a.Attempt.Route.Model, opening.Cost, opening.Tokens
		entries = append(entries, e)
	}
	_, err = tx.book(ctx, e.Scopes, Balance{Held: opening, Spent: paid})
	return entries, true, room, err
}

func openingID(attemptID string) string { return "l-opening-" + attemptID }

// releaseOpening frees what was held for an attempt's first call. It reports false if that is done already.
func (tx *Tx) releaseOpening(ctx context.Context, attemptID string) (bool, error) {
	e, err := decode[Entry](tx.q.TakeEntry(ctx, openingID(attemptID)))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		_, err = tx.book(ctx, e.Scopes, Balance{Held: budget.Amount{Cost: -e.HeldCost, Tokens: -e.HeldTokens}})
	}
	tx.topics = append(tx.topics, TopicLedger)
	return true, err
}

// OutsideScope names the balance of a run's outside spend.
func OutsideScope(runID string) string { return "outside:" + runID }

// payForCall books a call's price in all enclosing budgets, and in the run's cap on outside spend. If
// it does not fit, the error is a *domain.Problem and the transaction must be given up.
func (tx *Tx) payForCall(ctx context.Context, a Account, run sqlgen.LockRunRow, call domain.SentCall, most domain.Money) error {
	e := a.entry("l-"+call.ID, Outside, call.SentAt)
	e.Item, e.Cost, e.Settled, e.Scopes = call.Name(), call.Cost, true, append(e.Scopes, OutsideScope(call.RunID))
	balances, err := tx.book(ctx, e.Scopes, Balance{Spent: budget.Amount{Cost: call.Cost}})
	if err != nil {
		return err
	}
	enclosing, outside := balances[:len(balances)-1], balances[len(balances)-1].Spent.Cost
	refuse := func(left domain.Money, of string) error {
		return domain.Problemf(domain.CodeConflict, "a call to %s costs %s, and %s is left of %s", call.Name(), call.Cost, max(0, left+call.Cost), of).Then("Go on without it.")
	}
	if most > 0 && outside > most {
		return refuse(most-outside, "the cap on outside spend")
	}
	if free := a.room(run, enclosing).Free.Cost; free < 0 {
		return refuse(free, "the budget")
	}
	if err := tx.AddEntries(ctx, e); err != nil {
		return err
	}
	return tx.Append(ctx, e.RunID, domain.Note{
		Type: domain.EventCharge, AttemptID: e.AttemptID, At: call.SentAt, Text: fmt.Sprintf("%s: %s", call.Name(), call.Cost),
		Data: domain.Charged{Charge: e.Charge, RunSpend: balances[1].Spent.Cost},
	})
}

// refundCall gives back the price of a call that certainly did not run. Only the first refund counts.
func (tx *Tx) refundCall(ctx context.Context, call domain.SentCall) error {
	if _, err := tx.q.LockRun(ctx, call.RunID); err != nil {
		return err
	}
	e, err := decode[Entry](tx.q.TakeEntry(ctx, "l-"+call.ID))
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err == nil {
		_, err = tx.book(ctx, e.Scopes, Balance{Spent: budget.Amount{Cost: -e.Cost}})
	}
	tx.topics = append(tx.topics, TopicLedger)
	return err
}
