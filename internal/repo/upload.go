package repo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// bundle is the first line of an upload. A pack follows it. Unlike git's own kind, it needs no ref, and can be of a shallow clone.
type bundle struct {
	Snapshot
	// Have is a commit that the server keeps, whose objects the pack leaves out.
	Have string `json:"have,omitempty"`
}

const (
	// MaxBundleHeader bounds that line.
	MaxBundleHeader = 16 << 20
	// offeredCommits is how many of its latest a mirror offers to build an upload on.
	offeredCommits = 200
)

// UploadSource is what a server calls a repository at a path on another machine.
func UploadSource(host, path string) string {
	return domain.UploadScheme + host + filepath.ToSlash(path)
}

func (m *Mirrors) uploaded(source string) (Mirror, error) {
	repo := describe(source)
	if !repo.Uploaded() || len(source) > 4096 || strings.ContainsFunc(source, func(r rune) bool { return r < ' ' }) {
		return Mirror{}, domain.Problemf(domain.CodeInvalid, "the source of an upload is %sHOST/PATH", domain.UploadScheme).Then("Let `agentos run` upload it.")
	}
	return m.Get(repo.ID), nil
}

// Held lists the latest commits that are kept of an uploaded repository.
func (m *Mirrors) Held(ctx context.Context, source string) ([]string, error) {
	r, err := m.uploaded(source)
	if err != nil {
		return nil, err
	}
	if m.shelf != nil {
		return m.shelf.db.LatestSharedCommits(ctx, r.id, offeredCommits)
	}
	kept := r.keptHere()
	return kept[:min(len(kept), offeredCommits)], nil
}

// Receive keeps the commit of what Checkout.Bundle wrote, and returns it.
func (m *Mirrors) Receive(ctx context.Context, source string, upload io.Reader) (commit string, _ error) {
	r, err := m.uploaded(source)
	if err != nil {
		return "", err
	}
	unusable := func(cause any) error {
		return domain.Problemf(domain.CodeInvalid, "the upload cannot be used: %v", cause).Then("Run the command again. An upload may have up to 2 GiB.")
	}
	head := bufio.NewReader(io.LimitReader(upload, MaxBundleHeader))
	line, _ := head.ReadBytes('\n') // a cut one is no JSON
	var b bundle
	if json.Unmarshal(line, &b) != nil || len(b.Commits) != 1 || b.Have != "" && !commitID.MatchString(b.Have) {
		return "", unusable("it does not start as a bundle of one commit does")
	}
	if err := r.obtain(ctx, b.Have); err != nil {
		return "", err
	}
	if b.Have != "" && !r.renew(b.Have) {
		return "", unusable("it builds on a commit that the server does not keep")
	}
	if err := r.add(ctx, b.Snapshot, b.Have, io.MultiReader(head, upload)); err != nil {
		return "", errors.Join(context.Cause(ctx), unusable(err))
	}
	_ = r.tag(ctx, b.Snapshot) // an older tag can be in the way of a name, and the work does not depend on it
	return b.Commits[0], r.retain(ctx, b.Commits[0], true)
}

// Nearest returns the one of held that is commit or closest in its history, or "".
func (c Checkout) Nearest(ctx context.Context, commit string, held []string) (string, error) {
	history, err := c.git("rev-list", searchedAncestors, commit).run(ctx)
	for ancestor := range strings.FieldsSeq(history) {
		if slices.Contains(held, ancestor) {
			return ancestor, nil
		}
	}
	return "", err
}

// Bundle writes a commit, with its tags and its history back to have, for Mirrors.Receive.
func (c Checkout) Bundle(ctx context.Context, commit, have string, to io.Writer) error {
	file, err := c.git("rev-parse", "--path-format=absolute", "--git-path", "shallow").line(ctx)
	if err != nil {
		return err
	}
	shallow, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	snapshot, err := snapshotOf(ctx, c.git, []string{commit}, string(shallow))
	if err == nil {
		err = json.NewEncoder(to).Encode(bundle{snapshot, have})
	}
	if err != nil {
		return err
	}
	return snapshot.pack(ctx, c.git, have, to)
}

// Submodules returns, by path, the commits of those that are checked out.
func (c Checkout) Submodules(ctx context.Context, commit string) (map[string]string, error) {
	out, err := c.git("ls-tree", "-r", "-d", "-z", "--full-tree", commit).run(ctx)
	links := map[string]string{}
	for _, line := range splitNUL(out) {
		about, path, _ := strings.Cut(line, "\t")
		if id, isLink := strings.CutPrefix(about, gitlinkMode+" commit "); isLink {
			if _, err := os.Stat(filepath.Join(c.Path, path, ".git")); err == nil {
				links[path] = id
			}
		}
	}
	return links, err
}
