package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Append adds notes to the end of a run's log.
func (tx *Tx) Append(ctx context.Context, runID string, notes ...domain.Note) error {
	if len(notes) == 0 {
		return nil
	}
	seq, hash, err := tx.lockChain(ctx, runID)
	if err != nil {
		return err
	}
	for _, note := range notes {
		encoded, ready := note.Data.(encodedNote)
		if !ready {
			if encoded, err = tx.store.encodeNote(runID, note); err != nil {
				return err
			}
		}
		if err := Add(ctx, tx, encoded.overflow...); err != nil {
			return err
		}
		payload := encoded.payload
		seq++
		event := domain.Event{Seq: seq, Type: note.Type, AttemptID: note.AttemptID, At: note.At, PayloadHash: domain.Hash(payload)}
		hash = event.Chain(hash)
		err = tx.q.AddEvent(ctx, sqlgen.AddEventParams{
			RunID: runID, Seq: seq, Type: string(note.Type), AttemptID: note.AttemptID, At: note.At.UnixMicro(),
			Payload: payload, PayloadHash: event.PayloadHash, Hash: hash, Milestone: note.Type.Milestone(),
		})
		if err == nil && calls(note) {
			err = tx.owe(ctx, runID, seq, note.At)
		}
		if err == nil {
			err = tx.noteRest(ctx, runID, seq, note)
		}
		if err != nil {
			return err
		}
	}
	tx.topics = append(tx.topics, runID)
	if slices.ContainsFunc(notes, func(note domain.Note) bool { return note.Type.Milestone() }) {
		tx.topics = append(tx.topics, StatePrefix+runID)
	}
	return nil
}

// lockChain returns the end of a run's log, whose first event is chained to the run's id.
func (tx *Tx) lockChain(ctx context.Context, runID string) (seq int64, hash string, err error) {
	if tx.store.peers != nil { // SQLite's one writer needs no lock, which would cost a quarter of an append
		if _, err := tx.q.LockRun(ctx, runID); err != nil {
			return 0, "", err
		}
	}
	end, err := tx.q.GetChainEnd(ctx, runID)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, runID, nil
	}
	return end.Seq, end.Hash, err
}

const overflowMethod = "the whole of a long event"

// encodedNote is a note's payload as it is stored. It may stand in for the note's Data.
type encodedNote struct {
	payload  string
	overflow []domain.Artifact // the whole, if it was too long
}

func (s *Store) encodeNote(runID string, note domain.Note) (encodedNote, error) {
	payload := domain.Payload{Text: note.Text}
	if note.Data != nil {
		var err error
		if payload.Data, err = json.Marshal(note.Data); err != nil {
			return encodedNote{}, err
		}
	}
	whole, err := s.encode(payload)
	if err != nil || len(whole) <= domain.MaxEventPayload {
		return encodedNote{payload: whole}, err
	}
	ref, err := s.blobs.Put([]byte(whole))
	if err != nil {
		return encodedNote{}, err
	}
	artifact := BlobArtifact(ref, domain.Artifact{
		RunID: runID, AttemptID: note.AttemptID, Kind: domain.ArtifactLog, Name: string(note.Type) + ".json", MimeType: "application/json",
		Provenance: domain.Provenance{Method: overflowMethod, StartedAt: note.At, EndedAt: note.At},
	})
	// Redact before cutting, which could split a secret. JSON may take six bytes for one.
	cut, err := s.encode(domain.Payload{Text: domain.Clip(s.redactor.String(note.Text), domain.MaxEventPayload/8), Overflow: artifact.ID})
	return encodedNote{cut, []domain.Artifact{artifact}}, err
}

// Events returns up to limit events of a run that follow the one numbered after.
func (s *Store) Events(ctx context.Context, runID string, after int64, limit int) ([]domain.Event, error) {
	rows, err := s.reads.ListEvents(ctx, sqlgen.ListEventsParams{RunID: runID, After: after, Most: int32(limit)})
	return eventsOf(rows, err)
}

// eventRow is the shape of a row of every query for a run's events.
type eventRow = struct {
	Seq         int64
	Type        string
	AttemptID   string
	At          int64
	Payload     string
	PayloadHash string
	Hash        string
}

func eventsOf[Row ~eventRow](rows []Row, err error) ([]domain.Event, error) {
	events := make([]domain.Event, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		events[i], err = eventOf(eventRow(rows[i]))
	}
	return events, err
}

func eventOf(row eventRow) (domain.Event, error) {
	event := domain.Event{
		Seq: row.Seq, Type: domain.EventType(row.Type), AttemptID: row.AttemptID, At: time.UnixMicro(row.At).UTC(),
		PayloadHash: row.PayloadHash, Hash: row.Hash, Pruned: row.Payload == "",
	}
	if event.Pruned {
		return event, nil
	}
	return event, json.Unmarshal([]byte(row.Payload), &event.Payload)
}

// Head returns the number of a run's last event, and the run's status as of that event.
func (s *Store) Head(ctx context.Context, runID string) (int64, domain.Status, error) {
	head, err := s.reads.GetEventHead(ctx, runID)
	return head.Seq, domain.Status(head.Status), missing(err, "run", runID, "goal list")
}
