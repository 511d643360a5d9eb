// Package retain removes the bulk of runs that ended long ago. It never touches a run that could
// go on, a result, an attachment or a project's files, and every chain of events stays whole.
package retain

import (
	"context"
	"sync"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// Pruner prunes one server's state.
type Pruner struct {
	Store   *store.Store
	Blobs   *blob.Store
	Mirrors *repo.Mirrors

	pruning sync.Mutex
}

// Cutoffs say before when a run must have ended to lose each part. The zero time keeps it all.
type Cutoffs struct{ Logs, Evidence time.Time }

// CutoffsOf applies the settings to a time.
func CutoffsOf(keep settings.Retention, now time.Time) Cutoffs {
	if keep.KeepAll {
		return Cutoffs{}
	}
	return Cutoffs{now.AddDate(0, 0, -keep.LogDays), now.AddDate(0, 0, -keep.EvidenceDays)}
}

// Removed counts what a pruning removed, or would.
type Removed struct {
	Runs   int   `json:"runs"`
	Events int64 `json:"events" doc:"That lost their payload."`
	Blobs  int   `json:"blobs"`
	Bytes  int64 `json:"bytes" doc:"Of those payloads and blobs."`
	Refs   int   `json:"refs" doc:"Commits that were never delivered."`
}

// Prune marks a run only once its content is gone, so whatever interrupts it, the next one finishes the job.
func (p *Pruner) Prune(ctx context.Context, cutoffs Cutoffs, dryRun bool) (Removed, error) {
	p.pruning.Lock()
	defer p.pruning.Unlock()
	pass := &pass{Pruner: p, dryRun: dryRun, runs: map[string]bool{}}
	err := pass.prune(ctx, store.PartLogs, cutoffs.Logs)
	if err == nil {
		err = pass.prune(ctx, store.PartEvidence, cutoffs.Evidence)
	}
	pass.Runs = len(pass.runs)
	return pass.Removed, err
}

type pass struct {
	*Pruner
	Removed
	dryRun bool
	runs   map[string]bool
}

func (p *pass) prune(ctx context.Context, part store.Part, cutoff time.Time) error {
	ids, err := p.Store.Prunable(ctx, part, cutoff)
	if err != nil || len(ids) == 0 {
		return err
	}
	due := map[string]bool{}
	for _, id := range ids {
		due[id], p.runs[id] = true, true
	}
	if part == store.PartLogs {
		if err := p.commits(ctx, due, cutoff); err != nil {
			return err
		}
	}
	gone, err := p.blobs(ctx, due, part, cutoff)
	for i := 0; err == nil && i < len(ids); i++ {
		if part == store.PartLogs {
			err = p.commentary(ctx, ids[i])
		}
		if err == nil && !p.dryRun {
			err = p.Store.MarkPruned(ctx, ids[i], part, gone[ids[i]])
		}
	}
	return err
}

func (p *pass) commentary(ctx context.Context, runID string) error {
	events, bytes, err := p.Store.MeasureCommentary(ctx, runID)
	if p.Events, p.Bytes = p.Events+events, p.Bytes+bytes; err != nil || p.dryRun || events == 0 {
		return err
	}
	return p.Store.PruneCommentary(ctx, runID)
}

// blobs removes the content of the due runs' artifacts, unless something that stays has the same. It returns those artifacts by run.
func (p *pass) blobs(ctx context.Context, due map[string]bool, part store.Part, cutoff time.Time) (map[string][]domain.Artifact, error) {
	gone, sizes := map[string][]domain.Artifact{}, map[string]int64{}
	needed, err := p.Store.FileHashes(ctx)
	if err != nil {
		return nil, err
	}
	err = p.Store.EachArtifact(ctx, func(a domain.Artifact) {
		if due[a.RunID] && store.PartOf(a) == part {
			gone[a.RunID], sizes[a.ContentHash] = append(gone[a.RunID], a), a.Size
		} else {
			needed = append(needed, a.ContentHash)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, hash := range needed {
		delete(sizes, hash)
	}
	for hash, size := range sizes {
		removed := p.dryRun
		if !p.dryRun {
			if removed, err = p.Pruner.Blobs.Expire(ctx, hash, cutoff); err != nil {
				return nil, err
			}
		}
		if removed {
			p.Removed.Blobs, p.Bytes = p.Removed.Blobs+1, p.Bytes+size
		}
	}
	return gone, nil
}
