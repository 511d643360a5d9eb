package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	// memory is how far back outcomes correct the estimates.
	memory = 30 * 24 * time.Hour
	// lookEvery catches the outcomes of other nodes.
	lookEvery = time.Minute
)

// watch keeps what routing has observed up to date, off the path of any dispatch. It also
// tells this node's doors of the troubles that other nodes met, and ends those that are over.
func (e *Engine) watch(ctx context.Context) {
	var known map[string]domain.AccountTrouble
	for ctx.Err() == nil {
		changed := e.Store.Next(store.TopicTroubles)
		troubles, err := e.Store.Troubles(ctx)
		due := lookEvery
		if err == nil {
			due, err = e.tendTroubles(ctx, known, troubles)
			known = troubles
		}
		observed, readErr := e.Store.Observed(ctx, e.Now().Add(-memory))
		if readErr == nil {
			e.mu.Lock()
			e.observed = observed
			e.mu.Unlock()
		}
		if err = errors.Join(err, readErr); err != nil && ctx.Err() == nil {
			slog.Error("cannot read the state of the routes", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-e.learned:
		case <-time.After(due):
		}
	}
}

// tendTroubles returns how long it is until the next one is over.
func (e *Engine) tendTroubles(ctx context.Context, before, troubles map[string]domain.AccountTrouble) (due time.Duration, err error) {
	now, due := e.Now(), lookEvery
	for account, trouble := range before {
		if _, still := troubles[account]; !still && trouble.Until.After(now) {
			e.Doors.Lift(account)
		}
	}
	for account, trouble := range troubles {
		switch {
		case !trouble.Until.After(now):
			err = errors.Join(err, e.Store.OpenAccount(ctx, trouble, &domain.Answer{Option: domain.OptionContinue, TimedOut: true, By: "nobody"}, now))
		case e.Offer.Account(domain.Route{Provider: trouble.URL, KeyID: account}) != account:
			err = errors.Join(err, e.Store.OpenAccount(ctx, trouble, nil, now))
		default:
			if due = min(due, trouble.Until.Sub(now)); !trouble.Guessed && trouble.ItemID == "" {
				e.Doors.Record(trouble.Trouble)
			}
		}
	}
	return due, err
}

// Mend opens an account on the operator's word. With OptionStop the runs that wait for its inbox item stop.
// Otherwise all runs under way move to the account that is given, which may be the same, and try again.
func (e *Engine) Mend(ctx context.Context, trouble domain.AccountTrouble, answer domain.Answer, address, account string) error {
	leases, err := e.Store.Leases(ctx)
	if err != nil {
		return err
	}
	told := map[string]bool{}
	for _, l := range leases {
		stop := answer.Option == domain.OptionStop
		if told[l.RunID] || stop && !l.Queued || !stop && account == trouble.Account {
			continue
		}
		told[l.RunID] = true
		if _, err := e.Do(ctx, l.RunID, func(t *decide.Turn) error {
			if stop {
				t.Abandon(trouble.ItemID, answer.By)
			} else {
				t.Rekey(trouble.Account, address, account)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	e.Doors.Lift(trouble.Account)
	return e.Store.OpenAccount(ctx, trouble, &answer, e.Now())
}
