// Package files is the folder tree that a project's agents and its operator share.
// It knows nothing of grants: callers check those, on a path from Clean.
package files

import (
	"context"
	"encoding/base64"
	"io"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// MaxPage is the most entries that List returns at once.
const MaxPage = 1000

// File is a file or a folder.
type File = store.File

// Service keeps the files of all projects. It takes every path through Clean, and
// reports a caller's mistake as a *domain.Problem.
type Service struct {
	store *store.Store
	blobs *blob.Store
}

// New returns the service of a store.
func New(db *store.Store, blobs *blob.Store) *Service { return &Service{store: db, blobs: blobs} }

// Stat describes a file or a folder.
func (s *Service) Stat(ctx context.Context, project, path string) (File, error) {
	tree, path, err := s.locate(ctx, project, path)
	if err != nil {
		return File{}, err
	}
	return existing(ctx, tree, path)
}

// List returns a page of what is directly in a folder, by name. A limit of zero means MaxPage.
func (s *Service) List(ctx context.Context, project, folder, cursor string, limit int) (page store.Page[File], err error) {
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return page, domain.Problemf(domain.CodeInvalid, "%q is not a cursor", cursor).Then(`Pass the "next" of the page before, or none.`)
	}
	tree, folder, err := s.locate(ctx, project, folder)
	if err != nil {
		return page, err
	}
	found, err := existing(ctx, tree, folder)
	if err != nil {
		return page, err
	}
	if !found.Folder {
		return page, notFolder(folder).Then("Read it, or list the folder that it is in.")
	}
	if limit <= 0 || limit > MaxPage {
		limit = MaxPage
	}
	page.Items, err = tree.Children(ctx, folder, string(after), limit+1)
	if len(page.Items) > limit {
		page.Items, page.Next = page.Items[:limit], base64.RawURLEncoding.EncodeToString([]byte(page.Items[limit-1].Name))
	}
	return page, err
}

// Open returns a file and its content, which later writes do not change.
func (s *Service) Open(ctx context.Context, project, path string) (File, io.ReadCloser, error) {
	file, err := s.Stat(ctx, project, path)
	if err != nil {
		return File{}, nil, err
	}
	if file.Folder {
		return File{}, nil, notFile(file.Path).Then("List it, or name a file in it.")
	}
	content, err := s.blobs.Open(file.Hash)
	return file, content, err
}

func (s *Service) locate(ctx context.Context, project, path string) (store.FileTree, string, error) {
	path, err := Clean(path)
	if err != nil {
		return store.FileTree{}, "", err
	}
	tree, err := s.store.FileTree(ctx, project)
	return tree, path, err
}

func existing(ctx context.Context, tree store.FileTree, path string) (File, error) {
	file, found, err := tree.Find(ctx, path)
	if err == nil && !found {
		err = domain.Problemf(domain.CodeNotFound, "there is no file or folder %q", path).Then("List the folder above it to see what there is.")
	}
	return file, err
}

func notFolder(path string) *domain.Problem {
	return domain.Problemf(domain.CodeConflict, "%q is a file, not a folder", path)
}

func notFile(path string) *domain.Problem {
	return domain.Problemf(domain.CodeConflict, "%q is a folder, not a file", path)
}
