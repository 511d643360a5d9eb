//go:build linux

package tree

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// routineWalk is the longest that a volume goes unmeasured, if measuring is quick.
	routineWalk = time.Second
	// walkShare keeps routine measuring to one part in this many of the time.
	walkShare = 200
)

// Watch follows what a sandbox adds to its volume. Walking a volume is slow, so
// it is done when the filesystem has lost enough space for the limit to be passed,
// and now and then in case space freed by others has masked that.
type Watch struct {
	folder  string
	ceiling int64 // what the volume held at the start, plus the limit

	mu       sync.Mutex // guards the fields below
	estimate int64      // the last measurement, plus all space lost since
	free     int64
	nextWalk time.Time
}

// NewWatch returns nil if there is no limit. empty spares the first measurement.
func NewWatch(ctx context.Context, folder string, empty bool, limit int64) (*Watch, error) {
	if limit == 0 {
		return nil, nil
	}
	w := &Watch{folder: folder, nextWalk: time.Now().Add(routineWalk)}
	if !empty {
		var err error
		// A volume that is too deep still starts, so that its work can be saved.
		if w.estimate, err = Usage(ctx, w.folder); err != nil && !errors.Is(err, ErrTooDeep) {
			return nil, err
		}
	}
	w.ceiling, w.free = w.estimate+min(limit, math.MaxInt64-w.estimate), w.freeBytes()
	return w, nil
}

func (w *Watch) freeBytes() int64 {
	var stat unix.Statfs_t
	if unix.Statfs(w.folder, &stat) != nil {
		return w.free
	}
	return int64(stat.Bfree) * stat.Bsize
}

// Exceeded is meant to be called several times a second.
func (w *Watch) Exceeded(ctx context.Context) bool { return w.look(ctx, true) }

// JustExceeded is Exceeded without the routine walk, to explain a command that has failed. w may be nil.
func (w *Watch) JustExceeded(ctx context.Context) bool { return w != nil && w.look(ctx, false) }

func (w *Watch) look(ctx context.Context, routine bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	free := w.freeBytes()
	w.estimate += max(w.free-free, 0)
	w.free = free
	if w.estimate <= w.ceiling && (!routine || time.Now().Before(w.nextWalk)) {
		return false
	}

	start := time.Now()
	used, err := Usage(ctx, w.folder)
	w.estimate, w.nextWalk = used, time.Now().Add(max(routineWalk, walkShare*time.Since(start)))
	return used > w.ceiling || errors.Is(err, ErrTooDeep)
}
