package retain_test

import (
	"context"
	"os"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/retain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func TestABackupHoldsUpEveryNodesPruningAndNoHold(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, backing := t.Context(), &retain.Pruner{Store: storetest.Open(t, config), Blobs: config.Blobs}
		pruning := backing
		if config.URL != "" {
			pruning = &retain.Pruner{Store: storetest.Open(t, config), Blobs: config.Blobs}
		}
		ref, err := config.Blobs.Put([]byte("deleted since the snapshot"))
		if err == nil {
			err = backing.Store.Loosen(ctx, ref.Hash, ref.Size)
		}
		if err != nil {
			t.Fatal(err)
		}
		resume, err := backing.Suspend(ctx)
		if err != nil {
			t.Fatal(err)
		}
		all := retain.Cutoffs{Unused: time.Now().Add(time.Hour)}
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		if removed, err := pruning.Prune(brief, all, false); err == nil || removed.Blobs != 0 {
			t.Errorf("during a backup, pruning gives %+v, %v", removed, err)
		}
		if err := pruning.Hold(ctx, domain.Hold{ID: "h1", Project: domain.DefaultProject, Reason: "an audit"}); err != nil {
			t.Errorf("during a backup, a hold gives %v", err)
		}
		resume()
		if removed, err := pruning.Prune(ctx, all, false); err != nil || removed.Blobs != 1 {
			t.Errorf("after the backup, pruning gives %+v, %v", removed, err)
		}
	})
}
