package secret

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"path"

	"golang.org/x/crypto/chacha20poly1305"

	"agentos/internal/domain"
	"agentos/internal/store"
)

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
