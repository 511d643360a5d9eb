package store

import (
	"context"
	"io"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Record is an entity that is written once and never changed.
type Record interface {
	domain.Decision | domain.Artifact | domain.Evidence
}

func identify[T Record](record T) (kind, id, runID string) {
	switch r := any(record).(type) {
	case domain.Decision:
		return "decision", r.ID, r.RunID
	case domain.Artifact:
		return "artifact", r.ID, r.RunID
	case domain.Evidence:
		return "evidence", r.ID, r.RunID
	}
	return "", "", ""
}

// Add stores records of a run that tx has locked.
func Add[T Record](ctx context.Context, tx *Tx, records ...T) error {
	for _, record := range records {
		kind, id, runID := identify(record)
		doc, err := tx.store.encode(record)
		if err != nil {
			return err
		}
		if err := tx.q.AddRecord(ctx, sqlgen.AddRecordParams{ID: id, RunID: runID, Kind: kind, Doc: doc}); err != nil {
			return err
		}
	}
	return nil
}

// Get returns one record.
func Get[T Record](ctx context.Context, s *Store, id string) (T, error) {
	kind, _, _ := identify(*new(T))
	record, err := decode[T](s.reads.GetRecord(ctx, id, kind))
	return record, missing(err, kind, id, "goal show GOAL")
}

// List returns a run's records of one type, oldest first.
func List[T Record](ctx context.Context, s *Store, runID string) ([]T, error) {
	kind, _, _ := identify(*new(T))
	return decodeAll[T](s.reads.ListRecords(ctx, runID, kind))
}

// BlobArtifact completes the description of an artifact whose content is a blob.
func BlobArtifact(ref blob.Ref, a domain.Artifact) domain.Artifact {
	a.ID, a.URI, a.ContentHash, a.Size, a.Retention = NewID("f"), "blob:"+ref.Hash, ref.Hash, ref.Size, domain.RetainWithRun
	return a
}

// OpenArtifact returns an artifact with its content, which must be a blob.
func (s *Store) OpenArtifact(ctx context.Context, id string) (domain.Artifact, io.ReadCloser, error) {
	artifact, err := Get[domain.Artifact](ctx, s, id)
	if err != nil {
		return artifact, nil, err
	}
	if artifact.Kind == domain.ArtifactCommit {
		return artifact, nil, domain.Problemf(domain.CodeInvalid, "artifact %s is a commit, which has no content of its own", id).
			Then("See it with: agentos diff GOAL")
	}
	content, err := s.blobs.Open(artifact.ContentHash)
	return artifact, content, err
}
