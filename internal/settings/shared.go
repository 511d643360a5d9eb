package settings

import (
	"context"
	"errors"
	"io/fs"

	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// FileName is that of the settings in a home, and in a cluster's folder.
const FileName = "config.yml"

// cluster is where the settings are kept when they are all nodes'.
type cluster struct {
	folder secret.Folder
	db     *store.Store
}

// OpenShared reads a cluster's settings. Call Reload when another node may have changed them.
func OpenShared(folder secret.Folder, db *store.Store) (*File, error) {
	f := &File{path: FileName + " of the cluster", defaults: Defaults(machineMemory()), cluster: &cluster{folder, db}}
	return f, f.Reload()
}

func (c *cluster) read() ([]byte, error) {
	content, err := c.folder.Read(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return content, err
}

// Reload reads a cluster's settings again. If it fails, the last ones stay.
func (f *File) Reload() error {
	f.editing.Lock()
	defer f.editing.Unlock()
	content, err := f.cluster.read()
	if err != nil {
		return err
	}
	return f.take(content)
}

func (f *File) take(content []byte) error {
	s, err := Parse(content, f.defaults)
	if err != nil {
		return domain.Problemf(domain.CodeSettings, "%s: %v", f.path, err).Then("Run the same release of agentos on every node.")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current = s
	return nil
}

func (f *File) editShared(change func(content []byte) ([]byte, error)) error {
	unlock, err := f.cluster.db.Exclusive(context.Background(), FileName)
	if err != nil {
		return err
	}
	defer unlock()
	content, err := f.cluster.read()
	if err == nil {
		content, err = f.changed(content, change)
	}
	if err == nil {
		err = f.cluster.folder.Write(FileName, content, true)
	}
	if err != nil {
		return err
	}
	return f.take(content)
}
