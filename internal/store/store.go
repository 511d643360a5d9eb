// Package store keeps the state, the ledger and the event log, on SQLite or on
// PostgreSQL. Each query is written once, in queries/, and runs on both. All that
// is written passes through the redactor.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/store/sqlgen"
)

// Store is an open database.
type Store struct {
	// On SQLite writer has one connection, so never start a transaction inside another.
	writer, reader *sql.DB
	locks          *sql.DB // for Exclusive; nil on SQLite
	writes, reads  *sqlgen.Queries
	blobs          *blob.Store
	redactor       *redact.Redactor
	signals        signals
	writers        writers // on SQLite
	decoded        decodedDocs
	peers          *peers // nil on SQLite
	patience       context.Context
	giveUp         context.CancelFunc
}

// Close releases the database.
func (s *Store) Close() error {
	s.giveUp()
	if s.peers != nil {
		s.peers.close()
		_ = s.locks.Close() // it has written nothing
	}
	return errors.Join(s.writes.Close(), s.reads.Close(), s.reader.Close(), s.writer.Close())
}

// NewID returns a new id of 60 random bits, such as "g-k3m7x2qab4zt".
func NewID(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:12])
}

func (s *Store) encode(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(s.redactor.Bytes(data)), err
}

// decode turns the result of a one-row query into the entity that it holds.
func decode[T any](doc string, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal([]byte(doc), &value)
}

func decodeAll[T any](docs []string, err error) ([]T, error) {
	values := make([]T, len(docs))
	for i := 0; err == nil && i < len(docs); i++ {
		err = json.Unmarshal([]byte(docs[i]), &values[i])
	}
	return values, err
}

// missing makes the absence of a row public.
func missing(err error, what, id, list string) error {
	if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return domain.Problemf(domain.CodeNotFound, "there is no %s %q", what, id).Then("See what there is with: agentos %s", list)
}

// Redacted returns value as it would be read back after being stored.
func Redacted[T any](s *Store, value T) (T, error) { return decode[T](s.encode(value)) }

// Kind names the database.
func (s *Store) Kind() string {
	if s.peers != nil {
		return "PostgreSQL"
	}
	return "SQLite"
}
