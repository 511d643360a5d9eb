package workspace

import (
	"context"
	"io"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

// Snapshot is Commit for a sandbox in which an agent is at work: it changes no file,
// index or ref there. last is the snapshot before, or the commit that the sandbox
// started at. It is returned again if nothing has changed since.
func (m *Manager) Snapshot(ctx context.Context, s *Sandbox, c domain.Checkout, message, last string) (string, error) {
	repos, err := m.nested(ctx, c, s.request.Commits[c.Repo.Name])
	if err != nil {
		return "", err
	}
	commit, err := s.commit(ctx, repos, message, last)
	if commit == "" && err == nil {
		commit = repos[0].commit
	}
	return commit, err
}

// Lines counts the whole lines of a file. A missing file has none.
func (s *Sandbox) Lines(ctx context.Context, file string) (int, error) {
	out, err := s.exec(ctx, own{script: `if [ -f "$1" ]; then wc -l <"$1"; else echo 0; fi`, args: []string{file}})
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
}

// ReadLines writes the first lines of a file that may be growing. It fails past limit bytes.
func (s *Sandbox) ReadLines(ctx context.Context, file string, lines, limit int, to io.Writer) error {
	_, err := s.exec(ctx, own{script: `exec head -n "$2" "$1"`, args: []string{file, strconv.Itoa(lines)}, stdout: &limited{to: to, limit: limit}})
	return err
}
