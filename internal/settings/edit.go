package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentos/internal/domain"
	"agentos/internal/durable"
)

// Path is where the file is, or would be.
func (f *File) Path() string { return f.path }

// Defaults are the settings with no file.
func (f *File) Defaults() Settings {
	s, _ := Parse(nil, f.defaults) // there is nothing to be wrong
	return s
}

// Edit replaces the file with what change makes of it, if that is valid. A crash leaves the old file or the new one.
func (f *File) Edit(change func(content []byte) ([]byte, error)) error {
	f.editing.Lock()
	defer f.editing.Unlock()
	if f.cluster != nil {
		return f.editShared(change)
	}
	path, err := filepath.EvalSymlinks(f.path)
	var content []byte
	if errors.Is(err, fs.ErrNotExist) {
		path = f.path
	} else if content, err = os.ReadFile(path); err != nil {
		return err
	}
	if content, err = f.changed(content, change); err != nil {
		return err
	}
	if err := durable.WriteFile(path, true, content, 0o600); err != nil {
		return domain.Problemf(domain.CodeSettings, "cannot write the settings: %v", err).Then("Change %s by hand.", f.path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stamp = "" // two edits can have the same size and time
	return nil
}

func (f *File) changed(content []byte, change func([]byte) ([]byte, error)) ([]byte, error) {
	content, err := change(content)
	if err != nil {
		return nil, err
	}
	if _, err := Parse(content, f.defaults); err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the settings would not be valid: %v", err).Then("Nothing was changed. docs/configuration.md lists the keys.")
	}
	return content, nil
}
