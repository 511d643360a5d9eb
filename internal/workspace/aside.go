package workspace

import (
	"context"
	"strings"

	"agentos/internal/domain"
)

// maxAside bounds the stashes and branches that are kept of one repository.
const maxAside = 50

// SetAside brings into the mirror the stashes and branches of a reopened sandbox that commit does not hold.
func (m *Manager) SetAside(ctx context.Context, s *Sandbox, c domain.Checkout, commit string) ([]domain.Aside, error) {
	listed, err := s.exec(ctx, own{script: script("aside"), args: []string{commit}, dir: c.Mount})
	if err != nil {
		return nil, err
	}
	top := placed{dir: c.Mount, mirror: m.Mirrors.Get(c.Repo.ID), commit: s.request.Commits[c.Repo.Name]}
	var kept []domain.Aside
	for line := range strings.Lines(listed) {
		id, ref, found := strings.Cut(strings.TrimSpace(line), " ")
		if !found {
			continue
		}
		if len(kept) == maxAside {
			s.request.Log.Warn("the agent left more than %d stashes and branches; the rest are not kept", maxAside)
			break
		}
		if err := s.send(ctx, top, id); err != nil {
			return kept, err
		}
		kept = append(kept, domain.Aside{Repo: c.Repo.Name, Ref: ref, Commit: id})
	}
	return kept, nil
}

// restore gives a new sandbox the stashes and branches that the last agent left.
func (m *Manager) restore(ctx context.Context, s *Sandbox, c domain.Checkout) error {
	const put = `set -e; git index-pack --stdin >/dev/null
		case $2 in
		refs/stash) git stash store --quiet --message "$(git log -1 --format=%s "$1")" "$1" ;;
		refs/heads/work) git update-ref "refs/heads/work-$(git rev-parse --short "$1")" "$1" ;;
		*) git update-ref "$2" "$1" ;;
		esac`
	for _, aside := range s.request.Aside {
		if aside.Repo != c.Repo.Name {
			continue
		}
		from := placed{mirror: m.Mirrors.Get(c.Repo.ID), commit: aside.Commit}
		if err := s.receive(ctx, from, s.request.Commits[c.Repo.Name], own{script: put, args: []string{aside.Commit, aside.Ref}, dir: c.Mount}); err != nil {
			return err
		}
	}
	return nil
}
