package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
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

// gitIn runs git in a mirror or in a checkout.
type gitIn func(args ...string) call

// ID names the mirror among all.
func (r Mirror) ID() string { return r.id }

// Snapshot writes a pack of the commits with their history, and nothing else of the mirror.
func (r Mirror) Snapshot(ctx context.Context, commits []string, pack io.Writer) (Snapshot, error) {
	if err := r.obtain(ctx, commits...); err != nil {
		return Snapshot{}, err
	}
	s, err := r.describe(ctx, commits)
	if err != nil {
		return s, err
	}
	return s, s.pack(ctx, r.local, "", pack)
}

func (r Mirror) describe(ctx context.Context, commits []string) (Snapshot, error) {
	shallow, err := r.Shallow()
	if err != nil {
		return Snapshot{}, err
	}
	return snapshotOf(ctx, r.local, commits, shallow)
}

func snapshotOf(ctx context.Context, git gitIn, commits []string, shallow string) (Snapshot, error) {
	s := Snapshot{Commits: commits, Tags: map[string]string{}, Shallow: strings.Fields(shallow)}
	for _, commit := range commits {
		tags, err := tagsOf(ctx, git, commit)
		if err != nil {
			return s, err
		}
		maps.Copy(s.Tags, parseTags(tags))
	}
	return s, nil
}

// tagFormat has for-each-ref list tags as a packed-refs file does.
const tagFormat = "--format=%(objectname) %(refname)"

func parseTags(listed string) map[string]string {
	tags := map[string]string{}
	for line := range strings.Lines(listed) {
		object, name, _ := strings.Cut(strings.TrimSpace(line), " "+tagPrefix)
		tags[name] = object
	}
	return tags
}

// pack writes the snapshot's objects, but for those of the commit have.
func (s Snapshot) pack(ctx context.Context, git gitIn, have string, to io.Writer) error {
	return packOf(ctx, git, strings.Join(slices.Concat(s.Commits, slices.Sorted(maps.Values(s.Tags))), "\n"), have, to)
}

// Restore makes a new mirror of a snapshot. It comes from elsewhere, so it must name only objects, and have all of them.
func (r Mirror) Restore(ctx context.Context, s Snapshot, pack io.Reader) error {
	if err := r.add(ctx, s, "", pack); err != nil {
		return err
	}
	return r.tag(ctx, s)
}

// add takes a snapshot's objects. Its pack may leave out those of have, which must be whole here.
func (r Mirror) add(ctx context.Context, s Snapshot, have string, pack io.Reader, indexOptions ...string) error {
	if strings.ContainsRune(strings.Join(slices.Collect(maps.Keys(s.Tags)), ""), 0) {
		return errors.New("a tag's name holds a NUL byte")
	}
	objects := slices.Concat(s.Commits, s.Shallow, slices.Collect(maps.Values(s.Tags)))
	if len(s.Commits) == 0 || slices.ContainsFunc(objects, func(id string) bool { return !commitID.MatchString(id) }) {
		return errors.New("it names no commit, or something that is not an object's id")
	}
	if err := r.create(ctx, s.Commits[0]); err != nil {
		return err
	}
	// Not --strict: a base is fetched without it too, and many an old history would fail it.
	if err := r.indexPack(ctx, pack, indexOptions...); err != nil {
		return err
	}
	complete := r.local("rev-list", "--objects", "--quiet", "--stdin")
	revisions := strings.Join(s.Commits, "^{commit}\n") + "^{commit}\n"
	if have != "" {
		revisions += "^" + have + "\n"
	}
	complete.stdin = strings.NewReader(revisions)
	if err := r.cutOff(s.Shallow); err != nil {
		return err
	}
	_, err := complete.run(ctx)
	return err
}

// cutOff adds to the commits at which the mirror's history ends.
func (r Mirror) cutOff(commits []string) error {
	known, err := r.Shallow()
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return strings.Contains(known, commit) })
	if err != nil || len(commits) == 0 {
		return err
	}
	file, err := os.OpenFile(filepath.Join(r.dir(), "shallow"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(commits, "\n") + "\n")
	return errors.Join(err, file.Sync(), file.Close())
}

func (r Mirror) tag(ctx context.Context, s Snapshot) error {
	if len(s.Tags) == 0 {
		return nil
	}
	var refs strings.Builder
	for name, object := range s.Tags {
		fmt.Fprintf(&refs, "update %s\x00%s\x00\x00", tagPrefix+name, object)
	}
	tag := r.local("update-ref", "-z", "--stdin")
	tag.stdin = strings.NewReader(refs.String())
	_, err := tag.run(ctx)
	return err
}
