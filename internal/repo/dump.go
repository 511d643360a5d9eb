package repo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// dump is the first line of a whole mirror in a backup. A pack follows it.
type dump struct {
	// Kept says when each commit was last kept, which retention goes by.
	Kept    map[string]time.Time `json:"kept"`
	Tags    map[string]string    `json:"tags,omitempty"`
	Shallow []string             `json:"shallow,omitempty"`
}

func (d dump) snapshot() Snapshot {
	return Snapshot{Commits: slices.Sorted(maps.Keys(d.Kept)), Tags: d.Tags, Shallow: d.Shallow}
}

// here lists the ids of this node's mirrors.
func (m *Mirrors) here() (ids []string) {
	dirs, _ := os.ReadDir(m.dir) // there is none before the first goal
	for _, dir := range dirs {
		if id, whole := strings.CutSuffix(dir.Name(), ".git"); whole {
			ids = append(ids, id)
		}
	}
	return ids
}

// Gather returns the mirrors that keep any commit. In a cluster it first brings all the other nodes' commits here.
func (m *Mirrors) Gather(ctx context.Context) (mirrors []Mirror, _ error) {
	if m.shelf != nil {
		shared, err := m.shelf.db.SharedCommits(ctx)
		if err != nil {
			return nil, err
		}
		for id, commits := range shared {
			if err := m.Get(id).obtain(ctx, commits...); err != nil {
				return nil, err
			}
		}
	}
	for _, id := range m.here() {
		dates, err := m.Get(id).keptDates()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(dates) > 0 {
			mirrors = append(mirrors, m.Get(id))
		}
	}
	return mirrors, nil
}

// Dump writes all that the mirror keeps, for Load, and returns how many commits that is.
func (r Mirror) Dump(ctx context.Context, to io.Writer) (commits int, err error) {
	var d dump
	if d.Kept, err = r.keptDates(); err != nil {
		return 0, err
	}
	tags, err := r.local("for-each-ref", tagFormat, tagPrefix).run(ctx)
	if err != nil {
		return 0, err
	}
	shallow, err := r.Shallow()
	if err != nil {
		return 0, err
	}
	d.Tags, d.Shallow = parseTags(tags), strings.Fields(shallow)
	if err := json.NewEncoder(to).Encode(d); err != nil {
		return 0, err
	}
	return len(d.Kept), d.snapshot().pack(ctx, r.local, "", to)
}

// Load makes a new mirror of what Dump wrote. Git checks that every commit is whole.
func (r Mirror) Load(ctx context.Context, from io.Reader) error {
	content := bufio.NewReader(from)
	line, err := content.ReadBytes('\n')
	if err != nil {
		return err
	}
	var d dump
	if err := json.Unmarshal(line, &d); err != nil {
		return err
	}
	// A whole mirror may be larger than any one upload.
	if err := r.add(ctx, d.snapshot(), "", content, "--max-input-size=0"); err != nil {
		return err
	}
	var refs strings.Builder
	for commit := range d.Kept {
		fmt.Fprintf(&refs, "update %s %s\n", keptRef(commit), commit)
	}
	keep := r.local("update-ref", "--stdin")
	keep.stdin = strings.NewReader(refs.String())
	if _, err := keep.run(ctx); err != nil {
		return err
	}
	for commit, date := range d.Kept {
		if err := os.Chtimes(filepath.Join(r.dir(), keptRef(commit)), time.Time{}, date); err != nil {
			return err
		}
	}
	return r.tag(ctx, d.snapshot())
}
