package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/minio/minio-go/v7"
)

// WriteSealed is Write for ciphertext, which redaction could only damage. The caller redacts before it encrypts.
func (s *Store) WriteSealed(produce func(io.Writer) error) (Ref, error) {
	return s.write(produce)
}

// RemoveSealed removes a blob that WriteSealed stored. Only those have a single owner,
// as no two encryptions are alike. It is safe to repeat.
func (s *Store) RemoveSealed(hash string) error {
	if err := checkHash(hash); err != nil {
		return err
	}
	return s.shelf.remove(hash)
}

func (d disk) remove(hash string) error {
	if err := os.Remove(filepath.Join(string(d), hash)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *bucket) remove(hash string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, hash), minio.RemoveObjectOptions{})
}

func (m moved) remove(hash string) error {
	return errors.Join(m.shelf.remove(hash), m.before.remove(hash))
}
