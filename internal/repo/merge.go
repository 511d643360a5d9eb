package repo

import (
	"context"
	"strings"
)

// Merge returns a kept commit that follows from both ours and theirs. Where it names conflicts,
// the commit holds those files with git's markers, for a builder to resolve. It needs git 2.38.
func (r Mirror) Merge(ctx context.Context, ours, theirs, message string) (commit string, conflicts []string, err error) {
	switch {
	case r.Descends(ctx, theirs, ours):
		return theirs, nil, nil
	case r.Descends(ctx, ours, theirs):
		return ours, nil, nil
	}
	out, err := r.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs).run(ctx)
	listed := splitNUL(out)
	// With conflicts git fails, and still names the tree.
	if err != nil && (!refused(err) || len(listed) < 2) {
		return "", nil, err
	}
	commit, err = r.commit(ctx, listed[0], message, ours, theirs)
	return commit, listed[1:], err
}

// Squash returns a kept commit that has the files of commit, and onto as its parent.
func (r Mirror) Squash(ctx context.Context, onto, commit, message string) (string, error) {
	return r.commit(ctx, commit+"^{tree}", message, onto)
}

func (r Mirror) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	c := r.git("-c", "user.name=AgentOS", "-c", "user.email=agentos@localhost", "commit-tree", tree)
	for _, parent := range parents {
		c.args = append(c.args, "-p", parent)
	}
	c.stdin = strings.NewReader(message + "\n")
	commit, err := c.line(ctx)
	if err != nil {
		return "", err
	}
	return commit, r.keep(ctx, commit)
}
