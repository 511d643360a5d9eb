package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mirror is one bare repository.
type Mirror struct {
	all *Mirrors
	id  string
}

func (r Mirror) dir() string { return filepath.Join(r.all.dir, r.id+".git") }

// git runs in the mirror. In a cluster, the commits that its arguments name are first brought from the other nodes.
func (r Mirror) git(args ...string) call {
	c := r.local(args...)
	c.prepare = r.obtain
	return c
}

func (r Mirror) local(args ...string) call {
	return call{dir: r.dir(), args: args, env: []string{"GIT_DIR=" + r.dir()}}
}

// Pack writes the objects that commit needs and that have, if not empty, lacks.
// Nothing outside the commit's own history is in it.
func (r Mirror) Pack(ctx context.Context, commit, have string, to io.Writer) error {
	if err := r.obtain(ctx, commit, have); err != nil {
		return err
	}
	return packOf(ctx, r.local, commit, have, to)
}

func packOf(ctx context.Context, git gitIn, commit, have string, to io.Writer) error {
	pack := git("pack-objects", "--revs", "--stdout", "--quiet", "--include-tag", "--delta-base-offset")
	revisions := commit + "\n"
	if have != "" {
		revisions += "^" + have + "\n"
	}
	pack.stdin, pack.stdout = strings.NewReader(revisions), to
	_, err := pack.run(ctx)
	return err
}

// Tags returns the tags in a commit's history, in the form of a packed-refs file.
func (r Mirror) Tags(ctx context.Context, commit string) (string, error) {
	return tagsOf(ctx, r.git, commit)
}

func tagsOf(ctx context.Context, git gitIn, commit string) (string, error) {
	return git("for-each-ref", "--merged", commit, tagFormat, "refs/tags").run(ctx)
}

// Shallow returns the commits at which the mirror's history is cut off, one to a line.
func (r Mirror) Shallow() (string, error) {
	content, err := os.ReadFile(filepath.Join(r.dir(), "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(content), err
}

// Absorb takes an agent's work from a pack. Both come from a sandbox, so the objects must be sound and complete.
func (r Mirror) Absorb(ctx context.Context, pack io.Reader, commit string) error {
	if !commitID.MatchString(commit) {
		return errors.New("the sandbox named no commit")
	}
	if err := r.indexPack(ctx, pack, "--strict"); err != nil {
		return err
	}
	if kind, err := r.local("cat-file", "-t", commit).line(ctx); err != nil || kind != "commit" {
		return errors.Join(errors.New("the work is not a commit"), err)
	}
	return r.keep(ctx, commit)
}

// Descends reports whether ancestor is commit or in its history.
func (r Mirror) Descends(ctx context.Context, commit, ancestor string) bool {
	_, err := r.git("merge-base", "--is-ancestor", ancestor, commit).run(ctx)
	return err == nil
}

// Bundle writes a git bundle that leads from base to a kept commit.
func (r Mirror) Bundle(ctx context.Context, base, commit string, w io.Writer) error {
	bundle := r.git("bundle", "create", "--quiet", "-", keptRef(commit), "^"+base)
	bundle.stdout = w
	_, err := bundle.run(ctx)
	return err
}

// receivePack keeps the checkout's own settings from turning a push into more than one new ref.
const receivePack = "git -c receive.denyCurrentBranch=refuse -c receive.autogc=false -c core.hooksPath=/dev/null receive-pack"

// Push moves a branch of the operator's repository forward to commit, or makes
// it. It refuses a branch that is checked out or has commits of its own.
func (r Mirror) Push(ctx context.Context, checkout, commit, branch string) error {
	push := r.git(pushArgs(checkout, commit, branch, "--receive-pack="+receivePack)...)
	push.operator = true
	_, err := push.run(ctx)
	return err
}

// pushArgs move one branch forward and do nothing else, whatever the operator's settings say.
func pushArgs(to, commit, branch string, options ...string) []string {
	push := []string{"-c", "push.followTags=false", "-c", "push.pushOption=", "push", "--quiet", "--no-verify", "--no-signed", "--no-force", "--recurse-submodules=no"}
	return slices.Concat(push, options, []string{"--", to, commit + ":refs/heads/" + branch})
}
