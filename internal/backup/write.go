package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/repo"
	"agentos/internal/retain"
	"agentos/internal/store"
)

// Service makes one server's backups. It keeps none, and needs no room on the server's disk.
type Service struct {
	Store    *store.Store
	Blobs    *blob.Store
	Mirrors  *repo.Mirrors
	Pruner   *retain.Pruner
	Redactor *redact.Redactor
	// Private reads the files of secrets, keys and settings, by their names in a home.
	Private func(context.Context) (map[string][]byte, error)
	Seal    Seal
	// Key says where Seal's key is.
	Key     string
	Version string
	Now     func() time.Time
}

// FileName is that of a backup made at a time. Such names sort by age.
func FileName(at time.Time) string { return at.UTC().Format(NameLayout) }

// NameLayout is FileName's, for time.Parse.
const NameLayout = "agentos-2006-01-02T150405Z.zip"

// EnsureKey makes the key if there is none, and finds one that is damaged.
func (s *Service) EnsureKey() error {
	if _, err := s.Seal(io.Discard); err != nil {
		return domain.Problemf(domain.CodeSettings, "no backup can be sealed: %v", err).Then("Put your copy of the key back, or move the file away to get a new key.")
	}
	return nil
}

// Begin fixes the moment of a backup, after any other is done. The caller must call write, once.
// Work goes on meanwhile. Only pruning waits, so all that the rows refer to is still there when its turn comes.
func (s *Service) Begin(ctx context.Context) (write func(io.Writer) error, _ error) {
	if err := s.EnsureKey(); err != nil {
		return nil, err
	}
	resume, err := s.Pruner.Suspend(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{Service: s, digest: digest{sha256.New()}, written: map[string]bool{}}
	w.manifest = Manifest{Format: domain.Format, Version: s.Version, CreatedAt: s.Now(), Key: s.Key}
	if w.snapshot, err = s.Store.Snapshot(ctx); err != nil {
		resume()
		return nil, err
	}
	return func(to io.Writer) error {
		defer resume()
		defer w.snapshot.Close()
		w.zip = zip.NewWriter(until{ctx, to})
		for _, step := range []func(context.Context) error{w.private, w.database, w.mirrors, w.finish} {
			if err := step(ctx); err != nil {
				return fmt.Errorf("make a backup: %w", err)
			}
		}
		return nil
	}, nil
}

type writer struct {
	*Service
	snapshot *store.Snapshot
	zip      *zip.Writer
	digest   digest
	manifest Manifest
	written  map[string]bool // blobs
}

func (w *writer) create(name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: w.manifest.CreatedAt}
	if header.SetMode(0o600); strings.HasSuffix(name, sealedSuffix) {
		header.Method = zip.Store
	}
	return w.zip.CreateHeader(header)
}

func (w *writer) add(name string, write func(io.Writer) error) error {
	member, err := w.create(name)
	if err == nil {
		_, err = w.digest.add(name, func(hash io.Writer) error { return write(io.MultiWriter(hash, member)) })
	}
	return err
}

func (w *writer) addSealed(name string, write func(io.Writer) error) error {
	return w.add(name, func(member io.Writer) error {
		sealing, err := w.Seal(member)
		if err != nil {
			return err
		}
		return cmp.Or(write(sealing), sealing.Close())
	})
}

// private comes first, to be as near to the snapshot's moment as it can.
func (w *writer) private(ctx context.Context) error {
	files, err := w.Private(ctx)
	if err != nil {
		return err
	}
	if err := w.addSealed(privateFile, func(to io.Writer) error { return json.NewEncoder(to).Encode(files) }); err != nil {
		return err
	}
	// Budgets and policies must come back even without the key.
	return w.add(settingsFile, func(to io.Writer) error {
		_, err := to.Write(w.Redactor.Bytes(files[settingsFile]))
		return err
	})
}

// database writes the tables, and the blobs that they refer to.
func (w *writer) database(ctx context.Context) error {
	w.manifest.Schema, w.manifest.Runs = w.snapshot.Schema, w.snapshot.Runs
	// An agent that has just replaced a checkpoint loses only its conversation if this backup is restored.
	interim, err := w.snapshot.InterimBlobs(ctx)
	for i := 0; err == nil && i < len(interim); i++ {
		if err = w.blob(interim[i]); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if err := w.snapshot.Dump(ctx, func(table string, write func(io.Writer) error) error {
		return w.add(tablesDir+table+tableSuffix, write)
	}); err != nil {
		return err
	}
	hashes, err := w.snapshot.Blobs(ctx)
	w.snapshot.Close()
	for i := 0; err == nil && i < len(hashes); i++ {
		if err = w.blob(hashes[i]); errors.Is(err, fs.ErrNotExist) {
			err = w.lacks(hashes[i], err)
		}
	}
	return err
}

func (w *writer) blob(hash string) error {
	if w.written[hash] {
		return nil
	}
	content, err := w.Blobs.Open(hash)
	if err != nil {
		return err
	}
	defer content.Close()
	w.written[hash] = true
	err = w.add(blobsDir+hash, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
	if errors.Is(err, blob.ErrCorrupt) {
		return w.lacks(hash, err)
	}
	w.manifest.Blobs++
	return err
}

// lacks reports a lost blob and goes on, or one would rule out every later backup.
func (w *writer) lacks(hash string, cause error) error {
	slog.Warn("a backup lacks a blob", "error", cause)
	w.manifest.Missing = append(w.manifest.Missing, hash)
	return nil
}

// mirrors comes after the snapshot, and a commit is kept before any row names it.
func (w *writer) mirrors(ctx context.Context) error {
	mirrors, err := w.Mirrors.Gather(ctx)
	for i := 0; err == nil && i < len(mirrors); i++ {
		err = w.addSealed(mirrorsDir+mirrors[i].ID()+sealedSuffix, func(to io.Writer) error {
			commits, err := mirrors[i].Dump(ctx, to)
			if w.manifest.Commits += commits; err != nil {
				return fmt.Errorf("the mirror %s: %w", mirrors[i].ID(), err)
			}
			return nil
		})
	}
	return err
}

func (w *writer) finish(context.Context) error {
	w.manifest.Digest = w.digest.String()
	member, err := w.create(manifestFile)
	if err == nil {
		err = json.NewEncoder(member).Encode(w.manifest)
	}
	if err != nil {
		return err
	}
	return w.zip.Close()
}
