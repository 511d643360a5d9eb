package secret

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/crypto/chacha20poly1305"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// Folder keeps small private files. Each is whole or absent, whatever is killed.
type Folder interface {
	// Read fails with fs.ErrNotExist.
	Read(name string) ([]byte, error)
	// Write fails with fs.ErrExist if the file is there, unless it is to replace it.
	Write(name string, content []byte, replace bool) error
	// Remove succeeds if there is no such file.
	Remove(name string) error
	// In returns a folder within it.
	In(name string) Folder
	fmt.Stringer
}

// Disk is a Folder on this machine, for its owner alone. It is made on first use.
type Disk string

func (d Disk) String() string { return string(d) }

// In implements Folder.
func (d Disk) In(name string) Folder { return Disk(filepath.Join(string(d), name)) }

// Read implements Folder.
func (d Disk) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(string(d), name)) }

// Write implements Folder.
func (d Disk) Write(name string, content []byte, replace bool) error {
	if err := errors.Join(os.MkdirAll(string(d), 0o700), syncFolder(filepath.Dir(string(d)))); err != nil {
		return err
	}
	draft, err := os.CreateTemp(string(d), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	place := os.Link
	if replace {
		place = os.Rename
	}
	if err := place(draft.Name(), filepath.Join(string(d), name)); err != nil {
		return err
	}
	return syncFolder(string(d))
}

// Remove implements Folder.
func (d Disk) Remove(name string) error {
	if err := os.Remove(filepath.Join(string(d), name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// ErrOtherKey is the failure to read a shared file with a key that it was not written with.
var ErrOtherKey = errors.New("it was not written with this cluster key, or was changed")

// minClusterKey is what `openssl rand -hex 16` prints.
const minClusterKey = 32

// shared is a Folder in the database. Each file is encrypted together with its name, under a key that only the nodes have.
type shared struct {
	db     *store.Store
	cipher cipher.AEAD
	path   string
}

// Shared returns the folder of a cluster's nodes.
func Shared(db *store.Store, key string) (Folder, error) {
	if len(key) < minClusterKey {
		return nil, domain.Problemf(domain.CodeSettings, "AGENTOS_CLUSTER_KEY has fewer than %d characters", minClusterKey).Then("Make one with: openssl rand -hex 32")
	}
	sum := sha256.Sum256([]byte(key))
	aead, err := chacha20poly1305.NewX(sum[:])
	return shared{db: db, cipher: aead}, err
}

func (s shared) String() string { return path.Join("shared_files", s.path) + " in the database" }

func (s shared) In(name string) Folder {
	s.path = path.Join(s.path, name)
	return s
}

func (s shared) Read(name string) ([]byte, error) {
	name = path.Join(s.path, name)
	sealed, err := s.db.SharedFile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	if n := s.cipher.NonceSize(); len(sealed) >= n {
		if content, err := s.cipher.Open(nil, sealed[:n], sealed[n:], []byte(name)); err == nil {
			return content, nil
		}
	}
	return nil, ErrOtherKey
}

func (s shared) Write(name string, content []byte, replace bool) error {
	name = path.Join(s.path, name)
	nonce := make([]byte, s.cipher.NonceSize())
	_, _ = rand.Read(nonce) // it never fails
	return s.db.PutSharedFile(context.Background(), name, s.cipher.Seal(nonce, nonce, content, []byte(name)), replace)
}

func (s shared) Remove(name string) error {
	return s.db.DeleteSharedFile(context.Background(), path.Join(s.path, name))
}
