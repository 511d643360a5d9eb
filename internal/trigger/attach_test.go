package trigger

import (
	"cmp"
	"context"
	"encoding/json"
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

const untilOneWaitsForALock = `DO $$ BEGIN
WHILE NOT EXISTS (SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock') LOOP
  PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
END LOOP; END $$`

func TestADeliveryDoesNotDeadlockWithARunThatCompletes(t *testing.T) {
	t.Parallel()
	config := storetest.SQLite(t)
	config.URL = storetest.Postgres(t)
	ctx, db := t.Context(), storetest.Open(t, config)
	s, j := &Service{Store: db, Now: time.Now}, job{id: domain.SourceID{Project: domain.DefaultProject, Kind: domain.FromTrigger, Name: "in"}}
	j.Repeats = "attach"
	turn := decide.Turn{Now: s.Now(), NewID: store.NewID}
	turn.OpenTask(j.id.Project, domain.Mandate{Title: "Mend it"}, "default", "test")
	first := domain.Fire{ID: "first", Source: j.id, Status: domain.FireStarted, Key: "k", RunID: turn.State.Run.ID, CreatedAt: s.Now()}
	err := db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.LockSource(ctx, j.id)
		return cmp.Or(err, tx.Save(ctx, &store.Locked{State: turn.State}, turn.Now, time.Time{}), tx.PutFire(ctx, first, nil))
	})
	if err != nil {
		t.Fatal(err)
	}

	fire, admitted := domain.Fire{ID: "second", Source: j.id, Status: domain.FireQueued, Delivery: "2", Key: "k", CreatedAt: s.Now()}, make(chan error, 1)
	err = db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.Lock(ctx, first.RunID)
		go func() {
			var err error
			fire, _, err = s.admit(ctx, j, fire, json.RawMessage("{}"))
			admitted <- err
		}()
		storetest.Exec(t, config.URL, untilOneWaitsForALock)
		_, sourceErr := tx.LockSource(ctx, j.id)
		return cmp.Or(err, sourceErr)
	})
	if err = cmp.Or(<-admitted, err); err != nil || fire.Status != domain.FireAttached {
		t.Errorf("the delivery is %s: %v", fire.Status, err)
	}
}
