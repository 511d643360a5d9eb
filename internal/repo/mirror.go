package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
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
	c.prepare = func(ctx context.Context) error { return r.obtain(ctx, args...) }
	return c
}

func (r Mirror) local(args ...string) call {
	return call{dir: r.dir(), args: args, env: []string{"GIT_DIR=" + r.dir()}}
}

// keptRef holds a base or an agent's work in the mirror. Such refs are never packed or moved.
func keptRef(commit string) string { return "refs/kept/" + commit }

// kept also dates the ref anew, so that it does not expire under the run that is being filed on it.
func (r Mirror) kept(commit string) bool {
	return os.Chtimes(filepath.Join(r.dir(), keptRef(commit)), time.Time{}, time.Now()) == nil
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
	return git("for-each-ref", "--merged", commit, "--format=%(objectname) %(refname)", "refs/tags").run(ctx)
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
	index := r.git("index-pack", "--stdin", "--strict", fmt.Sprintf("--max-input-size=%d", blob.MaxSize))
	index.stdin = pack
	if _, err := index.run(ctx); err != nil {
		return err
	}
	if kind, err := r.local("cat-file", "-t", commit).line(ctx); err != nil || kind != "commit" {
		return errors.Join(errors.New("the work is not a commit"), err)
	}
	return r.keep(ctx, commit)
}

func (r Mirror) keep(ctx context.Context, commit string) error { return r.retain(ctx, commit, false) }

// retain is keep, for a commit that may have brought tags.
func (r Mirror) retain(ctx context.Context, commit string, withTags bool) error {
	if err := r.hold(ctx, commit); err != nil {
		return err
	}
	return r.publish(ctx, commit, withTags)
}

func (r Mirror) hold(ctx context.Context, commit string) error {
	unlock, err := r.all.fetching.Lock(ctx, r.id)
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.create(ctx, commit); err != nil {
		return err
	}
	if _, err = r.local("update-ref", keptRef(commit), commit).run(ctx); err == nil {
		r.tidy(ctx)
	}
	return err
}

// manyPacks is where git starts to slow down. Each piece of work arrives as a pack of its own.
const manyPacks = 32

// tidy rolls the small packs into one. It drops no object, so it is safe beside any other use of the mirror.
func (r Mirror) tidy(ctx context.Context) {
	if files, _ := os.ReadDir(filepath.Join(r.dir(), "objects", "pack")); len(files) > 2*manyPacks {
		_, _ = r.git("repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index").run(ctx) // at worst it stays slow
	}
}

// Descends reports whether ancestor is commit or in its history.
func (r Mirror) Descends(ctx context.Context, commit, ancestor string) bool {
	_, err := r.git("merge-base", "--is-ancestor", ancestor, commit).run(ctx)
	return err == nil
}

// Changed lists the paths that differ between two commits. A rename counts as both.
func (r Mirror) Changed(ctx context.Context, from, to string) ([]string, error) {
	out, err := r.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to).run(ctx)
	return splitNUL(out), err
}

// Stat describes each path that differs between two commits.
func (r Mirror) Stat(ctx context.Context, from, to string) ([]domain.FileChange, error) {
	out, err := r.git("diff-tree", "-r", "-z", "--raw", "--numstat", "--no-renames", from, to).run(ctx)
	// A raw entry and its path for each file, and then its counts.
	fields := splitNUL(out)
	changes := make([]domain.FileChange, len(fields)/3)
	for i := range changes {
		raw, c := fields[2*i], &changes[i]
		c.Path, c.Status = fields[2*i+1], cmp.Or(map[byte]string{'A': "added", 'D': "deleted"}[raw[len(raw)-1]], "modified")
		_, _ = fmt.Sscan(fields[2*len(changes)+i], &c.Added, &c.Removed) // a binary file has dashes
	}
	return changes, err
}

// Diff writes the patch between two commits. folder, if any, is put before every path.
func (r Mirror) Diff(ctx context.Context, from, to, folder string, w io.Writer) error {
	diff := r.git("-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--binary", "--find-renames",
		"--src-prefix="+path.Join("a", folder)+"/", "--dst-prefix="+path.Join("b", folder)+"/", from, to)
	diff.stdout = w
	_, err := diff.run(ctx)
	return err
}

// History writes all that a push from one commit to another would disclose, as patches:
// every commit's changes, binary ones as text, and then their messages as if added to a file.
func (r Mirror) History(ctx context.Context, from, to string, w io.Writer) error {
	log := r.git("-c", "core.quotePath=false", "log", "--patch", "--text", "--no-renames", "--unified=0", "--diff-merges=first-parent", "--format=", from+".."+to)
	log.stdout = w
	if _, err := log.run(ctx); err != nil {
		return err
	}
	messages, err := r.git("log", "--format=%an %ae %cn %ce%n%B", from+".."+to).line(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "diff --git a/(messages) b/(messages)\n--- /dev/null\n+++ b/(messages)\n@@ -0,0 +1,%d @@\n+%s\n",
		strings.Count(messages, "\n")+1, strings.ReplaceAll(messages, "\n", "\n+"))
	return err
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
	push := r.git("-c", "push.followTags=false", "-c", "push.pushOption=", "push", "--quiet", "--no-verify", "--no-signed", "--recurse-submodules=no",
		"--receive-pack="+receivePack, "--", checkout, commit+":refs/heads/"+branch)
	push.operator = true
	_, err := push.run(ctx)
	return err
}
