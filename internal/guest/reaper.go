//go:build linux

package guest

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

// reaper is the only caller of wait. As pid 1 the guest inherits every orphan,
// and a second waiter, such as os/exec, would race with it for exit codes.
type reaper struct {
	fork    forkExec
	started chan struct{}

	mu      sync.Mutex // held across a fork, so that no child is reaped before it is listed
	waiting map[int]chan<- int
	ended   bool
}

type forkExec func(program string, args []string, attr *syscall.ProcAttr) (pid int, err error)

func newReaper(fork forkExec) *reaper {
	r := &reaper{fork: fork, started: make(chan struct{}, 1), waiting: map[int]chan<- int{}}
	go r.reap()
	return r
}

// start returns the child's pid and a channel for its exit code.
func (r *reaper) start(program string, args []string, attr *syscall.ProcAttr) (int, <-chan int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return 0, nil, errors.New("the sandbox has ended")
	}
	pid, err := r.fork(program, args, attr)
	if err != nil {
		return 0, nil, err
	}
	exited := make(chan int, 1)
	r.waiting[pid] = exited
	select {
	case r.started <- struct{}{}:
	default:
	}
	return pid, exited, nil
}

// killAll returns once the guest is alone, and no command can start. Only pid 1 may call it.
func (r *reaper) killAll() {
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	for syscall.Kill(-1, syscall.SIGKILL) == nil { // it finds zombies too, until they are reaped
		time.Sleep(time.Millisecond)
	}
}

func (r *reaper) reap() {
	for range r.started {
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
			if err == nil {
				r.report(pid, status)
			} else if !errors.Is(err, syscall.EINTR) {
				break // no children, so no orphans either until the next start
			}
		}
	}
}

func (r *reaper) report(pid int, status syscall.WaitStatus) {
	if status.Stopped() {
		// The child asked to be traced by its parent. Nobody would ever resume it.
		_ = syscall.Kill(pid, syscall.SIGKILL)
		return
	}
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if exited, ok := r.waiting[pid]; ok {
		exited <- code
		delete(r.waiting, pid)
	}
}
