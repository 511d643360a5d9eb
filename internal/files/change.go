package files

import (
	"context"
	"errors"
	"io"
	"path"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// Condition judges what is at a path, which is the zero File if nothing is. Its
// error refuses a change. It may be called more than once.
type Condition func(current File) error

// Always is the Condition that refuses nothing.
func Always(File) error { return nil }

// ErrTooLarge refuses a file past blob.MaxSize.
var ErrTooLarge = domain.Problemf(domain.CodeTooLarge, "the file is over the limit of 2 GiB").Then("Split it, or keep it elsewhere.")

// Write makes or replaces a file, and the folders above it. Readers see the old content or all of the new.
func (s *Service) Write(ctx context.Context, project, path string, content io.Reader, by string) (File, error) {
	return s.WriteIf(ctx, project, path, content, by, Always)
}

// WriteIf is Write, if allowed holds at the moment of the change.
func (s *Service) WriteIf(ctx context.Context, project, at string, content io.Reader, by string, allowed Condition) (File, error) {
	tree, at, err := s.locateNew(ctx, project, at)
	if err != nil {
		return File{}, err
	}
	// Checked first too, to refuse before a long upload and not after it.
	if _, err := roomForFile(ctx, tree, at, allowed); err != nil {
		return File{}, err
	}
	var start head
	ref, err := s.blobs.Write(func(w io.Writer) error {
		_, err := io.Copy(io.MultiWriter(w, &start), content)
		return errors.Join(err, ctx.Err())
	})
	if errors.Is(err, blob.ErrTooLarge) {
		return File{}, ErrTooLarge
	} else if err != nil {
		return File{}, err
	}
	file := File{
		Path: at, Name: path.Base(at), Size: ref.Size, MimeType: start.mimeType(at), Hash: ref.Hash, Redacted: ref.Redacted, UpdatedBy: by, UpdatedAt: now(),
	}
	return file, s.store.EditFiles(ctx, tree, func(ctx context.Context, edit store.FileEditor) error {
		missing, err := roomForFile(ctx, edit.FileTree, at, allowed)
		if err == nil {
			err = makeFolders(ctx, edit, missing, by)
		}
		if err == nil {
			err = keepIfHeld(ctx, edit, file)
		}
		if err != nil {
			return err
		}
		return edit.Put(ctx, file)
	})
}

// Mkdir makes a folder and those above it. One that is there already is no error.
func (s *Service) Mkdir(ctx context.Context, project, path, by string) error {
	tree, path, err := s.locateNew(ctx, project, path)
	if err != nil {
		return err
	}
	return s.store.EditFiles(ctx, tree, func(ctx context.Context, edit store.FileEditor) error {
		missing, err := missingFolders(ctx, edit.FileTree, path)
		if err != nil {
			return err
		}
		return makeFolders(ctx, edit, missing, by)
	})
}

// Delete removes a file or an empty folder, or with recursive a folder and all in it.
func (s *Service) Delete(ctx context.Context, project, path string, recursive bool) error {
	return s.DeleteIf(ctx, project, path, recursive, Always)
}

// DeleteIf is Delete, if allowed holds at the moment of the change.
func (s *Service) DeleteIf(ctx context.Context, project, path string, recursive bool, allowed Condition) error {
	tree, path, err := s.locate(ctx, project, path)
	if err != nil {
		return err
	}
	if path == "/" {
		return domain.Problemf(domain.CodeInvalid, "the root folder cannot be deleted").Then("Name a file or a folder in it.")
	}
	return s.store.EditFiles(ctx, tree, func(ctx context.Context, edit store.FileEditor) error {
		current, err := existing(ctx, edit.FileTree, path)
		if err == nil {
			err = allowed(current)
		}
		if err == nil {
			err = refuseIfHeld(ctx, edit.FileTree, project)
		}
		if err == nil && !recursive {
			err = requireEmpty(ctx, edit.FileTree, path)
		}
		if err != nil {
			return err
		}
		return edit.Remove(ctx, path, now())
	})
}

// locateNew refuses a path with a secret in it, as redacting it would name another file.
func (s *Service) locateNew(ctx context.Context, project, path string) (store.FileTree, string, error) {
	tree, path, err := s.locate(ctx, project, path)
	if err != nil {
		return tree, "", err
	}
	redacted, err := store.Redacted(s.store, path)
	if err == nil && redacted != path {
		err = domain.Problemf(domain.CodeInvalid, "the path %q holds a secret", redacted).Then("Choose another name.")
	}
	return tree, path, err
}

// roomForFile checks that a file may be put at a path, and returns the folders to make first.
func roomForFile(ctx context.Context, tree store.FileTree, at string, allowed Condition) ([]string, error) {
	current, _, err := tree.Find(ctx, at)
	if err != nil {
		return nil, err
	}
	if current.Folder {
		return nil, notFile(at).Then("Name a file in it.")
	}
	if err := allowed(current); err != nil {
		return nil, err
	}
	return missingFolders(ctx, tree, path.Dir(at))
}

// missingFolders returns those of folder and the ones above it that do not exist.
func missingFolders(ctx context.Context, tree store.FileTree, folder string) (missing []string, _ error) {
	for ; ; folder = path.Dir(folder) {
		switch current, found, err := tree.Find(ctx, folder); {
		case err != nil || current.Folder:
			return missing, err
		case found:
			return nil, notFolder(folder).Then("Choose another path, or delete that file first.")
		}
		missing = append(missing, folder)
	}
}

func makeFolders(ctx context.Context, edit store.FileEditor, folders []string, by string) error {
	for _, folder := range folders {
		if err := edit.Put(ctx, File{Path: folder, UpdatedBy: by, UpdatedAt: now()}); err != nil {
			return err
		}
	}
	return nil
}

func requireEmpty(ctx context.Context, tree store.FileTree, path string) error {
	children, err := tree.Children(ctx, path, "", 1)
	if len(children) > 0 {
		return domain.Problemf(domain.CodeConflict, "the folder %q is not empty", path).Then("Empty it first, or ask for a recursive delete.")
	}
	return err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
