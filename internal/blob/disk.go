package blob

import (
	"errors"
	"io"
	"os"
	"path/filepath"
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
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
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
