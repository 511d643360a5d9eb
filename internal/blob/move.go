package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Upload copies into the bucket what the disk held before there was one, and returns how many blobs that is.
func (s *Store) Upload(ctx context.Context) (count int, _ error) {
	m, hasBucket := s.shelf.(moved)
	if !hasBucket {
		return 0, nil
	}
	dir := filepath.Dir(s.drafts)
	files, err := os.ReadDir(dir)
	for i := 0; err == nil && i < len(files); i++ {
		if hash := files[i].Name(); checkHash(hash) == nil {
			err = errors.Join(upload(m.shelf, filepath.Join(dir, hash), hash), ctx.Err())
			count++
		}
	}
	return count, err
}

func upload(to shelf, path, hash string) error {
	if written, err := to.written(hash); err != nil || !written.IsZero() {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return to.keep(file, Ref{Hash: hash, Size: info.Size()})
}

// moved is a shelf that took over from another.
type moved struct {
	shelf
	before shelf
}

func (m moved) open(hash string) (io.ReadCloser, int64, error) {
	content, size, err := m.shelf.open(hash)
	if errors.Is(err, fs.ErrNotExist) {
		return m.before.open(hash)
	}
	return content, size, err
}

func (m moved) written(hash string) (time.Time, error) {
	written, err := m.shelf.written(hash)
	if err == nil && written.IsZero() {
		return m.before.written(hash)
	}
	return written, err
}

func (m moved) remove(hash string) error {
	return errors.Join(m.shelf.remove(hash), m.before.remove(hash))
}
