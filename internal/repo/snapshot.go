package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot is what it takes, besides a pack, to make a mirror of some commits elsewhere.
type Snapshot struct {
	Commits []string          `json:"commits"`
	Tags    map[string]string `json:"tags,omitempty"`    // objects, by the tag's name
	Shallow []string          `json:"shallow,omitempty"` // where the history is cut off
}

const tagPrefix = "refs/tags/"

// ID names the mirror among all.
func (r Mirror) ID() string { return r.id }

// Snapshot writes a pack of the commits with their history, and nothing else of the mirror.
func (r Mirror) Snapshot(ctx context.Context, commits []string, pack io.Writer) (Snapshot, error) {
	shallow, err := r.Shallow()
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Commits: commits, Tags: map[string]string{}, Shallow: strings.Fields(shallow)}
	for _, commit := range commits {
		tags, err := r.Tags(ctx, commit)
		if err != nil {
			return s, err
		}
		for line := range strings.Lines(tags) {
			object, name, _ := strings.Cut(strings.TrimSpace(line), " "+tagPrefix)
			s.Tags[name] = object
		}
	}
	return s, r.Pack(ctx, strings.Join(commits, "\n"), "", pack)
}

// Restore makes a new mirror of a snapshot. It comes from elsewhere, so it must name only objects, and have all of them.
func (r Mirror) Restore(ctx context.Context, s Snapshot, pack io.Reader) error {
	var refs strings.Builder
	objects := slices.Concat(s.Commits, s.Shallow)
	for name, object := range s.Tags {
		if strings.ContainsRune(name, 0) {
			return errors.New("a tag's name holds a NUL byte")
		}
		objects = append(objects, object)
		fmt.Fprintf(&refs, "create %s\x00%s\x00", tagPrefix+name, object)
	}
	if len(s.Commits) == 0 || slices.ContainsFunc(objects, func(id string) bool { return !commitID.MatchString(id) }) {
		return errors.New("it names no commit, or something that is not an object's id")
	}
	if err := r.create(ctx, s.Commits[0]); err != nil {
		return err
	}
	if len(s.Shallow) > 0 {
		if err := os.WriteFile(filepath.Join(r.dir(), "shallow"), []byte(strings.Join(s.Shallow, "\n")+"\n"), 0o600); err != nil {
			return err
		}
	}
	// Not --strict: a base is fetched without it too, and many an old history would fail it.
	index, complete, tag := r.git("index-pack", "--stdin"), r.git("rev-list", "--objects", "--quiet", "--stdin"), r.git("update-ref", "-z", "--stdin")
	index.stdin = pack
	complete.stdin = strings.NewReader(strings.Join(s.Commits, "^{commit}\n") + "^{commit}\n")
	tag.stdin = strings.NewReader(refs.String())
	for _, step := range []call{index, complete, tag} {
		if _, err := step.run(ctx); err != nil {
			return err
		}
	}
	return nil
}
