package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"agentos/internal/domain"
	"agentos/internal/durable"
	"agentos/internal/home"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
)

const projectFile = catalog.FileName

// projectHere returns the slug in ./agentos.yml, or the default one if there is no such file. It takes nothing else from it.
func projectHere() (string, error) {
	content, err := readBounded(projectFile)
	if errors.Is(err, fs.ErrNotExist) {
		return domain.DefaultProject, nil
	}
	if err != nil {
		return "", err
	}
	return catalog.Slug(content)
}

// readBounded reads a file that is to become part of a project.
func readBounded(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, yamldoc.MaxSize+1))
	if len(content) > yamldoc.MaxSize {
		return nil, yamldoc.TooLarge(name)
	}
	return content, err
}

// replaceFile writes a file whole or not at all. It follows a link, and keeps the permissions.
func replaceFile(name string, content []byte) error {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	return durable.WriteFile(name, true, content, mode)
}

// workingCopy is ./agentos.yml as a copy of one project on one server.
type workingCopy struct {
	folder string
	// record holds the revision at which the two last agreed. It is in the user's
	// state folder, as nothing may be added to the operator's repository.
	record string
}

func workingCopyOf(c *connection, slug string) (workingCopy, error) {
	state, homeErr := home.Find()
	folder, err := os.Getwd()
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	server := c.URL
	if c.home != "" {
		server = "local" // its port may differ at every start
	}
	return workingCopy{folder, filepath.Join(state.Path("seen"), domain.Hash(server, slug, folder))}, errors.Join(homeErr, err)
}

// agreed returns the recorded revision, or "".
func (w workingCopy) agreed() string {
	revision, _ := os.ReadFile(w.record) // without it, push and pull only refuse more
	return string(revision)
}

// seen returns the revisions that this copy grew from. The committed one lets a fresh clone push.
func (w workingCopy) seen(ctx context.Context) []string {
	revisions := []string{w.agreed()}
	if committed, err := exec.CommandContext(ctx, "git", "cat-file", "blob", "HEAD:./"+projectFile).Output(); err == nil {
		revisions = append(revisions, catalog.Revision(committed))
	}
	return revisions
}

// agree records a revision. The push or pull has happened by then, so a failure is only told.
func (s *session) agree(w workingCopy, revision string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(w.record), 0o700), replaceFile(w.record, []byte(revision))); err != nil {
		s.notice("Could not record what this copy has seen, so the next push may need --force: %v", err)
	}
}
