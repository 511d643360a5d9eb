//go:build linux

package guest

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"agentos/internal/guest/census"
	"agentos/internal/guest/tree"
	"agentos/internal/link"
)

const (
	watchInterval = 200 * time.Millisecond
	spareThreads  = 8
)

// watchdog ends a container's sandbox at a limit, and says which. It stands in front
// of the engine's own limits, which kill without a word or are not there at all.
type watchdog struct {
	limits link.Order
	census *census.Census
	kills  int64 // for want of memory, before this sandbox
	end    func()

	mu       sync.Mutex
	exceeded string
}

// startWatchdog watches until the guest exits.
func startWatchdog(root string, limits link.Order, end func()) (*watchdog, error) {
	disk, err := tree.NewWatch(context.Background(), root, false, limits.DiskBytes)
	if err != nil {
		return nil, err
	}
	w := &watchdog{limits: limits, kills: memoryKills(), end: end}
	if w.census, err = census.New("/"); err != nil {
		return nil, err
	}
	if limits.Processes > 0 {
		reserveThreads()
	}
	go func() {
		for range time.Tick(watchInterval) {
			w.check()
		}
	}()
	if disk != nil {
		go func() {
			for !disk.Exceeded(context.Background()) {
				time.Sleep(watchInterval)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			w.stopLocked(link.LimitDisk)
		}()
	}
	return w, nil
}

// check returns the limit that was exceeded, if any. It may be called on nil.
func (w *watchdog) check() string {
	if w == nil {
		return ""
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	pids := slices.DeleteFunc(w.census.PIDs(), func(pid string) bool { return pid == "1" })
	switch memory := w.limits.MemoryBytes; {
	case w.limits.Processes > 0 && w.census.Tasks(pids) > w.limits.Processes:
		w.stopLocked(link.LimitProcesses)
	case memory > 0 && (memoryKills() > w.kills || w.census.UsesMoreThan(pids, memory)):
		w.stopLocked(link.LimitMemory)
	}
	return w.exceeded
}

func (w *watchdog) stopLocked(limit string) {
	if w.exceeded == "" {
		w.exceeded = limit
		w.end()
	}
}

// memoryKills reads the container's own cgroup, of either version.
func memoryKills() int64 {
	unified, _ := os.ReadFile("/sys/fs/cgroup/memory.events")
	legacy, _ := os.ReadFile("/sys/fs/cgroup/memory/memory.oom_control")
	return census.SumFields(string(unified)+string(legacy), "oom_kill")
}

// reserveThreads leaves idle threads with the runtime, which crashes if it needs a
// new one while the payload holds all that the engine allows.
func reserveThreads() {
	var holding, done sync.WaitGroup
	holding.Add(spareThreads)
	for range spareThreads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			holding.Done()
			holding.Wait()
		})
	}
	done.Wait()
}
