package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
)

// Outcome says what a push or an edit did, or would do.
type Outcome struct {
	Project  string           `json:"project"`
	Revision string           `json:"revision" doc:"Names the file's bytes."`
	Created  bool             `json:"created"`
	Changed  bool             `json:"changed" doc:"The file differs, if only in a comment."`
	DryRun   bool             `json:"dryRun,omitempty"`
	Changes  []catalog.Change `json:"changes"`
	Notes    []string         `json:"notes,omitempty" doc:"What the file asks for that has no effect."`
}

// Push is a whole file from the operator.
type Push struct {
	Content []byte
	Folder  string // where the file lies
	// Seen are revisions that the sender knows. The push replaces no other, unless it is forced.
	Seen   []string
	Force  bool
	DryRun bool
}

// Push replaces a project's file, or creates the project.
func (s *Service) Push(ctx context.Context, slug string, push Push) (Outcome, error) {
	return s.change(ctx, slug, push.DryRun, func(old store.ProjectFile) (store.ProjectFile, error) {
		nothingLost := old.Version == 0 || bytes.Equal(old.Content, push.Content) || bytes.Equal(old.Content, catalog.Blank(slug))
		if !nothingLost && !push.Force && !slices.Contains(push.Seen, catalog.Revision(old.Content)) {
			return old, domain.Problemf(domain.CodeConflict, "the project %q has changes on the server that this copy of %s has not seen", slug, catalog.FileName).
				Then("Get them with `agentos pull`, or overwrite them with `agentos push --force`; add --dry-run to see what would be lost.")
		}
		return store.ProjectFile{Content: push.Content, Folder: push.Folder}, nil
	})
}

// Create makes a project with only the built-in entries. name may be empty.
func (s *Service) Create(ctx context.Context, slug, name string) (Outcome, error) {
	return s.change(ctx, slug, false, func(old store.ProjectFile) (file store.ProjectFile, err error) {
		if old.Version > 0 {
			return old, domain.Problemf(domain.CodeConflict, "the project %q exists already", slug).Then("Get its file with: agentos pull --project %s", slug)
		}
		if file.Content = catalog.Blank(slug); name != "" {
			file.Content, err = yamldoc.Set(catalog.FileName, file.Content, []string{"name"}, name)
		}
		return file, err
	})
}

// rewrite makes a project's next file from its present one, whose Version is zero if
// there is none. It is called again if another node changes the project first.
type rewrite func(old store.ProjectFile) (store.ProjectFile, error)

func (s *Service) change(ctx context.Context, slug string, dryRun bool, next rewrite) (Outcome, error) {
	if !catalog.ValidSlug(slug) {
		return Outcome{}, domain.Problemf(domain.CodeInvalid, "%s cannot name a project: %s", yamldoc.Quote(slug), catalog.SlugRule).Then("Choose one such as my-app.")
	}
	unlock, err := s.changing.Lock(ctx, slug)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	for {
		if outcome, err := s.tryChange(ctx, slug, dryRun, next); !errors.Is(err, store.ErrStale) {
			return outcome, err
		}
	}
}

func (s *Service) tryChange(ctx context.Context, slug string, dryRun bool, next rewrite) (Outcome, error) {
	old, err := s.store.ProjectFile(ctx, slug)
	if err != nil && !domain.HasCode(err, domain.CodeNotFound) {
		return Outcome{}, err
	}
	file, err := next(old)
	if err != nil {
		return Outcome{}, err
	}
	after, err := s.check(slug, file)
	if err != nil {
		return Outcome{}, err
	}
	file.Version, file.Folder = old.Version, after.Folder
	outcome := Outcome{
		Project: slug, Revision: after.Revision, Created: old.Version == 0, DryRun: dryRun, Notes: after.Notes,
		Changed: !bytes.Equal(old.Content, file.Content) || old.Folder != file.Folder,
	}
	before, err := catalog.Load(old.Content, old.Folder)
	if err != nil { // there is no file, or it is for another version of AgentOS
		if before, err = catalog.Load(catalog.Blank(slug), ""); err != nil {
			return Outcome{}, err
		}
	}
	outcome.Changes = catalog.Compare(before, after)
	switch {
	case dryRun:
		return outcome, nil
	case !outcome.Changed:
		return outcome, s.store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Once(ctx, slug, s.now()) })
	}
	project, err := s.store.Project(ctx, slug)
	if domain.HasCode(err, domain.CodeNotFound) {
		project = domain.Project{Slug: slug, CreatedAt: s.now()}
	} else if err != nil {
		return Outcome{}, err
	}
	project.Name = after.Name
	return outcome, s.store.SaveProject(ctx, project, file, after.Agents, s.now())
}

// check loads a file that is to be stored. Secrets come first, so that no other message can repeat one.
func (s *Service) check(slug string, file store.ProjectFile) (*Catalog, error) {
	const next = "Write the secret's name in its place. If the file was shared, replace the secret."
	text := domain.SavedText(file.Content)
	if clean := s.store.Redact(text); clean != text {
		same := 0
		for same < min(len(text), len(clean)) && text[same] == clean[same] {
			same++
		}
		return nil, domain.Problemf(domain.CodeInvalid, "%s:%d: this line holds a secret's value", catalog.FileName, strings.Count(text[:same], "\n")+1).Then(next)
	}
	loaded, err := catalog.Load(file.Content, file.Folder)
	if err != nil {
		return nil, err
	}
	// YAML's escapes and folded lines can spell a secret that the text does not show.
	values, err := json.Marshal(loaded.File)
	switch {
	case err != nil:
		return nil, err
	case s.store.Redact(string(values)) != string(values):
		return nil, domain.Problemf(domain.CodeInvalid, "a value in %s holds a secret", catalog.FileName).Then(next)
	case loaded.Slug != slug:
		return nil, domain.Problemf(domain.CodeInvalid, "%s is for the project %q, not %q", catalog.FileName, loaded.Slug, slug).Then("Change its project key, or push it to %q.", loaded.Slug)
	}
	return loaded, nil
}
