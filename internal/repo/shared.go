package repo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentos/internal/blob"
	"agentos/internal/keyed"
	"agentos/internal/store"
)

// shelf is where a cluster's nodes keep commits for each other. A node's own mirrors are then only a cache of it.
type shelf struct {
	db        *store.Store
	blobs     *blob.Store
	obtaining keyed.Mutex // by mirror
}

// Share has every commit that is kept from now on reach the other nodes, and theirs this one. Call it before any other use.
func (m *Mirrors) Share(db *store.Store, blobs *blob.Store) { m.shelf = &shelf{db: db, blobs: blobs} }

// ShareAll shares the commits that were kept before, oldest first, and returns how many there are.
func (m *Mirrors) ShareAll(ctx context.Context) (count int, _ error) {
	for _, id := range m.here() {
		for _, commit := range slices.Backward(m.Get(id).keptHere()) {
			if err := m.Get(id).publish(ctx, commit, true); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}

// searchedAncestors is how far back a commit is looked for that the other side has.
const searchedAncestors = "--max-count=5000"

// publish puts a kept commit on the shelf, as a pack from its nearest ancestor there.
func (r Mirror) publish(ctx context.Context, commit string, withTags bool) error {
	shelf := r.all.shelf
	if shelf == nil {
		return nil
	}
	if _, there, err := shelf.db.SharedCommit(ctx, r.id, commit); there || err != nil {
		return err
	}
	ancestors, err := r.local("rev-list", searchedAncestors, "--skip=1", commit).run(ctx)
	if err != nil {
		return err
	}
	shared := store.SharedCommit{Mirror: r.id, ID: commit}
	for ancestor := range strings.FieldsSeq(ancestors) {
		if !r.isHere(ancestor) {
			continue
		}
		if _, there, err := shelf.db.SharedCommit(ctx, r.id, ancestor); err != nil {
			return err
		} else if there {
			shared.Base = ancestor
			break
		}
	}
	snapshot := Snapshot{Commits: []string{commit}}
	if withTags {
		if snapshot, err = r.describe(ctx, snapshot.Commits); err != nil {
			return err
		}
	}
	pack, err := shelf.blobs.WriteSealed(func(w io.Writer) error { return snapshot.pack(ctx, r.local, shared.Base, w) })
	if err != nil {
		return fmt.Errorf("share the commit %s with the other nodes: %w", commit, err)
	}
	described, _ := json.Marshal(snapshot) // it is strings
	shared.Pack, shared.Snapshot = pack.Hash, string(described)
	return shelf.db.ShareCommit(ctx, shared, time.Now())
}

var mentionedID = regexp.MustCompile(`\b([0-9a-f]{40}|[0-9a-f]{64})\b`)

// obtain brings from the shelf each commit that words name, if it is there and not here.
func (r Mirror) obtain(ctx context.Context, words ...string) error {
	shelf := r.all.shelf
	if shelf == nil {
		return nil
	}
	for _, commit := range mentionedID.FindAllString(strings.Join(words, " "), -1) {
		var chain []store.SharedCommit
		for commit != "" && !r.isHere(commit) {
			shared, there, err := shelf.db.SharedCommit(ctx, r.id, commit)
			if err != nil {
				return err
			}
			if commit = shared.Base; there {
				chain = append(chain, shared)
			}
		}
		for _, shared := range slices.Backward(chain) {
			if err := r.unpack(ctx, shared); err != nil {
				return fmt.Errorf("get the commit %s from the other nodes: %w", shared.ID, err)
			}
		}
	}
	return nil
}

func (r Mirror) unpack(ctx context.Context, shared store.SharedCommit) error {
	unlock, err := r.all.shelf.obtaining.Lock(ctx, r.id)
	if err != nil {
		return err
	}
	defer unlock()
	if r.isHere(shared.ID) {
		return nil
	}
	var snapshot Snapshot
	if err := json.Unmarshal([]byte(shared.Snapshot), &snapshot); err != nil {
		return err
	}
	pack, err := r.all.shelf.blobs.Open(shared.Pack)
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := r.add(ctx, snapshot, shared.Base, pack); err != nil {
		return err
	}
	_ = r.tag(ctx, snapshot) // an older tag can be in the way of a name, and the work does not depend on it
	if _, err = r.local("update-ref", keptRef(shared.ID), shared.ID).run(ctx); err != nil && !r.isHere(shared.ID) {
		return err
	}
	r.tidy(ctx)
	return nil
}

// withdraw takes an expired commit off the shelf.
func (r Mirror) withdraw(ctx context.Context, commit string) error {
	if r.all.shelf == nil {
		return nil
	}
	pack, err := r.all.shelf.db.DropSharedCommit(ctx, r.id, commit)
	if pack != "" {
		err = errors.Join(err, r.all.shelf.blobs.RemoveSealed(pack))
	}
	return err
}
