// Package redact removes secrets from text before it is stored or shown.
//
// It guards against accidents, such as a command that prints its environment.
// It cannot stop a program that holds a secret from disguising it.
package redact

import (
	"bytes"
	"sync"
)

// Marker stands in for each secret.
const Marker = "[redacted]"

// MinLength is the length of the shortest secret. A shorter value would match ordinary text.
const MinLength = 8

// Redactor knows a set of secrets, and the shape of AgentOS's own tokens. It is
// safe for concurrent use.
type Redactor struct {
	added sync.Map     // the secrets that are in index
	mu    sync.RWMutex // guards index
	index index
}

// New returns a Redactor that knows only AgentOS's own tokens.
func New() *Redactor {
	return &Redactor{index: index{forms: map[form]bool{}, byPair: map[[2]byte][]form{}}}
}

// Add makes r remove secret and its common encodings, for good. It ignores a value
// shorter than MinLength. Adding one again costs next to nothing.
func (r *Redactor) Add(secret string) {
	if _, known := r.added.Load(secret); known {
		return
	}
	forms := formsOf(secret)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range forms {
		r.index.add(f)
	}
	r.added.Store(secret, true)
}

// Locate returns the offset of each added secret in data, in any of its forms. The
// mere shape of an AgentOS token does not count.
func (r *Redactor) Locate(data []byte) (offsets []int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	spans, _ := (&search{index: &r.index, data: data}).find(0, true)
	for _, s := range spans {
		offsets = append(offsets, s.start)
	}
	return offsets
}

// Bytes returns data without secrets. A valid JSON object, array or string stays
// valid. It never changes data, and returns data itself when there is nothing to remove.
func (r *Redactor) Bytes(data []byte) []byte {
	spans, _ := r.find(data, 0, true)
	if len(spans) == 0 {
		return data
	}
	if isJSONDocument(data) {
		return replaceInJSON(data, spans)
	}
	var out bytes.Buffer
	done := replace(&out, data, 0, spans)
	out.Write(data[done:])
	return out.Bytes()
}

// String is Bytes for a string.
func (r *Redactor) String(text string) string { return string(r.Bytes([]byte(text))) }

func (r *Redactor) find(data []byte, from int, final bool) (spans []span, undecided int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return (&search{index: &r.index, data: data, tokens: true}).find(from, final)
}

// replace writes data from done to the end of the last span, with a marker for
// each span, and returns how far it got. A span that starts before done
// continues a secret whose marker is written already.
func replace(out *bytes.Buffer, data []byte, done int, spans []span) int {
	for _, s := range spans {
		if s.start >= done {
			out.Write(data[done:s.start])
			out.WriteString(Marker)
		}
		done = max(done, s.end)
	}
	return done
}
