package retain

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// artifacts removes the content of the due runs' artifacts, unless something that stays has the same. It returns those artifacts by run.
func (p *pass) artifacts(ctx context.Context, due map[string]bool, part store.Part, cutoff time.Time) (map[string][]domain.Artifact, error) {
	gone, sizes := map[string][]domain.Artifact{}, map[string]int64{}
	used, err := p.Store.UsedBlobs(ctx, func(a domain.Artifact) bool {
		goes := due[a.RunID] && (part == store.PartRecord || store.PartOf(a) == part)
		if goes {
			gone[a.RunID], sizes[a.ContentHash] = append(gone[a.RunID], a), a.Size
		}
		return !goes
	})
	if err != nil {
		return nil, err
	}
	var recent []string
	for hash, size := range sizes {
		if used[hash] {
			continue
		}
		if stays, err := p.expire(ctx, hash, size, cutoff); err != nil {
			return nil, err
		} else if stays {
			recent = append(recent, hash)
		}
	}
	// One that a restore or a move has written anew would otherwise stay for ever.
	for i := 0; err == nil && !p.dryRun && i < len(recent); i++ {
		err = p.Store.Loosen(ctx, recent[i], sizes[recent[i]])
	}
	return gone, err
}

// unused removes what files had before they were replaced or deleted, and uploads that were never attached.
func (p *pass) unused(ctx context.Context, cutoff time.Time) error {
	loose, err := p.Store.LooseBlobs(ctx)
	if err != nil || len(loose) == 0 || cutoff.IsZero() {
		return err
	}
	used, err := p.Store.UsedBlobs(ctx, func(domain.Artifact) bool { return true })
	if err != nil {
		return err
	}
	var settled []string
	for _, blob := range loose {
		stays := false
		if !used[blob.Hash] {
			if stays, err = p.expire(ctx, blob.Hash, blob.Size, cutoff); err != nil {
				return err
			}
		}
		if !stays && !p.dryRun {
			settled = append(settled, blob.Hash)
		}
	}
	return p.Store.ForgetLoose(ctx, settled)
}

// expire removes a blob, or reports that it stays because it has been written since cutoff.
func (p *pass) expire(ctx context.Context, hash string, size int64, cutoff time.Time) (stays bool, _ error) {
	written, err := p.Pruner.Blobs.Written(hash)
	if err != nil || written.IsZero() || p.counted[hash] {
		return false, err
	}
	removed := !written.After(cutoff)
	if removed && !p.dryRun {
		if removed, err = p.Pruner.Blobs.Expire(ctx, hash, cutoff); err != nil {
			return false, err
		}
	}
	if removed {
		p.Removed.Blobs, p.Bytes, p.counted[hash] = p.Removed.Blobs+1, p.Bytes+size, true
	}
	return !removed, nil
}
