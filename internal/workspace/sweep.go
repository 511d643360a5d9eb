package workspace

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentos/internal/store"
	"agentos/internal/target"
)

// keepUnused is how long a layer stays cached, and how long a volume is kept whose work could not be saved.
const keepUnused = 7 * 24 * time.Hour

// Sweep removes what no attempt will use again. started is when this server did.
func (m *Manager) Sweep(ctx context.Context, live []store.Lease, started, now time.Time) error {
	var volumes []target.Volume
	var failures error
	unseen := false
	for _, place := range m.Targets() {
		listed, err := place.Target.List(ctx)
		if errors.Is(err, target.ErrUnlinked) {
			unseen = true
			continue
		}
		volumes, failures = append(volumes, listed...), errors.Join(failures, err)
		m.sweep(ctx, place.Target, listed, live, started, now)
	}
	if failures == nil && !unseen {
		m.forgetReads(volumes, now)
	}
	return failures
}

func (m *Manager) sweep(ctx context.Context, on target.Target, volumes []target.Volume, live []store.Lease, started, now time.Time) {
	expired := func(v target.Volume) bool {
		ofLiveRun := slices.ContainsFunc(live, func(l store.Lease) bool {
			return v.Name == l.AttemptID || strings.HasPrefix(v.Name, runPrefix+l.RunID)
		})
		switch {
		case ofLiveRun:
			return false
		case strings.HasPrefix(v.Name, target.DraftPrefix):
			return v.LastUsed.Before(started)
		case strings.HasPrefix(v.Name, runPrefix):
			return now.Sub(v.LastUsed) > time.Hour
		case !v.Sealed && now.Sub(v.LastUsed) <= keepUnused:
			spent, _ := m.Spent(ctx, v.Name) // if that is not known, it stays
			return spent
		default:
			return now.Sub(v.LastUsed) > keepUnused
		}
	}
	for _, volume := range volumes {
		if !expired(volume) {
			continue
		}
		// A layer that a volume still rests on is refused, and goes in a later sweep.
		if err := on.Remove(ctx, volume.Name); err != nil {
			slog.Info("a volume stays for now", "volume", volume.Name, "reason", err)
		}
	}
}

func (m *Manager) forgetReads(volumes []target.Volume, now time.Time) {
	lists, _ := os.ReadDir(m.Dir) // there is none before the first setup
	for _, list := range lists {
		hasLayer := slices.ContainsFunc(volumes, func(v target.Volume) bool { return strings.HasPrefix(v.Name, list.Name()) })
		if info, err := list.Info(); err == nil && !hasLayer && now.Sub(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(m.Dir, list.Name())) // tried again next time
		}
	}
}
