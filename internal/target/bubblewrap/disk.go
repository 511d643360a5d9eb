//go:build linux

package bubblewrap

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/target/bubblewrap/tree"
)

const (
	// routineWalk is the longest that a volume goes unmeasured, if measuring is quick.
	routineWalk = time.Second
	// walkShare keeps routine measuring to one part in this many of the time.
	walkShare = 200
)

// diskMeter watches what a sandbox adds to its volume. Walking a volume is slow, so
// it is done when the filesystem has lost enough space for the limit to be passed,
// and now and then in case space freed by others has masked that.
type diskMeter struct {
	folder   string
	ceiling  int64 // what the volume held at the start, plus the limit
	estimate int64 // the last measurement, plus all space lost since
	free     int64
	nextWalk time.Time
}

// newDiskMeter returns nil if there is no limit.
func newDiskMeter(ctx context.Context, v *volume, limit int64) (*diskMeter, error) {
	if limit == 0 {
		return nil, nil
	}
	m := &diskMeter{folder: v.data(), nextWalk: time.Now().Add(routineWalk)}
	if !v.fresh {
		var err error
		// A volume that is too deep still starts, so that its work can be saved.
		if m.estimate, err = tree.Usage(ctx, m.folder); err != nil && !errors.Is(err, tree.ErrTooDeep) {
			return nil, err
		}
	}
	m.ceiling, m.free = m.estimate+min(limit, math.MaxInt64-m.estimate), m.freeBytes()
	return m, nil
}

func (m *diskMeter) freeBytes() int64 {
	var stat unix.Statfs_t
	if unix.Statfs(m.folder, &stat) != nil {
		return m.free
	}
	return int64(stat.Bfree) * stat.Bsize
}

func (m *diskMeter) exceeded(ctx context.Context) bool {
	free := m.freeBytes()
	m.estimate += max(m.free-free, 0)
	m.free = free
	if m.estimate <= m.ceiling && time.Now().Before(m.nextWalk) {
		return false
	}

	start := time.Now()
	used, err := tree.Usage(ctx, m.folder)
	m.estimate, m.nextWalk = used, time.Now().Add(max(routineWalk, walkShare*time.Since(start)))
	return used > m.ceiling || errors.Is(err, tree.ErrTooDeep)
}
