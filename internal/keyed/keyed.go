// Package keyed has a mutex for each key, which a waiter can give up on.
package keyed

import (
	"context"
	"sync"
)

// Mutex is ready for use as it is.
type Mutex struct {
	held sync.Map // key → a channel that is closed on release
}

// Lock waits for the key, or for the end of ctx.
func (m *Mutex) Lock(ctx context.Context, key string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := m.held.LoadOrStore(key, mine)
		if !taken {
			return func() { m.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
