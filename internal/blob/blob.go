// Package blob keeps content under its SHA-256, on disk or in an S3 bucket.
package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentos/internal/keyed"
	"agentos/internal/redact"
)

// MaxSize bounds one blob.
const MaxSize = 2 << 30

// ErrTooLarge refuses content past MaxSize.
var ErrTooLarge = errors.New("the content is over the limit of 2 GiB")

// Store holds blobs. All that enters it is redacted, and a blob is either whole or
// absent, whatever is killed.
type Store struct {
	shelf    shelf
	drafts   string // content waits here until its hash is known
	redactor *redact.Redactor
	keeping  keyed.Mutex // by hash: a blob does not expire while it is stored again
}

// shelf is where finished blobs are.
type shelf interface {
	// keep stores a whole draft durably, replacing any blob of that hash. It may move the file.
	keep(draft *os.File, ref Ref) error
	// open fails with fs.ErrNotExist if there is no such blob.
	open(hash string) (content io.ReadCloser, size int64, err error)
	// remove succeeds if there is no such blob.
	remove(hash string) error
	// written returns when a blob was last stored, or the zero time if there is none.
	written(hash string) (time.Time, error)
}

// Ref names a stored blob.
type Ref struct {
	Hash     string
	Size     int64
	Redacted bool // it differs from what was written
}

// Open keeps blobs in dir, and drops what a crash left half written. One process may use dir at a time.
func Open(dir string, redactor *redact.Redactor) (*Store, error) {
	s := &Store{shelf: disk(dir), drafts: filepath.Join(dir, "drafts"), redactor: redactor}
	if err := os.RemoveAll(s.drafts); err != nil {
		return nil, err
	}
	return s, os.MkdirAll(s.drafts, 0o700)
}

// Put stores content.
func (s *Store) Put(content []byte) (Ref, error) {
	return s.Write(func(w io.Writer) error {
		for piece := range slices.Chunk(content, 64<<10) { // the redactor makes two copies of what it is given
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// Write stores what produce writes, unless it fails.
func (s *Store) Write(produce func(io.Writer) error) (Ref, error) {
	var redacted *redact.Writer
	ref, err := s.write(func(w io.Writer) error {
		redacted = s.redactor.Writer(w)
		return errors.Join(produce(redacted), redacted.Close())
	})
	ref.Redacted = err == nil && redacted.Changed()
	return ref, err
}

func (s *Store) write(produce func(io.Writer) error) (Ref, error) {
	draft, err := os.CreateTemp(s.drafts, "")
	if err != nil {
		return Ref{}, err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	hash, size := sha256.New(), &counter{}
	if err := produce(io.MultiWriter(size, hash, draft)); err != nil {
		return Ref{}, err
	}
	ref := Ref{Hash: hex.EncodeToString(hash.Sum(nil)), Size: size.n}
	unlock, _ := s.keeping.Lock(context.Background(), ref.Hash) // it fails only with its context
	defer unlock()
	if err := s.shelf.keep(draft, ref); err != nil {
		return Ref{}, fmt.Errorf("store a blob: %w", err)
	}
	return ref, nil
}

// Open returns a blob's content, or fs.ErrNotExist. If the content has been damaged,
// reading fails with ErrCorrupt before it yields the last bytes.
func (s *Store) Open(hash string) (io.ReadCloser, error) {
	if err := checkHash(hash); err != nil {
		return nil, err
	}
	content, size, err := s.shelf.open(hash)
	if err != nil {
		return nil, fmt.Errorf("open the blob %s: %w", hash, err)
	}
	return &verified{ReadCloser: content, want: hash, left: size, hash: sha256.New()}, nil
}

func checkHash(hash string) error {
	if raw, err := hex.DecodeString(hash); err != nil || len(raw) != sha256.Size {
		return fmt.Errorf("%q is not a blob's hash", hash)
	}
	return nil
}

type counter struct{ n int64 }

func (c *counter) Write(p []byte) (int, error) {
	if c.n += int64(len(p)); c.n > MaxSize {
		return 0, ErrTooLarge
	}
	return len(p), nil
}
