package api

import (
	"cmp"
	"context"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

// slowClient lets something happen while it takes an event.
type slowClient struct {
	*httptest.ResponseRecorder
	meanwhile func()
}

func (c slowClient) Write(p []byte) (int, error) {
	c.meanwhile()
	return c.ResponseRecorder.Write(p)
}

func TestAStreamEndsWhenItsRunIsDeleted(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	turn := decide.Turn{Now: time.Now(), NewID: store.NewID}
	turn.OpenTask(domain.DefaultProject, domain.Mandate{Title: "Mend it"}, "default", "test")
	runID, notes := turn.State.Run.ID, slices.Repeat([]domain.Note{{Type: domain.EventWarning, At: turn.Now, Text: "mind"}}, streamBatch+1)
	err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return cmp.Or(tx.Save(ctx, &store.Locked{State: turn.State}, turn.Now, time.Time{}), tx.Append(ctx, runID, notes...))
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	client := slowClient{httptest.NewRecorder(), sync.OnceFunc(func() { err = db.DeleteRun(ctx, turn.State) })}
	(&Server{Store: db}).stream(ctx, client, store.EventQuery{RunID: runID})
	if err = cmp.Or(err, ctx.Err()); err != nil || client.Body.Len() == 0 {
		t.Errorf("after %d bytes: %v", client.Body.Len(), err)
	}
}
