package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Tree lists the files of one commit. It is shared, so do not change it.
type Tree struct {
	Commit   string
	Entries  []Entry // sorted by path
	Gitlinks []Entry // those of Entries that are submodules
	mirror   Mirror
}

// Entry is a file, a symbolic link or a submodule.
type Entry struct {
	Path, Mode, ID string
}

const (
	gitlinkMode = "160000"
	fileMode    = "100644"
	// cachedEntries bounds the memory of cached trees, at about 150 bytes each.
	cachedEntries = 200_000
	// maxRead is far above any manifest or source file that is worth parsing.
	maxRead = 32 << 20
)

// Tree lists a commit.
func (r Mirror) Tree(ctx context.Context, commit string) (*Tree, error) {
	r.all.mu.Lock()
	tree := r.all.trees[r.id+commit]
	r.all.mu.Unlock()
	if tree != nil {
		return tree, nil
	}
	out, err := r.git("ls-tree", "-r", "-z", "--full-tree", commit).run(ctx)
	if err != nil {
		return nil, err
	}
	tree = &Tree{Commit: commit, mirror: r}
	for _, line := range splitNUL(out) {
		about, path, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(about, " ")
		entry := Entry{Path: path, Mode: mode, ID: about[strings.LastIndexByte(about, ' ')+1:]}
		tree.Entries = append(tree.Entries, entry)
		if mode == gitlinkMode {
			tree.Gitlinks = append(tree.Gitlinks, entry)
		}
	}
	slices.SortFunc(tree.Entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	r.all.remember(r.id+commit, tree)
	return tree, nil
}

func (m *Mirrors) remember(key string, tree *Tree) {
	m.mu.Lock()
	defer m.mu.Unlock()
	size := len(tree.Entries)
	for other, cached := range m.trees {
		if size += len(cached.Entries) + 100; size > cachedEntries {
			delete(m.trees, other)
		}
	}
	m.trees[key] = tree
}

// Paths returns the path of every entry.
func (t *Tree) Paths() []string {
	paths := make([]string, len(t.Entries))
	for i, entry := range t.Entries {
		paths[i] = entry.Path
	}
	return paths
}

// Entry looks a path up.
func (t *Tree) Entry(path string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(t.Entries, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
	if !found {
		return Entry{}, false
	}
	return t.Entries[i], true
}

// Read returns a file's content, up to 32 MiB of it.
func (t *Tree) Read(ctx context.Context, path string) ([]byte, error) {
	entry, found := t.Entry(path)
	if !found {
		return nil, fmt.Errorf("%s: %w", path, os.ErrNotExist)
	}
	if entry.Mode == gitlinkMode {
		return []byte(entry.ID), nil
	}
	content := &head{}
	read := t.mirror.git("cat-file", "blob", entry.ID)
	read.stdout = content
	_, err := read.run(ctx)
	return content.kept, err
}

type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), maxRead-len(h.kept))]...)
	return len(p), nil
}

// Change replaces one path in Compose.
type Change struct {
	Path string
	// From supplies the path's entry; if it has none, the path is deleted.
	From *Tree
	// Content, when From is nil, becomes the file.
	Content []byte
}

// Compose makes a commit of t with changes. The same input gives the same commit.
func (t *Tree) Compose(ctx context.Context, changes []Change) (string, error) {
	scratch, err := os.MkdirTemp(t.mirror.dir(), "index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	git := func(stdin []byte, args ...string) (out string) {
		if err == nil {
			c := t.mirror.git(args...)
			c.stdin, c.env = bytes.NewReader(stdin), append(c.env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
			for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
				c.env = append(c.env, role+"NAME=AgentOS", role+"EMAIL=agentos@localhost", role+"DATE=1000000000 +0000")
			}
			out, err = c.line(ctx)
		}
		return out
	}
	var entries []byte
	for _, change := range changes {
		entry := Entry{Mode: "0", ID: strings.Repeat("0", len(t.Commit))}
		if change.From == nil {
			entry = Entry{Mode: fileMode, ID: git(change.Content, "hash-object", "-w", "--no-filters", "--stdin")}
		} else if other, found := change.From.Entry(change.Path); found {
			entry = other
		}
		entries = fmt.Appendf(entries, "%s %s\t%s\x00", entry.Mode, entry.ID, change.Path)
	}
	git(nil, "read-tree", t.Commit)
	git(entries, "update-index", "--replace", "-z", "--index-info")
	commit := git(nil, "commit-tree", "-p", t.Commit, "-m", "A tree to run the checks on", git(nil, "write-tree"))
	return commit, err
}
