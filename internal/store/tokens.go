package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// NewSecret returns a token's secret, in the form that the redactor always removes.
func NewSecret() string { return "aos_" + rand.Text() }

// AddToken stores an operator's token under the hash of its secret.
func (s *Store) AddToken(ctx context.Context, token domain.Token, secret string) error {
	doc, err := s.encode(token)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.Once(ctx, token.ID, token.CreatedAt); err != nil {
			return err
		}
		tx.topics = append(tx.topics, TopicDevices)
		return tx.q.AddToken(ctx, sqlgen.AddTokenParams{ID: token.ID, Hash: domain.Hash(secret), Doc: doc})
	})
}

// Authenticate returns the token with the secret, unless there is none or it has expired.
func (s *Store) Authenticate(ctx context.Context, secret string, now time.Time) (token domain.Token, ok bool, err error) {
	token, err = decode[domain.Token](s.reads.TokenByHash(ctx, domain.Hash(secret)))
	if errors.Is(err, sql.ErrNoRows) {
		return token, false, nil
	}
	return token, err == nil && !token.Expired(now), err
}

// Tokens lists the operator's tokens.
func (s *Store) Tokens(ctx context.Context) ([]domain.Token, error) {
	return decodeAll[domain.Token](s.reads.ListTokens(ctx))
}

// RevokeToken deletes a token.
func (s *Store) RevokeToken(ctx context.Context, id string, now time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.Once(ctx, id, now); err != nil {
			return err
		}
		tx.topics = append(tx.topics, TopicDevices)
		deleted, err := tx.q.DeleteToken(ctx, id)
		if err == nil && deleted == 0 {
			err = sql.ErrNoRows
		}
		return missing(err, "token", id, "token list")
	})
}
