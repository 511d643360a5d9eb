// Package retain removes, part by part, the runs that ended long ago, and content that nothing uses. It never touches
// a run that could go on or one under a legal hold, and a run's chain of events stays whole for as long as the run does.
package retain

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/repo"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// Pruner prunes one server's state.
type Pruner struct {
	Store   *store.Store
	Blobs   *blob.Store
	Mirrors *repo.Mirrors
	// MakeRoom is called once there is something to prune. It may be nil.
	MakeRoom func()

	locks keyed.Mutex
}

// Cutoffs say before when a run must have ended to lose each part, and a blob have been stored to go once
// nothing uses it. The zero time keeps it all.
type Cutoffs struct{ Logs, Evidence, Runs, Unused time.Time }

// CutoffsOf applies the settings to a time.
func CutoffsOf(keep settings.Retention, now time.Time) Cutoffs {
	if keep.KeepAll {
		return Cutoffs{}
	}
	daysAgo := func(days int) time.Time { return now.AddDate(0, 0, -days) }
	// A day leaves time to attach an upload.
	return Cutoffs{daysAgo(keep.LogDays), daysAgo(keep.EvidenceDays), daysAgo(keep.RunDays), daysAgo(1)}
}

// Removed counts what a pruning removed, or would.
type Removed struct {
	Runs    int   `json:"runs" doc:"That lost a part, or were deleted."`
	Deleted int   `json:"deleted" doc:"Runs that are gone whole."`
	Events  int64 `json:"events" doc:"That lost their payload."`
	Blobs   int   `json:"blobs"`
	Bytes   int64 `json:"bytes" doc:"Of those payloads and blobs."`
	Refs    int   `json:"refs" doc:"Commits that the mirrors keep no more."`
}

// Prune marks a run only once its content is gone, so whatever interrupts it, the next one finishes the job.
// Each step removes files before it writes, and runs though the one before has failed: on a full disk, one makes room for the next.
func (p *Pruner) Prune(ctx context.Context, cutoffs Cutoffs, dryRun bool) (Removed, error) {
	if !dryRun {
		unlock, err := p.lockAll(ctx)
		if err != nil {
			return Removed{}, err
		}
		defer unlock()
	}
	pass := &pass{Pruner: p, dryRun: dryRun, runs: map[string]bool{}, counted: map[string]bool{}}
	// A run outlasts each of its parts, whatever the settings say.
	whole := slices.MinFunc([]time.Time{cutoffs.Logs, cutoffs.Evidence, cutoffs.Runs}, time.Time.Compare)
	err := errors.Join(
		pass.unused(ctx, cutoffs.Unused),
		pass.prune(ctx, store.PartEvidence, cutoffs.Evidence), pass.prune(ctx, store.PartLogs, cutoffs.Logs), pass.prune(ctx, store.PartRecord, whole),
	)
	if !dryRun {
		err = errors.Join(err, p.Store.Shrink(ctx))
	}
	pass.Runs = len(pass.runs)
	return pass.Removed, err
}

type pass struct {
	*Pruner
	Removed
	dryRun  bool
	runs    map[string]bool
	counted map[string]bool // the blobs and commits that an earlier step has taken, which a dry run still finds
}

func (p *pass) prune(ctx context.Context, part store.Part, cutoff time.Time) error {
	due, err := p.due(ctx, part, cutoff)
	if err != nil || len(due) == 0 {
		return err
	}
	if maps.Copy(p.runs, due); p.MakeRoom != nil && !p.dryRun {
		p.MakeRoom()
	}
	gone, err := p.artifacts(ctx, due, part, cutoff)
	if part == store.PartLogs {
		for id := range due {
			if err == nil {
				err = p.commentary(ctx, id)
			}
		}
	}
	if err == nil && part != store.PartEvidence {
		err = p.commits(ctx, due, part, cutoff)
	}
	for id := range due {
		if err == nil {
			err = p.finish(ctx, id, part, gone[id])
		}
	}
	return err
}

// due leaves out a run whose attachments a follow-up that stays has taken over.
func (p *pass) due(ctx context.Context, part store.Part, cutoff time.Time) (map[string]bool, error) {
	ids, err := p.Store.Prunable(ctx, part, cutoff)
	due := map[string]bool{}
	for _, id := range ids {
		due[id] = true
	}
	if err != nil || len(due) == 0 || part != store.PartRecord {
		return due, err
	}
	// Follow-ups come first, as they are newer, so one that is spared here spares the run before it.
	return due, p.eachRun(ctx, func(run domain.Run) error {
		for _, attachment := range run.Workspace.Attached {
			if due[run.ID] {
				break
			}
			artifact, err := store.Get[domain.Artifact](ctx, p.Store, attachment.ArtifactID)
			if err != nil && !domain.HasCode(err, domain.CodeNotFound) {
				return err
			}
			delete(due, artifact.RunID)
		}
		return nil
	})
}

// eachRun goes from the newest to the oldest.
func (p *pass) eachRun(ctx context.Context, each func(domain.Run) error) error {
	for filter := (store.Filter{Limit: 200}); ; {
		page, err := p.Store.Runs(ctx, filter)
		for i := 0; err == nil && i < len(page.Items); i++ {
			err = each(page.Items[i])
		}
		if filter.Cursor = page.Next; err != nil || filter.Cursor == "" {
			return err
		}
	}
}

func (p *pass) commentary(ctx context.Context, runID string) error {
	events, bytes, err := p.Store.MeasureCommentary(ctx, runID)
	if p.Events, p.Bytes = p.Events+events, p.Bytes+bytes; err != nil || p.dryRun || events == 0 {
		return err
	}
	return p.Store.PruneCommentary(ctx, runID)
}

func (p *pass) finish(ctx context.Context, runID string, part store.Part, gone []domain.Artifact) error {
	if part == store.PartRecord {
		p.Deleted++
	}
	if p.dryRun {
		return nil
	}
	if part != store.PartRecord {
		return p.Store.MarkPruned(ctx, runID, part, gone)
	}
	state, err := p.Store.RunState(ctx, runID)
	if err != nil {
		return err
	}
	return p.Store.DeleteRun(ctx, state)
}
