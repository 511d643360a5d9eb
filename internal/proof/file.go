package proof

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteNew makes a file for its owner alone, which appears whole or not at all.
// Without replace, it fails with fs.ErrExist if the path is taken by then.
func WriteNew(path string, replace bool, write func(*os.File) error) error {
	dir := filepath.Dir(path)
	draft, err := os.CreateTemp(dir, ".agentos-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if replace {
		err = os.Rename(draft.Name(), path)
	} else if err = os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		err = claimAndRename(draft.Name(), path)
	}
	if err != nil {
		return err
	}
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // not every file system can
		_ = folder.Close()
	}
	return nil
}

// claimAndRename is for file systems without hard links.
func claimAndRename(from, to string) error {
	claim, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), os.Rename(from, to))
}

// spool returns a file in dir that has no name, so that nothing is left of it whatever is killed.
func spool(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".agentos-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
