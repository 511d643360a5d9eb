// Package storetest opens real databases for tests. A package that uses PostgreSQL must run its tests through Main.
package storetest

import (
	"path/filepath"
	"testing"
	"time"

	"agentos/internal/blob"
	"agentos/internal/project"
	"agentos/internal/redact"
	"agentos/internal/store"
)

// OnBoth runs test on SQLite and on PostgreSQL, each with an empty database.
func OnBoth(t *testing.T, test func(t *testing.T, config store.Config)) {
	t.Helper()
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite(t))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		config := SQLite(t)
		config.URL = Postgres(t)
		test(t, config)
	})
}

// SQLite returns the configuration of an empty database.
func SQLite(t testing.TB) store.Config {
	t.Helper()
	dir, redactor := t.TempDir(), redact.New()
	blobs, err := blob.Open(filepath.Join(dir, "blobs"), redactor)
	if err != nil {
		t.Fatal(err)
	}
	return store.Config{Path: filepath.Join(dir, "a test?.db"), Blobs: blobs, Redactor: redactor}
}

// Open opens a store with the default project, until the test ends.
func Open(t testing.TB, config store.Config) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if err := project.EnsureDefault(t.Context(), s, time.Now()); err != nil {
		t.Fatal(err)
	}
	return s
}
