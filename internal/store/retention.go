package store

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Part is what retention removes from a run in one step.
type Part string

// The parts.
const (
	PartLogs     Part = "logs"     // what agents said and printed, their conversations, and work that was not delivered
	PartEvidence Part = "evidence" // the logs and reports of checks
)

// PartOf returns the part that an artifact goes with, or "" for one that stays.
func PartOf(a domain.Artifact) Part {
	switch {
	case a.Kind == domain.ArtifactCheckpoint:
		return PartLogs
	case a.Provenance.Method == overflowMethod && domain.EventType(strings.TrimSuffix(a.Name, ".json")).Commentary():
		return PartLogs
	case a.Provenance.Method != overflowMethod && (a.Kind == domain.ArtifactLog || a.Kind == domain.ArtifactReport || a.Kind == domain.ArtifactPatch):
		return PartEvidence
	}
	return ""
}

// Prunable returns the runs that are completed or cancelled, have had no event since a time, and still have the part.
func (s *Store) Prunable(ctx context.Context, part Part, before time.Time) ([]string, error) {
	return s.reads.EndedRuns(ctx, micros(before), string(part))
}

// Pruned reports whether a run has lost the part.
func (s *Store) Pruned(ctx context.Context, runID string, part Part) (bool, error) {
	marks, err := s.reads.CountPruned(ctx, runID, string(part))
	return marks > 0, err
}

// MeasureCommentary counts what PruneCommentary would empty.
func (s *Store) MeasureCommentary(ctx context.Context, runID string) (events, bytes int64, err error) {
	row, err := s.reads.MeasureCommentary(ctx, runID)
	return row.Events, row.Bytes, err
}

// PruneCommentary empties the payloads of what a run's agents said and printed. Their hashes stay, and with them the chain.
func (s *Store) PruneCommentary(ctx context.Context, runID string) error {
	const atOnce = 2000 // so that running work never waits long for the database
	last, _, err := s.Head(ctx, runID)
	for after := int64(0); err == nil && after < last; after += atOnce {
		err = cmp.Or(ctx.Err(), s.Write(ctx, func(ctx context.Context, tx *Tx) error {
			return tx.q.PruneCommentary(ctx, sqlgen.PruneCommentaryParams{RunID: runID, After: after, Through: after + atOnce})
		}))
	}
	return err
}

// MarkPruned deletes the records of artifacts whose content is gone, and notes that the run has lost the part.
func (s *Store) MarkPruned(ctx context.Context, runID string, part Part, gone []domain.Artifact) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		for _, artifact := range gone {
			if err := tx.q.DeleteArtifact(ctx, artifact.ID); err != nil {
				return err
			}
		}
		return tx.q.MarkPruned(ctx, runID, string(part))
	})
}

// EachArtifact hands over the artifacts of all runs, a page at a time.
func (s *Store) EachArtifact(ctx context.Context, each func(domain.Artifact)) error {
	for after := ""; ; {
		artifacts, err := decodeAll[domain.Artifact](s.reads.AllArtifacts(ctx, after, 500))
		if err != nil || len(artifacts) == 0 {
			return err
		}
		for _, artifact := range artifacts {
			after = artifact.ID
			each(artifact)
		}
	}
}

// FileHashes returns the blobs of all projects' files.
func (s *Store) FileHashes(ctx context.Context) ([]string, error) { return s.reads.FileHashes(ctx) }
