package store

import "sync"

// A run with a large plan has thousands of documents, of which a turn changes a few.
// So those of the last few large runs are kept decoded.
const (
	largeRun    = 64 // documents
	decodedRuns = 8
)

// decodedDoc is a stored document with a pointer to its value, which nobody may change.
type decodedDoc struct {
	doc   string
	value any
}

type decodedDocs struct {
	mu   sync.Mutex
	runs map[string]map[string]decodedDoc // the inner maps are never changed
}

func (d *decodedDocs) of(runID string) map[string]decodedDoc {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.runs[runID]
}

func (d *decodedDocs) keep(runID string, docs map[string]decodedDoc) {
	if len(docs) < largeRun {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.runs[runID] == nil && (d.runs == nil || len(d.runs) >= decodedRuns) {
		d.runs = map[string]map[string]decodedDoc{}
	}
	d.runs[runID] = docs
}
