// Package inflight lets a door end the requests that it is serving.
package inflight

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Requests tracks the requests at one door, so that closing it can end them and
// wait for them. The zero value is open.
type Requests struct {
	mu         sync.Mutex // guards closed and interrupts
	closed     bool
	interrupts map[*http.Request]func()
	running    sync.WaitGroup
}

// Enter admits a request, unless the door is closed. The context ends with the
// request or with the door. The handler must call leave before it returns.
func (f *Requests) Enter(w http.ResponseWriter, r *http.Request) (ctx context.Context, leave func(), ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, nil, false
	}
	if f.interrupts == nil {
		f.interrupts = map[*http.Request]func(){}
	}
	ctx, cancel := context.WithCancel(r.Context())
	f.interrupts[r] = func() {
		cancel()
		// The handler may be stuck on a client that has stopped sending or reading.
		conn := http.NewResponseController(w)
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now())
	}
	f.running.Add(1)
	return ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.interrupts, r)
		cancel()
		f.running.Done()
	}, true
}

// Close admits no more requests, interrupts those in flight, and returns when
// all have left. It may be called more than once.
func (f *Requests) Close() {
	f.mu.Lock()
	f.closed = true
	for _, interrupt := range f.interrupts {
		interrupt()
	}
	f.mu.Unlock()
	f.running.Wait()
}
