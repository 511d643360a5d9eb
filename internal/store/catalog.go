package store

import (
	"context"
	"database/sql"
	"errors"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// AddProject stores a project with its profiles. What exists already is left as it is.
func (s *Store) AddProject(ctx context.Context, project domain.Project, profiles ...domain.Profile) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		doc, err := s.encode(project)
		if err == nil {
			err = tx.q.AddProject(ctx, project.Slug, doc)
		}
		for i := 0; err == nil && i < len(profiles); i++ {
			if doc, err = s.encode(profiles[i]); err == nil {
				err = tx.q.AddProfile(ctx, sqlgen.AddProfileParams{ID: profiles[i].ID, Project: project.Slug, Doc: doc})
			}
		}
		return err
	})
}

// Project returns a project.
func (s *Store) Project(ctx context.Context, slug string) (domain.Project, error) {
	project, err := decode[domain.Project](s.reads.GetProject(ctx, slug))
	if errors.Is(err, sql.ErrNoRows) {
		err = domain.Problemf(domain.CodeNotFound, "there is no project %q", slug).Then("Leave the project out to use %q.", domain.DefaultProject)
	}
	return project, err
}

// Profile returns a profile.
func (s *Store) Profile(ctx context.Context, id string) (domain.Profile, error) {
	return decode[domain.Profile](s.reads.GetProfile(ctx, id))
}
