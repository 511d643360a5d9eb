package proof

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// maxEventLine leaves room around the longest payload.
const maxEventLine = 2 * domain.MaxEventPayload

// follower recomputes a run's chain of events, for the exporter and the verifier alike.
type follower struct {
	count     int64
	head      string
	status    domain.Status   // the last that an event gave the run
	artifacts map[string]bool // those in the proof
}

func follow(r Record) *follower {
	f := &follower{head: r.Goal.RunID, artifacts: map[string]bool{}}
	for _, a := range r.Artifacts {
		f.artifacts[a.ID] = true
	}
	return f
}

func (f *follower) add(e store.ChainedEvent) error {
	f.count++
	payloadHash := domain.Hash(string(e.Payload))
	if len(e.Payload) == 0 && e.Type.Commentary() {
		payloadHash, e.Payload = e.PayloadHash, []byte("{}")
	}
	f.head = domain.Event{Seq: f.count, Type: e.Type, AttemptID: e.AttemptID, At: e.At, PayloadHash: payloadHash}.Chain(f.head)
	var payload struct {
		Data     json.RawMessage
		Overflow string
	}
	if e.Seq != f.count || e.Hash != f.head || json.Unmarshal(e.Payload, &payload) != nil {
		return fmt.Errorf("the chain of events breaks at event %d", f.count)
	}
	if payload.Overflow != "" && !f.artifacts[payload.Overflow] {
		return fmt.Errorf("the artifact with the whole of event %d is missing", f.count)
	}
	var change domain.StatusChange
	if e.Type == domain.EventStatus && json.Unmarshal(payload.Data, &change) == nil {
		f.status = change.Status
	}
	return nil
}

// reached holds the end of the chain against the record.
func (f *follower) reached(r Record) error {
	if f.count != r.Events.Count || f.head != r.Events.Head {
		return fmt.Errorf("the chain of events does not end at event %d, with the hash that is stated", r.Events.Count)
	}
	if f.status != r.Goal.Status {
		return fmt.Errorf("the goal is said to be %s, but its events leave it %s", r.Goal.Status, f.status)
	}
	return nil
}

// checkChain reads the events, one to a line.
func (r Record) checkChain(events io.Reader) error {
	f, lines := follow(r), bufio.NewScanner(events)
	lines.Buffer(nil, maxEventLine)
	for lines.Scan() {
		var event store.ChainedEvent
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return fmt.Errorf("event %d cannot be read", f.count+1)
		}
		if err := f.add(event); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("event %d cannot be read: %w", f.count+1, err)
	}
	return f.reached(r)
}
