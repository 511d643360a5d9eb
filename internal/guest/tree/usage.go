//go:build linux

package tree

import (
	"context"

	"golang.org/x/sys/unix"
)

// minEntryBytes charges for an inode, so that empty files are not free.
const minEntryBytes = 1024

// Usage returns the bytes on disk under path, which may be changing meanwhile.
// A folder that its owner may not read is opened for as long as it takes to
// measure it.
func Usage(ctx context.Context, path string) (int64, error) {
	m := meter{ctx: ctx}
	err := m.add(unix.AT_FDCWD, path, 0)
	return m.bytes, err
}

type meter struct {
	ctx   context.Context
	bytes int64
}

// add ignores an entry that vanishes or changes its type under it.
func (m *meter) add(parent int, name string, depth int) error {
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return m.ctx.Err()
	}
	size := max(stat.Blocks*512, minEntryBytes)
	if !isFolder(&stat) {
		m.bytes += size / max(int64(stat.Nlink), 1) // each hard link pays its share
		return m.ctx.Err()
	}
	m.bytes += size
	if depth > MaxDepth {
		return ErrTooDeep
	}
	if locked(&stat) {
		if relock, err := unlock(parent, name); err == nil {
			defer relock()
		}
	}
	folder, err := openAt(parent, name, folderFlags)
	if err != nil {
		return m.ctx.Err()
	}
	defer folder.Close()
	var failure error
	_ = eachName(folder, func(child string) error {
		failure = m.add(fd(folder), child, depth+1)
		return failure
	})
	return failure
}
