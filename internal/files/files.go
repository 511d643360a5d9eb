// Package files is the folder tree that a project's agents and its operator share.
package files

import (
	"agentos/internal/blob"
	"agentos/internal/store"
)

// Service keeps the files of all projects.
type Service struct{}

// New returns the service of a store.
func New(_ *store.Store, _ *blob.Store) *Service { return &Service{} }
