package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"agentos/internal/domain"
)

// commitEvery keeps a steady trickle of notes from taking a whole core, one small commit after another.
const commitEvery = 15 * time.Millisecond

// Journal appends the notes of running attempts. Whatever has gathered while one
// commit was under way shares the next, so a busy server pays for few commits.
type Journal struct {
	store   *Store
	entries chan entry
	giveUp  <-chan struct{}
	writing sync.WaitGroup
}

// entry is a note, or a request to be told when all before it is stored.
type entry struct {
	runID   string
	note    domain.Note
	flushed chan struct{}
}

// NewJournal starts a journal. Close it before the store. Until giveUp is closed,
// it waits for a database that does not answer.
func (s *Store) NewJournal(giveUp <-chan struct{}) *Journal {
	j := &Journal{store: s, entries: make(chan entry, 512), giveUp: giveUp}
	j.writing.Go(j.write)
	return j
}

// Add queues a note. It blocks while the queue is full, which slows a flood at its source.
func (j *Journal) Add(runID string, note domain.Note) {
	// Encoding may write a blob, which is better not done while the database waits. If it fails, the commit tries again.
	if encoded, err := j.store.encodeNote(runID, note); err == nil {
		note.Text, note.Data = "", encoded
	}
	j.entries <- entry{runID: runID, note: note}
}

// Flush returns once every note added before it is stored.
func (j *Journal) Flush() {
	flushed := make(chan struct{})
	j.entries <- entry{flushed: flushed}
	<-flushed
}

// Close stores what is queued. Nothing may be added afterwards.
func (j *Journal) Close() {
	close(j.entries)
	j.writing.Wait()
}

func (j *Journal) write() {
	var began time.Time
	for first := range j.entries {
		batch := j.gather(first, began.Add(commitEvery))
		began = time.Now()
		notes := map[string][]domain.Note{}
		for _, e := range batch {
			if e.flushed == nil {
				notes[e.runID] = append(notes[e.runID], e.note)
			}
		}
		if len(notes) > 0 {
			Persist(j.giveUp, "store events", func() error { return j.commit(notes) })
		}
		for _, e := range batch {
			if e.flushed != nil {
				close(e.flushed)
			}
		}
	}
}

// gather takes entries until a time, or until someone waits for them, and then all that are queued.
func (j *Journal) gather(first entry, until time.Time) []entry {
	batch, due := []entry{first}, time.After(time.Until(until))
	for open := true; open && batch[len(batch)-1].flushed == nil && len(batch) < cap(j.entries); {
		var next entry
		select {
		case next, open = <-j.entries:
		case <-due:
			open = false
		}
		if open {
			batch = append(batch, next)
		}
	}
	for range len(j.entries) {
		batch = append(batch, <-j.entries)
	}
	return batch
}

func (j *Journal) commit(notes map[string][]domain.Note) error {
	return j.store.Write(context.Background(), func(ctx context.Context, tx *Tx) error {
		// One order of locks for all nodes, so that none deadlock.
		for _, runID := range slices.Sorted(maps.Keys(notes)) {
			if err := tx.Append(ctx, runID, notes[runID]...); err != nil {
				return err
			}
		}
		return nil
	})
}
