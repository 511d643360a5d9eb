package blob

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/minio/minio-go/v7"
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

func (d disk) written(hash string) (time.Time, error) {
	info, err := os.Stat(filepath.Join(string(d), hash))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

func (b *bucket) written(hash string) (time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	info, err := b.client.StatObject(ctx, b.name, path.Join(b.prefix, hash), minio.StatObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return time.Time{}, nil
	}
	return info.LastModified, err
}

func (m moved) written(hash string) (time.Time, error) {
	written, err := m.shelf.written(hash)
	if err == nil && written.IsZero() {
		return m.before.written(hash)
	}
	return written, err
}
