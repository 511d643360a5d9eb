// Package blob keeps content on disk under its SHA-256.
package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"agentos/internal/redact"
)

// MaxSize bounds one blob.
const MaxSize = 2 << 30

// ErrTooLarge refuses content past MaxSize.
var ErrTooLarge = errors.New("the content is over the limit of 2 GiB")

// Store is a folder of blobs. All that enters it is redacted, and a blob is
// either whole or absent, whatever is killed.
type Store struct {
	dir      string
	redactor *redact.Redactor
}

// Ref names a stored blob.
type Ref struct {
	Hash string
	Size int64
}

// Open prepares dir and drops what a crash left half written. One process may use it at a time.
func Open(dir string, redactor *redact.Redactor) (*Store, error) {
	s := &Store{dir: dir, redactor: redactor}
	if err := os.RemoveAll(s.drafts()); err != nil {
		return nil, err
	}
	return s, os.MkdirAll(s.drafts(), 0o700)
}

// Put stores content.
func (s *Store) Put(content []byte) (Ref, error) {
	return s.Write(func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write stores what produce writes, unless it fails.
func (s *Store) Write(produce func(io.Writer) error) (Ref, error) {
	draft, err := os.CreateTemp(s.drafts(), "")
	if err != nil {
		return Ref{}, err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	hash, size := sha256.New(), &counter{}
	redacted := s.redactor.Writer(io.MultiWriter(size, hash, draft))
	if err := errors.Join(produce(redacted), redacted.Close()); err != nil {
		return Ref{}, err
	}
	ref := Ref{Hash: hex.EncodeToString(hash.Sum(nil)), Size: size.n}
	if err := draft.Sync(); err != nil {
		return Ref{}, err
	}
	if err := os.Rename(draft.Name(), filepath.Join(s.dir, ref.Hash)); err != nil {
		return Ref{}, err
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return Ref{}, err
	}
	defer dir.Close()
	return ref, dir.Sync()
}

// Open returns a blob's content.
func (s *Store) Open(hash string) (io.ReadCloser, error) {
	if raw, err := hex.DecodeString(hash); err != nil || len(raw) != sha256.Size {
		return nil, fmt.Errorf("%q is not a blob's hash", hash)
	}
	return os.Open(filepath.Join(s.dir, hash))
}

func (s *Store) drafts() string { return filepath.Join(s.dir, "drafts") }

type counter struct{ n int64 }

func (c *counter) Write(p []byte) (int, error) {
	if c.n += int64(len(p)); c.n > MaxSize {
		return 0, ErrTooLarge
	}
	return len(p), nil
}
