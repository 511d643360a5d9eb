package repo

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Expire lets go of those commits that have not been kept or imported since a time, and returns how many.
// What another kept commit descends from stays. No branch of the operator's is in a mirror, so none is touched.
func (r Mirror) Expire(ctx context.Context, commits []string, since time.Time, dryRun bool) (expired int, err error) {
	unlock, err := r.all.keeping.Lock(ctx, r.id)
	if err != nil {
		return 0, err
	}
	defer unlock()
	for _, commit := range commits {
		if info, err := os.Stat(filepath.Join(r.dir(), keptRef(commit))); err != nil || info.ModTime().After(since) {
			continue
		}
		if !dryRun {
			if _, err := r.local("update-ref", "-d", keptRef(commit)).run(ctx); err != nil {
				return expired, err
			}
			if err := r.withdraw(ctx, commit); err != nil {
				return expired, err
			}
		}
		expired++
	}
	if expired > 0 && !dryRun && r.roomToRepack() {
		// A day spares the objects that running checks have made, which no ref holds.
		if _, err := r.git("repack", "--quiet", "-d", "-n", "--cruft", "--cruft-expiration=1.day.ago", "--no-write-bitmap-index").run(ctx); err != nil {
			slog.Warn("cannot free the space of expired commits, which takes git 2.37", "mirror", r.id, "error", err)
		}
	}
	return expired, nil
}

// roomToRepack keeps git from filling the disk with a copy of the mirror, which it would then leave there.
func (r Mirror) roomToRepack() bool {
	needed := uint64(4 << 20)
	_ = filepath.WalkDir(filepath.Join(r.dir(), "objects"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			needed += 2 * uint64(info.Size())
		}
		return nil
	})
	var disk syscall.Statfs_t
	return syscall.Statfs(r.dir(), &disk) != nil || disk.Bavail*uint64(disk.Bsize) > needed
}
