package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentos/internal/durable"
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
	if err := errors.Join(os.MkdirAll(string(d), 0o700), durable.SyncFolder(filepath.Dir(string(d)))); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(string(d), name), replace, content, 0o600)
}

// Remove implements Folder.
func (d Disk) Remove(name string) error {
	if err := os.Remove(filepath.Join(string(d), name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
