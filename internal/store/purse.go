package store

import (
	"context"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// Hold is Reserve for a service that reports its spend as a running total. It has one hold at a time.
func (a Account) Hold(ctx context.Context, worst budget.Amount) (bool, budget.Room, error) {
	id, room, err := a.Reserve(ctx, a.Attempt.Route.Model, worst)
	return id != "", room, err
}

// Book settles the attempt's hold, if it has one, at the part of total that is not booked yet. All that it
// needs is in the ledger, so it can follow a crash.
func (a Account) Book(ctx context.Context, total domain.Charge) error {
	entries, err := decodeAll[Entry](a.Store.reads.AttemptEntries(ctx, a.Attempt.RunID, a.Attempt.ID))
	held, rest := "", &total.Usage
	for _, e := range entries {
		switch {
		case e.Kind != ModelCall:
		case !e.Settled:
			held = e.ID
		default:
			total.Cost = max(0, total.Cost-e.Cost)
			*rest = domain.Usage{
				InputTokens: max(0, rest.InputTokens-e.Usage.InputTokens), OutputTokens: max(0, rest.OutputTokens-e.Usage.OutputTokens),
				CacheWriteTokens: max(0, rest.CacheWriteTokens-e.Usage.CacheWriteTokens), CacheReadTokens: max(0, rest.CacheReadTokens-e.Usage.CacheReadTokens),
			}
		}
	}
	if total.Model = a.Attempt.Route.Model; err == nil && held != "" {
		_, err = a.Settle(ctx, held, total)
	}
	return err
}
