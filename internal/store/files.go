package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"path"
	"strings"
	"time"

	"agentos/internal/store/sqlgen"
)

// File is a file or a folder of a project.
type File struct {
	Path      string    `json:"path"`
	Name      string    `json:"name"`
	Folder    bool      `json:"folder"`
	Size      int64     `json:"size"`
	MimeType  string    `json:"mimeType,omitempty"`
	Hash      string    `json:"hash,omitempty" doc:"The content's SHA-256, which is also its ETag."`
	Redacted  bool      `json:"redacted,omitempty" doc:"A secret was removed, so the content is not what was written."`
	UpdatedBy string    `json:"updatedBy,omitempty"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

// FileTree reads one project's files. Its paths must be absolute and clean.
type FileTree struct {
	q       *sqlgen.Queries
	project string
}

// FileEditor changes a tree inside a transaction. Keeping it a tree is the caller's duty.
type FileEditor struct {
	FileTree
	tx *Tx
}

// FileTree returns the files of a project, which must exist.
func (s *Store) FileTree(ctx context.Context, project string) (FileTree, error) {
	_, err := s.Project(ctx, project)
	return FileTree{s.reads, project}, err
}

// EditFiles runs change in a transaction, while no other changes the same tree.
func (s *Store) EditFiles(ctx context.Context, tree FileTree, change func(context.Context, FileEditor) error) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.q.LockFileTree(ctx, tree.project); err != nil {
			return err
		}
		tx.topics = append(tx.topics, TopicFiles)
		return change(ctx, FileEditor{FileTree{tx.q, tree.project}, tx})
	})
}

// Find returns what is at a path. The root is always there.
func (t FileTree) Find(ctx context.Context, at string) (file File, found bool, err error) {
	if at == "/" {
		return File{Path: at, Folder: true}, true, nil
	}
	parent, name := path.Split(at)
	row, err := t.q.GetFile(ctx, sqlgen.GetFileParams{Project: t.project, Parent: []byte(parent), Name: []byte(name)})
	if errors.Is(err, sql.ErrNoRows) {
		return File{}, false, nil
	}
	return fileOf(row), err == nil, err
}

// Children lists what is directly in a folder, in byte order from after a name.
func (t FileTree) Children(ctx context.Context, folder, after string, most int) ([]File, error) {
	rows, err := t.q.ListFiles(ctx, sqlgen.ListFilesParams{
		Project: t.project, Parent: []byte(strings.TrimSuffix(folder, "/") + "/"), Most: int32(most),
		After: []byte(cmp.Or(after, "\x00")), // a driver may take no bytes for NULL
	})
	files := make([]File, len(rows))
	for i, row := range rows {
		files[i] = fileOf(row)
	}
	return files, err
}

// Put adds or replaces an entry, which is a folder if it has no hash.
func (e FileEditor) Put(ctx context.Context, file File) error {
	parent, name := path.Split(file.Path)
	if err := e.q.LoosenFile(ctx, sqlgen.LoosenFileParams{Project: e.project, Parent: []byte(parent), Name: []byte(name)}); err != nil {
		return err
	}
	return e.q.PutFile(ctx, sqlgen.PutFileParams{
		Project: e.project, Parent: []byte(parent), Name: []byte(name), Hash: file.Hash, Size: file.Size, MimeType: file.MimeType,
		Redacted: file.Redacted, UpdatedBy: e.tx.store.redactor.String(file.UpdatedBy), UpdatedAt: micros(file.UpdatedAt),
	})
}

// Remove deletes an entry and all that is below it.
func (e FileEditor) Remove(ctx context.Context, at string, now time.Time) error {
	if err := e.tx.Once(ctx, e.project, now); err != nil {
		return err
	}
	parent, name := path.Split(at)
	entry := sqlgen.DeleteFileParams{Project: e.project, Parent: []byte(parent), Name: []byte(name)}
	below := sqlgen.DeleteFilesBelowParams{Project: e.project, First: append([]byte(at), '/'), Beyond: append([]byte(at), '/'+1)}
	return cmp.Or(
		e.q.LoosenFile(ctx, sqlgen.LoosenFileParams(entry)), e.q.LoosenFilesBelow(ctx, sqlgen.LoosenFilesBelowParams(below)),
		e.q.DeleteFile(ctx, entry), e.q.DeleteFilesBelow(ctx, below),
	)
}

func fileOf(row sqlgen.File) File {
	return File{
		Path: string(row.Parent) + string(row.Name), Name: string(row.Name), Folder: row.Hash == "", Size: row.Size, MimeType: row.MimeType,
		Hash: row.Hash, Redacted: row.Redacted, UpdatedBy: row.UpdatedBy, UpdatedAt: time.UnixMicro(row.UpdatedAt).UTC(),
	}
}
