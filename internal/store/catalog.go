package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// ProjectFile is a project's agentos.yml.
type ProjectFile struct {
	Version int64  // counts the saves
	Folder  string // where its relative paths start
	Content []byte
}

// ErrStale says that a project's file is no longer at the version that the caller read.
var ErrStale = errors.New("the project was changed meanwhile")

// SaveProject replaces the version of a project's file that file names, or creates the
// project if that is zero, and makes profiles its agents' latest. The file is stored as
// it is, so the caller must refuse one that Redact would alter.
func (s *Store) SaveProject(ctx context.Context, project domain.Project, file ProjectFile, profiles map[string]domain.Profile, now time.Time, also ...func(context.Context, *Tx) error) error {
	doc, err := s.encode(project)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.q.AddProject(ctx, project.Slug, doc); err != nil {
			return err
		}
		if err := tx.putProjectFile(ctx, project.Slug, file); err != nil {
			return err
		}
		if err := tx.q.UpdateProject(ctx, project.Slug, doc); err != nil {
			return err
		}
		if err := tx.addProfiles(ctx, project.Slug, profiles); err != nil {
			return err
		}
		for _, write := range also {
			if err := write(ctx, tx); err != nil {
				return err
			}
		}
		tx.topics = append(tx.topics, TopicProjects)
		return tx.Once(ctx, project.Slug, now)
	})
}

func (tx *Tx) putProjectFile(ctx context.Context, slug string, file ProjectFile) error {
	if file.Version == 0 {
		return staleUnless(tx.q.AddProjectFile(ctx, sqlgen.AddProjectFileParams{Project: slug, Folder: file.Folder, Content: file.Content}))
	}
	return staleUnless(tx.q.ReplaceProjectFile(ctx, sqlgen.ReplaceProjectFileParams{Project: slug, Version: file.Version, Folder: file.Folder, Content: file.Content}))
}

func staleUnless(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrStale
	}
	return err
}

// KeepProfiles makes profiles the latest of their agents, as an upgrade calls for
// when it changes what a version of a file means. It writes only if they are not.
func (s *Store) KeepProfiles(ctx context.Context, slug string, version int64, profiles map[string]domain.Profile) error {
	if next, err := newProfiles(ctx, s.reads, slug, profiles); err != nil || len(next) == 0 {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := staleUnless(tx.q.LockProjectFile(ctx, slug, version)); err != nil {
			return err
		}
		return tx.addProfiles(ctx, slug, profiles)
	})
}

// newProfiles returns, for each agent whose latest profile is another, the next place in its history.
func newProfiles(ctx context.Context, q *sqlgen.Queries, slug string, profiles map[string]domain.Profile) (map[string]int64, error) {
	next := make(map[string]int64, len(profiles))
	for agent := range profiles {
		next[agent] = 1
	}
	rows, err := q.LatestProfiles(ctx, slug)
	for _, latest := range rows {
		if profile, exists := profiles[latest.Agent]; exists && profile.ID != latest.ProfileID {
			next[latest.Agent] = latest.Seq + 1
		} else {
			delete(next, latest.Agent)
		}
	}
	return next, err
}

// addProfiles needs the lock on the project's file.
func (tx *Tx) addProfiles(ctx context.Context, slug string, profiles map[string]domain.Profile) error {
	next, err := newProfiles(ctx, tx.q, slug, profiles)
	if err != nil {
		return err
	}
	for agent, seq := range next {
		id := profiles[agent].ID
		doc, err := tx.store.encode(profiles[agent])
		if err == nil {
			err = tx.q.AddProfile(ctx, sqlgen.AddProfileParams{ID: id, Project: slug, Doc: doc})
		}
		if err == nil {
			err = tx.q.AddProfileHistory(ctx, sqlgen.AddProfileHistoryParams{Project: slug, Agent: agent, Seq: seq, ProfileID: id})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Redact returns text without the secrets that the store knows.
func (s *Store) Redact(text string) string { return s.redactor.String(text) }

func missingProject(err error, slug string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return domain.Problemf(domain.CodeNotFound, "there is no project %q", slug).
			Then("Create it with `agentos push`, or see what there is with: agentos project list")
	}
	return err
}

// Project returns a project.
func (s *Store) Project(ctx context.Context, slug string) (domain.Project, error) {
	project, err := decode[domain.Project](s.reads.GetProject(ctx, slug))
	return project, missingProject(err, slug)
}

// Projects returns all projects, by slug.
func (s *Store) Projects(ctx context.Context) ([]domain.Project, error) {
	return decodeAll[domain.Project](s.reads.ListProjects(ctx))
}

// ProjectVersion returns just the version of a project's file.
func (s *Store) ProjectVersion(ctx context.Context, slug string) (int64, error) {
	version, err := s.reads.ProjectVersion(ctx, slug)
	return version, missingProject(err, slug)
}

// ProjectFile returns a project's file.
func (s *Store) ProjectFile(ctx context.Context, slug string) (ProjectFile, error) {
	row, err := s.reads.GetProjectFile(ctx, slug)
	return ProjectFile(row), missingProject(err, slug)
}

// Profile returns a profile.
func (s *Store) Profile(ctx context.Context, id string) (domain.Profile, error) {
	return decode[domain.Profile](s.reads.GetProfile(ctx, id))
}

// ProfileHistory returns the profiles that an agent has had, oldest first.
func (s *Store) ProfileHistory(ctx context.Context, slug, agent string) ([]domain.Profile, error) {
	return decodeAll[domain.Profile](s.reads.ProfileHistory(ctx, slug, agent))
}
