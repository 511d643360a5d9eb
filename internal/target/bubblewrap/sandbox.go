//go:build linux

package bubblewrap

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/domain"
	"agentos/internal/guest/census"
	"agentos/internal/guest/tree"
	"agentos/internal/target"
)

// watchInterval is how often a sandbox is measured against its limits.
const watchInterval = 200 * time.Millisecond

// counted is how many sandboxes have a census.
var counted atomic.Int64

// censusInterval spaces the looks at limits that the kernel holds anyway, so that all sandboxes together take a hundred a second.
func (s *sandbox) censusInterval() time.Duration {
	if s.group == nil && s.limits.MemoryBytes > 0 || !countsProcessesPerSandbox() {
		return watchInterval
	}
	return max(watchInterval, time.Duration(counted.Load())*10*time.Millisecond)
}

// sandbox implements target.Sandbox. One that is found past a limit is killed.
type sandbox struct {
	process *process
	volume  *volume
	limits  target.Limits
	disk    *tree.Watch // nil if there is no limit
	group   *cgroup     // nil if the kernel does not hold the memory limit

	stopWatching context.CancelFunc
	watchers     sync.WaitGroup
	closing      sync.Once
	closed       atomic.Bool

	mu       sync.Mutex     // guards the fields below
	census   *census.Census // nil once closed, or if there is nothing to count
	exceeded string
}

// fairShare is the most that one sandbox may add to the disk that it shares with the server and all others: half of what is free.
func fairShare(dir string) int64 {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return math.MaxInt64
	}
	return max(1, int64(stat.Bavail)*stat.Bsize/2)
}

func launch(ctx context.Context, l *layout, v *volume, limits target.Limits) (*sandbox, error) {
	disk, err := tree.NewWatch(ctx, v.data(), v.fresh, min(limits.DiskBytes, fairShare(v.dir)))
	if err != nil {
		return nil, err
	}
	s := &sandbox{volume: v, limits: limits, disk: disk}
	if limits.MemoryBytes > 0 {
		s.group = memoryCgroups(l.installed).create(limits.MemoryBytes)
	}
	if s.process, err = startProcess(ctx, l, v.record, s.group); err != nil {
		if s.group.ranOut() {
			err = domain.Problemf(domain.CodeInvalid, "a sandbox cannot start in %d bytes of memory", limits.MemoryBytes).
				Then("Raise the memory limit.")
		}
		s.group.remove()
		return nil, err
	}
	if limits.MemoryBytes > 0 || limits.Processes > 0 {
		if s.census, err = census.New(fmt.Sprintf("/proc/%d/root", s.process.guest.Pid)); err != nil {
			s.process.kill()
			s.group.remove()
			return nil, domain.Problemf(domain.CodeNoIsolation, "cannot watch a sandbox's limits: %v", err).
				Then("Run AgentOS as an ordinary user, or as root with CAP_SYS_PTRACE.")
		}
	}

	watching, stop := context.WithCancel(context.Background())
	s.stopWatching = stop
	if s.census != nil {
		counted.Add(1)
		context.AfterFunc(watching, func() { counted.Add(-1) })
		s.watch(watching, s.censusInterval, func() { s.count() })
	}
	// Measuring a large volume is slow, and must not hold up the other limits.
	if disk != nil {
		s.watch(watching, func() time.Duration { return watchInterval }, func() {
			if disk.Exceeded(watching) {
				s.stopForDisk()
			}
		})
	}
	return s, nil
}

func (s *sandbox) watch(ctx context.Context, interval func() time.Duration, check func()) {
	s.watchers.Go(func() {
		for {
			select {
			case <-time.After(interval()):
				check()
			case <-s.process.exited:
				return
			case <-ctx.Done():
				return
			}
		}
	})
}

func (s *sandbox) Read(p []byte) (int, error)  { return s.process.stdio.Read(p) }
func (s *sandbox) Write(p []byte) (int, error) { return s.process.stdio.Write(p) }

// Exceeded measures afresh, so that it explains a command that has just died.
func (s *sandbox) Exceeded() string {
	if limit := s.count(); limit != "" || s.closed.Load() || !s.disk.JustExceeded(context.Background()) {
		return limit
	}
	return s.stopForDisk()
}

func (s *sandbox) stopForDisk() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopLocked(target.LimitDisk)
	return s.exceeded
}

// count measures memory and processes.
func (s *sandbox) count() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exceeded != "" || s.census == nil {
		return s.exceeded
	}
	pids := s.census.PIDs()
	switch {
	case s.group.ranOut():
		s.stopLocked(target.LimitMemory)
	case s.limits.Processes > 0 && s.census.Tasks(pids) > s.limits.Processes:
		s.stopLocked(target.LimitProcesses)
	case s.limits.MemoryBytes > 0 && s.group == nil && s.census.UsesMoreThan(pids, s.limits.MemoryBytes):
		s.stopLocked(target.LimitMemory)
	}
	return s.exceeded
}

func (s *sandbox) stopLocked(limit string) {
	if s.exceeded == "" {
		s.exceeded = limit
		_ = s.process.guest.Kill() // it may have died already
	}
}

func (s *sandbox) Close() error {
	s.closing.Do(func() {
		s.stopWatching()
		s.watchers.Wait()
		s.Exceeded()
		s.closed.Store(true)
		s.mu.Lock()
		s.census.Close()
		s.census = nil
		s.mu.Unlock()

		s.process.kill()
		s.group.remove()
		s.volume.release()
	})
	return nil
}
