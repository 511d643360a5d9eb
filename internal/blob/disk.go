package blob

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agentos/internal/durable"
)

// disk is a folder with a file for each blob.
type disk string

func (d disk) keep(draft *os.File, ref Ref) error {
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), filepath.Join(string(d), ref.Hash)); err != nil {
		return err
	}
	return durable.SyncFolder(string(d))
}

func (d disk) open(hash string) (io.ReadCloser, int64, error) {
	file, err := os.Open(filepath.Join(string(d), hash))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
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

func (d disk) remove(hash string) error {
	if err := os.Remove(filepath.Join(string(d), hash)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
