package store

import (
	"cmp"
	"context"
	"math"
	"slices"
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
	PartRecord   Part = "record"   // all the rest: the run is deleted
)

// PartOf returns the part that an artifact goes with, which is the last if none other.
func PartOf(a domain.Artifact) Part {
	switch {
	case a.Kind == domain.ArtifactCheckpoint:
		return PartLogs
	case a.Provenance.Method == overflowMethod && domain.EventType(strings.TrimSuffix(a.Name, ".json")).Commentary():
		return PartLogs
	case a.Provenance.Method != overflowMethod && (a.Kind == domain.ArtifactLog || a.Kind == domain.ArtifactReport || a.Kind == domain.ArtifactPatch):
		return PartEvidence
	}
	return PartRecord
}

// Prunable returns the runs that are completed or cancelled, have had no event since a time, are under no hold and still have the part.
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

// eventsAtOnce keeps running work from waiting long for the database, and a transaction from needing much of a full disk.
const eventsAtOnce = 500

// repackCommentary empties payloads by moving their rows. Updated in place, they would leave gaps in SQLite's pages that nothing fills.
const repackCommentary = `REPLACE INTO events (run_id, seq, type, attempt_id, at, listed_in, payload, payload_hash, hash)
SELECT run_id, seq, type, attempt_id, at, listed_in, '', payload_hash, hash FROM events
WHERE run_id = $1 AND seq > $2 AND seq <= $3 AND payload <> '' AND type IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult')`

// PruneCommentary empties the payloads of what a run's agents said and printed. Their hashes stay, and with them the chain.
func (s *Store) PruneCommentary(ctx context.Context, runID string) error {
	last, _, err := s.Head(ctx, runID)
	for after := int64(0); err == nil && after < last; after += eventsAtOnce {
		if s.peers == nil {
			_, err = s.writer.ExecContext(context.WithoutCancel(ctx), repackCommentary, runID, after, after+eventsAtOnce)
		} else {
			err = s.writes.PruneCommentary(ctx, sqlgen.PruneCommentaryParams{RunID: runID, After: after, Through: after + eventsAtOnce})
		}
		err = cmp.Or(ctx.Err(), err)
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

// DeleteRun removes every row of a run that has ended. What it spent stays in the days' balances.
func (s *Store) DeleteRun(ctx context.Context, run *domain.RunState) error {
	id := run.Run.ID
	tables, err := layouts()
	if err != nil {
		return err
	}
	// The last event stays until the end, as it says that the run is due.
	last, _, err := s.Head(ctx, id)
	for through := int64(eventsAtOnce); err == nil && through < last; through += eventsAtOnce {
		err = cmp.Or(ctx.Err(), s.writes.DeleteEventsThrough(context.WithoutCancel(ctx), id, through))
	}
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if _, err := tx.q.LockRun(ctx, id); err != nil {
			return err
		}
		schedule := sourceKey(run.Tasks[0].AsSource())
		err := cmp.Or(tx.q.DeleteFiresOf(ctx, schedule), tx.q.DeleteSource(ctx, schedule), tx.q.DeleteBalance(ctx, RunScope(id)))
		for i := 0; err == nil && i < len(run.Tasks); i++ {
			err = tx.q.DeleteBalance(ctx, TaskScope(run.Tasks[i].ID))
		}
		for i := 0; err == nil && i < len(tables); i++ {
			if tables[i].ofRun {
				_, err = tx.raw.ExecContext(ctx, "DELETE FROM "+quoted(tables[i].name)+" WHERE run_id = $1", id)
			}
		}
		if err == nil {
			_, err = tx.raw.ExecContext(ctx, "DELETE FROM runs WHERE id = $1", id)
		}
		tx.topics = append(tx.topics, StatePrefix+id)
		return err
	})
}

// Checkpoints returns all that a run's attempts have taken.
func (s *Store) Checkpoints(ctx context.Context, runID string) ([]domain.Checkpoint, error) {
	payloads, err := decodeAll[struct{ Data domain.Checkpoint }](s.reads.CheckpointPayloads(ctx, runID))
	checkpoints := make([]domain.Checkpoint, len(payloads))
	for i, payload := range payloads {
		checkpoints[i] = payload.Data
	}
	return checkpoints, err
}

// LooseBlob is one that may be of no more use. Only these, and a due run's own, are ever removed: to remove all that
// the database does not name would empty the disk under a wrong database, or a bucket that another server uses too.
type LooseBlob = sqlgen.LooseBlob

// Loosen has retention remove a blob, unless something uses it by then.
func (s *Store) Loosen(ctx context.Context, hash string, size int64) error {
	return s.writes.LoosenBlob(context.WithoutCancel(ctx), hash, size)
}

// LooseBlobs lists them.
func (s *Store) LooseBlobs(ctx context.Context) ([]LooseBlob, error) { return s.reads.LooseBlobs(ctx) }

// ForgetLoose is for blobs that are gone, or in use.
func (s *Store) ForgetLoose(ctx context.Context, hashes []string) (err error) {
	for some := range slices.Chunk(hashes, 100) {
		err = cmp.Or(err, s.Write(ctx, func(ctx context.Context, tx *Tx) (err error) {
			for i := 0; err == nil && i < len(some); i++ {
				err = tx.q.ForgetLooseBlob(ctx, some[i])
			}
			return err
		}))
	}
	return err
}

// Shrink gives the disk what SQLite no longer uses, a little at a time. PostgreSQL reuses its space by itself.
func (s *Store) Shrink(ctx context.Context) error {
	for before := int64(math.MaxInt64); s.peers == nil; {
		var free int64
		if err := s.reader.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free); err != nil || free == 0 || free >= before {
			return err
		}
		before = free
		if _, err := s.writer.ExecContext(context.WithoutCancel(ctx), "PRAGMA incremental_vacuum(256); PRAGMA wal_checkpoint(PASSIVE)"); err != nil {
			return err
		}
	}
	return nil
}
