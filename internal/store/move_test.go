package store_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestACopyOnPostgreSQLHasTheRunsPayloadsAndSearchableMemory(t *testing.T) {
	t.Parallel()
	ctx, config := t.Context(), storetest.SQLite(t)
	old := storetest.Open(t, config)
	running(t, old, domain.Mandate{})
	remember := func(s *store.Store, id, text string) {
		t.Helper()
		entry := domain.Memory{ID: id, Status: domain.MemoryActive, CreatedAt: epoch}
		entry.Text = text
		must(t, s.Learn(ctx, epoch, func(ctx context.Context, l store.Learning) (string, error) { return id, l.PutMemories(ctx, entry) }))
	}
	remember(old, "m1", "the walrus test is flaky")
	remember(old, "m2", "releases are cut on Mondays")
	payload := json.RawMessage(`{"title":"naïve \u0000"}`)
	must(t, old.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.PutFire(ctx, domain.Fire{ID: "w1", CreatedAt: epoch}, payload)
	}))

	config.URL = storetest.Postgres(t)
	moved, err := store.Open(ctx, config)
	must(t, err)
	defer moved.Close()
	_, err = old.CopyTo(ctx, moved)
	must(t, err)

	remember(moved, "m3", "the walrus needs a database")
	if found, err := moved.SearchMemory(ctx, domain.DefaultProject, nil, "walrus", epoch, 10); err != nil || len(found) != 2 {
		t.Errorf("a search finds %v, %v; want the old entry and the new one", found, err)
	}
	if got, err := moved.Payload(ctx, "w1"); err != nil || string(got) != string(payload) {
		t.Errorf("the payload is %s, %v", got, err)
	}
	if leases, err := moved.Leases(ctx); err != nil || len(leases) == 0 {
		t.Errorf("the live attempts are %v, %v", leases, err)
	}
	if _, err := old.CopyTo(ctx, moved); err == nil || !strings.Contains(err.Error(), "is in use") {
		t.Errorf("a second copy gives %v, and must be refused", err)
	}
}
