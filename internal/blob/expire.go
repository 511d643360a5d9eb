package blob

import (
	"context"
	"time"
)

// Expire removes a blob that nothing refers to, unless it has been written since a time:
// the same content may just have been stored again, by someone who is about to refer to it.
func (s *Store) Expire(ctx context.Context, hash string, since time.Time) (removed bool, err error) {
	if err := checkHash(hash); err != nil {
		return false, err
	}
	unlock, err := s.keeping.Lock(ctx, hash)
	if err != nil {
		return false, err
	}
	defer unlock()
	written, err := s.shelf.written(hash)
	if err != nil || written.IsZero() || written.After(since) {
		return false, err
	}
	return true, s.shelf.remove(hash)
}

// Written returns when a blob was last stored, or the zero time if there is none.
func (s *Store) Written(hash string) (time.Time, error) {
	if err := checkHash(hash); err != nil {
		return time.Time{}, err
	}
	return s.shelf.written(hash)
}
