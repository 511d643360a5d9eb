package store

import (
	"context"
	"encoding/json"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// ChainedEvent is an event with its payload in the very bytes that its hash covers.
type ChainedEvent struct {
	Seq       int64            `json:"seq"`
	Type      domain.EventType `json:"type"`
	AttemptID string           `json:"attemptId,omitempty"`
	At        time.Time        `json:"at"`
	Payload   json.RawMessage  `json:"payload,omitempty"`
	// PayloadHash stands in for a payload that retention has pruned.
	PayloadHash string `json:"payloadHash,omitempty"`
	Hash        string `json:"hash"`
}

// Chain hands over a run's events from the first to the one numbered last, a page at a time.
func (s *Store) Chain(ctx context.Context, runID string, last int64, each func(ChainedEvent) error) error {
	const page = 200
	for after := int64(0); after < last; {
		rows, err := s.reads.ListEvents(ctx, sqlgen.ListEventsParams{RunID: runID, After: after, Most: int32(min(page, last-after))})
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			after = row.Seq
			event := ChainedEvent{row.Seq, domain.EventType(row.Type), row.AttemptID, time.UnixMicro(row.At).UTC(), json.RawMessage(row.Payload), "", row.Hash}
			if row.Payload == "" {
				event.PayloadHash = row.PayloadHash
			}
			if err := each(event); err != nil {
				return err
			}
		}
	}
	return nil
}
