package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Request identifies a mutation that a client may send more than once.
type Request struct {
	Key         string
	Fingerprint string // of what was asked, to notice a key that is used for something else
}

// ErrRepeated says that a request with the same key has been carried out.
var ErrRepeated = errors.New("the request was carried out before")

type requestKey struct{}

// WithRequest marks ctx as serving request.
func WithRequest(ctx context.Context, request Request) context.Context {
	return context.WithValue(ctx, requestKey{}, request)
}

// WithoutRequest is for a change that is a side effect of a request, whose key belongs to its main change.
func WithoutRequest(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestKey{}, nil)
}

// Once ties the request in ctx, if any, to the entity that the transaction changes.
// As both commit together, no crash and no race can carry a request out twice.
func (tx *Tx) Once(ctx context.Context, subject string, now time.Time) error {
	request, ok := ctx.Value(requestKey{}).(Request)
	if !ok {
		return nil
	}
	added, err := tx.q.AddRequest(ctx, sqlgen.AddRequestParams{
		Key: domain.Hash(request.Key), Fingerprint: request.Fingerprint, Subject: subject, CreatedAt: micros(now),
	})
	if err == nil && added == 0 {
		return ErrRepeated
	}
	return err
}

// Subject returns the entity that was changed by an earlier request with the key of the one in ctx, or "".
func (s *Store) Subject(ctx context.Context) (string, error) {
	request, ok := ctx.Value(requestKey{}).(Request)
	if !ok {
		return "", nil
	}
	row, err := s.reads.GetRequest(ctx, domain.Hash(request.Key))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err == nil && row.Fingerprint != request.Fingerprint:
		return "", domain.Problemf(domain.CodeConflict, "the Idempotency-Key was used for a different request").Then("Use a new key for each new request.")
	}
	return row.Subject, err
}

// ForgetRequests drops the keys of requests made before a time.
func (s *Store) ForgetRequests(ctx context.Context, before time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error { return tx.q.DeleteOldRequests(ctx, micros(before)) })
}
