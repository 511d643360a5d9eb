package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentos/internal/domain"
)

// Reopen starts a fresh sandbox, with no door and no service, on a volume that an
// agent has left. It returns nil if there is no volume, or no agent ever had it.
func (m *Manager) Reopen(ctx context.Context, r Request) (*Sandbox, error) {
	// The volume comes first: an image that cannot be had may be why there is none.
	place, err := m.Targets.Get(r.Target)
	if err != nil {
		return nil, err
	}
	if exists, err := place.Target.Has(ctx, r.Volume); !exists {
		return nil, err
	}
	if err := m.place(ctx, &r); err != nil {
		return nil, err
	}
	limits := r.limits
	limits.DiskBytes = 0 // a full disk may be why the agent ended
	r.Programs, r.Access = nil, Access{}
	s, err := m.start(ctx, r, nil, limits)
	if err != nil {
		return nil, err
	}
	var state strings.Builder
	if s.ReadFile(ctx, stateFile, int64(len(unready)), &state) == nil && state.String() == unready {
		s.Close()
		return nil, nil
	}
	return s, nil
}

// Commit brings everything in a reopened sandbox's checkout into the mirror, as
// commits that follow from the one that it started at. It returns the last of
// them, or "" if no file changed.
func (m *Manager) Commit(ctx context.Context, s *Sandbox, c domain.Checkout, message string) (string, error) {
	repos, err := m.nested(ctx, c, s.request.Commits[c.Repo.Name])
	if err != nil {
		return "", err
	}
	commit, firstErr := s.commit(ctx, repos, message, "")
	if firstErr == nil || ctx.Err() != nil {
		return commit, firstErr
	}
	// The agent may have damaged or removed .git. Its files are what counts.
	s.request.Log.Warn("the agent's git history is unusable, so its files are kept as one commit: %v", firstErr)
	if _, err := s.exec(ctx, own{script: `chmod -R u+rwX "$1"; true`, args: []string{c.Mount}}); err != nil {
		return "", err
	}
	if err := s.clone(ctx, repos[0]); err != nil {
		return "", errors.Join(firstErr, err)
	}
	return s.commit(ctx, repos, message, "")
}

// commit runs the script of that name, which says what last is.
func (s *Sandbox) commit(ctx context.Context, repos []placed, message, last string) (string, error) {
	top := repos[0]
	args := []string{top.commit, message, last}
	for _, submodule := range repos[1:] {
		args = append(args, submodule.path, submodule.commit)
	}
	out, err := s.exec(ctx, own{script: script("commit"), args: args, dir: top.dir})
	commit := strings.TrimSpace(out)
	if err != nil || commit == "" {
		return "", err
	}
	if commit == last {
		return last, nil
	}
	if err := s.send(ctx, top, commit); err != nil {
		return "", err
	}
	if !top.mirror.Descends(ctx, commit, top.commit) {
		return "", errors.New("the work does not follow from the commit that it started at")
	}
	return commit, nil
}

// send brings a commit from a repository in the sandbox into its mirror.
func (s *Sandbox) send(ctx context.Context, p placed, commit string) error {
	return Pipe(func(pack io.Writer) error {
		revisions := strings.NewReader(fmt.Sprintf("%s\n^%s\n", commit, p.commit))
		_, err := s.exec(ctx, own{script: "exec git pack-objects --revs --stdout --quiet", dir: p.dir, stdin: revisions, stdout: pack})
		return err
	}, func(pack io.Reader) error { return p.mirror.Absorb(ctx, pack, commit) })
}

// SubmodulePatches returns, by path, what an agent changed inside submodules.
// The repository's own branch cannot carry that.
func (m *Manager) SubmodulePatches(ctx context.Context, s *Sandbox, c domain.Checkout) (map[string]string, error) {
	repos, err := m.nested(ctx, c, s.request.Commits[c.Repo.Name])
	if err != nil {
		return nil, err
	}
	const diff = `cd "$1" 2>/dev/null && [ -e .git ] || exit 0; git add --all && git diff-index --cached --patch --binary "$2"`
	patches := map[string]string{}
	for _, submodule := range repos[1:] {
		patch, diffErr := s.exec(ctx, own{script: diff, args: []string{submodule.dir, submodule.commit}})
		if err = errors.Join(err, diffErr); patch != "" {
			patches[submodule.path] = patch
		}
	}
	return patches, err
}
