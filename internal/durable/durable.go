// Package durable writes files that are whole or absent, whatever is killed, and that outlast a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write makes a file of what write puts in a draft beside it. It is for its owner alone, unless write changes its mode.
// Without replace, it fails with fs.ErrExist if the path is taken by then.
func Write(path string, replace bool, write func(draft *os.File) error) error {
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
	return SyncFolder(dir)
}

// WriteFile is Write for content that is at hand.
func WriteFile(path string, replace bool, content []byte, mode fs.FileMode) error {
	return Write(path, replace, func(draft *os.File) error {
		_, err := draft.Write(content)
		return errors.Join(err, draft.Chmod(mode))
	})
}

// claimAndRename is for file systems without hard links.
func claimAndRename(from, to string) error {
	claim, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), os.Rename(from, to))
}

// SyncFolder makes the names in a folder last. One that may not be read, or whose file system cannot sync it, is no error.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
