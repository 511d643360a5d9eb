package postmortem

import (
	"context"
	"errors"
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestARestThatCannotBeStoredHoldsUpNoOther(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db := storetest.Open(t, storetest.SQLite(t))
	for range 3 {
		turn := &decide.Turn{Now: time.Now(), NewID: store.NewID}
		turn.OpenGoal(domain.DefaultProject, domain.Mandate{Title: "Paint"}, domain.Builder, "op")
		turn.State.Goal.Standing = turn.State.Standing()
		must(db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
			must(tx.Save(ctx, &store.Locked{State: turn.State}, turn.Now, time.Time{}))
			return tx.Append(ctx, turn.State.Run.ID, domain.Note{Type: domain.EventStatus, At: turn.Now, Data: domain.StatusChange{Status: domain.Stopped}})
		}))
	}
	rests, err := db.Learned().Rests(t.Context(), batch)
	must(err)

	refusal := errors.New("it cannot be stored")
	ending := func(err error) write { return func(context.Context, store.Learning) error { return err } }
	s := &Service{Store: db, Now: time.Now}
	if err := s.keep(t.Context(), []takeaway{{rests[0], ending(nil)}, {rests[1], ending(refusal)}, {rests[2], ending(nil)}}); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	left, err := db.Learned().Rests(t.Context(), batch)
	must(err)
	if len(left) != 1 || left[0] != rests[1] {
		t.Errorf("of %v, these are left: %v", rests, left)
	}
}
