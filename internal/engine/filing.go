package engine

import (
	"context"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// Also writes more in a turn's transaction, once the run is saved. If it fails, nothing is stored.
type Also func(context.Context, *store.Tx, *domain.RunState) error

// DoWith is Do with more to write. An empty runID makes it Create.
func (e *Engine) DoWith(ctx context.Context, runID string, command Command, also Also) (*domain.RunState, error) {
	return e.turn(ctx, runID, func(t *turn) error {
		t.also = also
		return command(&t.Turn)
	})
}

// File stores a new run. also may be nil.
func (e *Engine) File(ctx context.Context, filing domain.Filing, by string, also Also) (*domain.RunState, error) {
	// Its first attempt starts from memory, and must see no more than later ones do.
	filing, err := store.Redacted(e.Store, filing)
	if err != nil {
		return nil, err
	}
	return e.DoWith(ctx, "", func(t *decide.Turn) error { return t.File(filing, by) }, also)
}
