package project

import "context"

// Loaded is Current for a caller inside a transaction, as loading a project may write. It reports false unless the
// project's present version is loaded already. The catalog of one that cannot be read is nil.
func (s *Service) Loaded(ctx context.Context, slug string) (*Catalog, bool) {
	version, err := s.store.ProjectVersion(ctx, slug)
	if known := s.cached(slug, version); err == nil && known != nil {
		return known.catalog, true
	}
	return nil, false
}
