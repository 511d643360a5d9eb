package store

import (
	"cmp"
	"context"
	"io"
	"strings"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Record is an entity that is written once and never changed.
type Record interface {
	domain.Decision | domain.Artifact | domain.Evidence | domain.Message
}

func identify[T Record](record T) (kind, id, runID string) {
	switch r := any(record).(type) {
	case domain.Decision:
		return "decision", r.ID, r.RunID
	case domain.Artifact:
		return "artifact", r.ID, r.RunID
	case domain.Evidence:
		return "evidence", r.ID, r.RunID
	case domain.Message:
		return "message", r.ID, r.RunID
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

// maxPosted bounds the records of one type that agents and the operator can add to a run.
const maxPosted = 2000

// Post stores a record that changes nothing in its run's state, with its event.
func Post[T Record](ctx context.Context, s *Store, record T, note domain.Note) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		_, _, runID := identify(record)
		return cmp.Or(post(ctx, tx, record, note), tx.Once(ctx, runID, note.At))
	})
}

func post[T Record](ctx context.Context, tx *Tx, record T, note domain.Note) error {
	kind, _, runID := identify(record)
	if err := tx.Append(ctx, runID, note); err != nil {
		return err
	}
	posted, err := tx.q.CountRecords(ctx, runID, kind)
	if err == nil && posted >= maxPosted {
		err = domain.Problemf(domain.CodeTooLarge, "the run has %s, which is the limit", domain.Count(maxPosted, kind)).Then("Put further text in a file.")
	}
	if err != nil {
		return err
	}
	return Add(ctx, tx, record)
}

// Say adds a message to its run's thread.
func (s *Store) Say(ctx context.Context, m domain.Message) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error { return cmp.Or(tx.Say(ctx, m), tx.Once(ctx, m.RunID, m.At)) })
}

// Say adds a message to its run's thread.
func (tx *Tx) Say(ctx context.Context, m domain.Message) error {
	if m.ID = NewID("m"); strings.TrimSpace(m.Text) == "" || len(m.Text) > 16<<10 {
		return domain.Problemf(domain.CodeInvalid, "a message must have some text, and at most 16 KiB of it").Then("Put long text in a file.")
	}
	return post(ctx, tx, m, domain.Note{Type: domain.EventThread, AttemptID: m.AttemptID, At: m.At, Text: m.From + ": " + m.Text, Data: m})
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
