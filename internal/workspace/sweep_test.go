package workspace_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"agentos/internal/store"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/workspace"
)

func TestSweepRemovesOnlyWhatNothingWillUseAgain(t *testing.T) {
	sandboxes := bwraptest.New(t)
	m := &workspace.Manager{Targets: target.Single("bubblewrap", sandboxes), Dir: t.TempDir(),
		Spent: func(_ context.Context, volume string) (bool, error) { return volume == "a-saved", nil }}
	all := []string{"a-live", "a-unsaved", "checkout-1", "draft-1", "of-r-gone-setup-1", "of-r-live-setup-1"}
	for _, name := range append(all, "a-saved") {
		box, err := sandboxes.Start(t.Context(), target.Spec{Volume: name})
		if err != nil {
			t.Fatal(err)
		}
		_ = box.Close()
	}
	now, live := time.Now(), []store.Lease{{AttemptID: "a-live", RunID: "r-live"}}
	for _, step := range []struct {
		started, now time.Time
		left         []string
	}{
		{now.Add(-time.Hour), now, all},
		{now.Add(time.Minute), now.Add(2 * time.Hour), []string{"a-live", "a-unsaved", "checkout-1", "of-r-live-setup-1"}},
		{now, now.AddDate(0, 0, 8), []string{"a-live", "of-r-live-setup-1"}},
	} {
		if err := m.Sweep(t.Context(), live, step.started, step.now); err != nil {
			t.Fatal(err)
		}
		volumes, err := sandboxes.List(t.Context())
		var left []string
		for _, volume := range volumes {
			left = append(left, volume.Name)
		}
		if slices.Sort(left); err != nil || !slices.Equal(left, step.left) {
			t.Errorf("after %s: %v are left, want %v (%v)", step.now.Sub(now), left, step.left, err)
		}
	}
}
