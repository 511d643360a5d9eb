package repo

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentos/internal/domain"
)

// keptRef holds a base or an agent's work in the mirror. Such refs are never packed or moved.
func keptRef(commit string) string { return "refs/kept/" + commit }

// renew reports whether a commit is kept. It dates the ref anew, so that it does not expire under the run that is being filed on it.
func (r Mirror) renew(commit string) bool {
	return os.Chtimes(filepath.Join(r.dir(), keptRef(commit)), time.Time{}, time.Now()) == nil
}

func (r Mirror) isHere(commit string) bool {
	_, err := os.Stat(filepath.Join(r.dir(), keptRef(commit)))
	return err == nil
}

// keptHere lists the commits that this node's mirror keeps, newest first.
func (r Mirror) keptHere() []string {
	dates, _ := r.keptDates() // there may be no mirror
	return slices.SortedFunc(maps.Keys(dates), func(a, b string) int { return dates[b].Compare(dates[a]) })
}

// keptDates says when each of them was last kept.
func (r Mirror) keptDates() (map[string]time.Time, error) {
	refs, err := os.ReadDir(filepath.Join(r.dir(), keptRef("")))
	dates := map[string]time.Time{}
	for _, ref := range refs {
		if info, err := ref.Info(); err == nil && commitID.MatchString(ref.Name()) {
			dates[ref.Name()] = info.ModTime()
		}
	}
	return dates, err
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
	unlock, err := r.lockToKeep(ctx, commit)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err = r.local("update-ref", keptRef(commit), commit).run(ctx); err == nil {
		r.tidy(ctx)
	}
	return err
}

// fetch brings a commit into the mirror for good, with the tags in its history.
func (r Mirror) fetch(ctx context.Context, source, commit string, env []string) error {
	if err := r.obtain(ctx, commit); err != nil {
		return err
	}
	if !r.renew(commit) {
		if err := r.download(ctx, source, commit, env); err != nil {
			return err
		}
	}
	return r.publish(ctx, commit, true)
}

func (r Mirror) download(ctx context.Context, source, commit string, env []string) error {
	if describe(source).Uploaded() {
		return domain.Problemf(domain.CodeRepository, "the commit %s has not been uploaded from %s", domain.Short(commit), source).Then("File it with agentos, in that repository.")
	}
	unlock, err := r.lockToKeep(ctx, commit)
	if err != nil {
		return err
	}
	defer unlock()
	fetch := func(options ...string) error {
		c := r.local(slices.Concat([]string{"-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--force", "--no-write-fetch-head", "--no-recurse-submodules"},
			options, []string{"--", source, commit + ":" + keptRef(commit)})...)
		c.operator, c.env = true, append(c.env, env...)
		_, err := c.run(ctx)
		return err
	}
	if err = fetch("--update-shallow"); refused(err) && !IsRemote(source) && (Checkout{source}).partial(ctx) {
		return fetch("--depth=1")
	}
	return err
}

// lockToKeep returns once the mirror exists, and nothing else in this process is changing its kept refs.
func (r Mirror) lockToKeep(ctx context.Context, commit string) (unlock func(), err error) {
	if unlock, err = r.all.keeping.Lock(ctx, r.id); err != nil {
		return nil, err
	}
	if err := r.create(ctx, commit); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// create makes the mirror if it is missing, and clears the locks of a fetch that was killed.
func (r Mirror) create(ctx context.Context, commit string) error {
	unlock, err := r.all.creating.Lock(ctx, r.id)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(r.dir()); err == nil {
		return errors.Join(os.RemoveAll(filepath.Join(r.dir(), "shallow.lock")), os.RemoveAll(filepath.Join(r.dir(), keptRef(commit)+".lock")))
	}
	draft := r.dir() + ".new"
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if _, err := (call{dir: draft, args: []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + ObjectFormat(commit)}}).run(ctx); err != nil {
		return err
	}
	return os.Rename(draft, r.dir())
}

// manyPacks is where git starts to slow down. Each piece of work arrives as a pack of its own.
const manyPacks = 32

// tidy rolls the small packs into one. It drops no object, so it is safe beside any other use of the mirror.
func (r Mirror) tidy(ctx context.Context) {
	if files, _ := os.ReadDir(filepath.Join(r.dir(), "objects", "pack")); len(files) > 2*manyPacks {
		_, _ = r.git("repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index").run(ctx) // at worst it stays slow
	}
}
