package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"

	"agentos/internal/blob"
	"agentos/internal/repo"
	"agentos/internal/store"
)

// ErrNoKey says that none of the keys is the one that the backup was sealed with.
var ErrNoKey = errors.New("none of the keys opens the backup")

// Private returns the files of secrets, keys and settings, by their names in a home. The caller must check those.
func (a *Archive) Private(keys Keys) (files map[string][]byte, _ error) {
	sealed, err := a.read(privateFile)
	if err != nil {
		return nil, damaged(err)
	}
	content, err := age.Decrypt(bytes.NewReader(sealed), keys...)
	if len(keys) == 0 || errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, ErrNoKey
	}
	if err == nil {
		err = json.NewDecoder(content).Decode(&files)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return files, nil
}

// Public is what is left of Private without the key: the settings.
func (a *Archive) Public() (map[string][]byte, error) {
	settings, err := a.read(settingsFile)
	if err != nil {
		return nil, damaged(err)
	}
	return map[string][]byte{settingsFile: settings}, nil
}

// LoadDatabase makes a SQLite database at a path.
func (a *Archive) LoadDatabase(ctx context.Context, path string) error {
	return store.LoadDump(ctx, path, a.Schema, func(table string) (io.ReadCloser, error) { return a.open(tablesDir + table + tableSuffix) })
}

// LoadBlobs stores each as it was. They were redacted when they were first stored.
func (a *Archive) LoadBlobs(ctx context.Context, blobs *blob.Store) error {
	storing, ctx := errgroup.WithContext(ctx)
	storing.SetLimit(8) // each waits for the disk, or the bucket
	missing := a.missing()
	for name := range a.members {
		if hash, isBlob := strings.CutPrefix(name, blobsDir); isBlob && !missing[hash] {
			storing.Go(func() error {
				_, err := blobs.WriteSealed(func(w io.Writer) error { return a.copy(ctx, name, w) })
				return err
			})
		}
	}
	return storing.Wait()
}

// LoadMirrors makes each anew.
func (a *Archive) LoadMirrors(ctx context.Context, mirrors *repo.Mirrors, keys Keys) error {
	for name := range a.members {
		if id, isMirror := strings.CutPrefix(strings.TrimSuffix(name, sealedSuffix), mirrorsDir); isMirror {
			if err := a.loadMirror(ctx, name, mirrors.Get(id), keys); err != nil {
				return fmt.Errorf("load the mirror %s: %w", id, err)
			}
		}
	}
	return nil
}

func (a *Archive) loadMirror(ctx context.Context, name string, mirror repo.Mirror, keys Keys) error {
	sealed, err := a.open(name)
	if err != nil {
		return err
	}
	defer sealed.Close()
	content, err := age.Decrypt(sealed, keys...)
	if err != nil {
		return err
	}
	return mirror.Load(ctx, content)
}
