//go:build linux

package bubblewrap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/domain"
	"agentos/internal/guest/seccomp"
)

// process is a running bubblewrap with its guest.
type process struct {
	stdio    *os.File
	lifeline *lifeline
	guest    *os.Process   // pid 1 of the sandbox
	exited   chan struct{} // closed once bubblewrap is gone; it outlives every process in the sandbox
}

// startProcess returns once the guest has written its first byte. group may be nil.
func startProcess(ctx context.Context, l *layout, lock *os.File, group *cgroup) (*process, error) {
	// Unlike a pipe, a socket cannot be reopened through /proc.
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	p := &process{stdio: os.NewFile(uintptr(ends[0]), "sandbox"), exited: make(chan struct{})}
	if err := p.start(ctx, l, os.NewFile(uintptr(ends[1]), "guest"), lock, group); err != nil {
		_ = p.stdio.Close()
		p.lifeline.cut()
		return nil, err
	}
	return p, nil
}

func (p *process) start(ctx context.Context, l *layout, guestEnd, lock *os.File, group *cgroup) error {
	defer guestEnd.Close()
	// With a pipe here, the server's death would kill bubblewrap halfway and strand its child.
	info, err := memoryFile(nil)
	if err != nil {
		return err
	}
	defer info.Close()
	filter, err := memoryFile(seccomp.Encoded())
	if err != nil {
		return err
	}
	defer filter.Close()
	if p.lifeline, err = newLifeline(); err != nil {
		return err
	}
	defer p.lifeline.far.Close()

	var stderr firstBytes
	command := &exec.Cmd{
		Path: l.program, Args: append([]string{"bwrap"}, l.args...), Env: []string{}, Dir: "/",
		Stdin: guestEnd, Stdout: guestEnd, Stderr: &stderr, ExtraFiles: []*os.File{info, filter, lock, p.lifeline.far},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := p.spawn(command, l.staged, group); err != nil {
		return err
	}
	_ = guestEnd.Close() // or bubblewrap's death would not show as the end of the stream

	if err = p.awaitGuest(ctx); err == nil {
		err = p.lifeline.arm(command.Process.Pid)
	}
	if err == nil {
		if p.guest, err = findGuest(info); err == nil {
			return nil
		}
	}
	// Until the guest runs it is in bubblewrap's process group; after that it ends with its stdio.
	_ = p.stdio.Close()
	select {
	case <-p.exited:
	default:
		_ = unix.Kill(-command.Process.Pid, unix.SIGKILL)
		<-p.exited
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	silence := fmt.Sprintf("agentos-guest: no greeting (%v)", err)
	return diagnose(cmp.Or(strings.Join(strings.Fields(string(stderr)), " "), silence), sysctl)
}

// spawn starts bubblewrap, from a thread that may enter a stage and a cgroup first.
func (p *process) spawn(command *exec.Cmd, staged []string, group *cgroup) error {
	started := make(chan error, 1)
	onOwnThread(func() {
		defer close(p.exited)
		var err error
		if isRoot() {
			command.SysProcAttr.Credential = &syscall.Credential{Uid: payloadID, Gid: payloadID}
			err = stage(staged)
		}
		if err == nil {
			if err = group.start(command); errors.Is(err, os.ErrPermission) {
				err = domain.Problemf(domain.CodeNoIsolation, "cannot run bubblewrap as the sandbox's user: %v", err).
					Then("Let every user run bwrap, or run AgentOS as an ordinary user.")
			}
		}
		started <- err
		if err == nil {
			_ = command.Wait() // the link tells whether the guest's end was expected
		}
	})
	return <-started
}

// awaitGuest leaves the first byte for the link to read.
func (p *process) awaitGuest(ctx context.Context) error {
	raw, err := p.stdio.SyscallConn()
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = p.stdio.SetReadDeadline(time.Unix(1, 0)) })
	received := 0
	err = raw.Read(func(fd uintptr) bool {
		var err error
		received, _, err = unix.Recvfrom(int(fd), make([]byte, 1), unix.MSG_PEEK)
		return !errors.Is(err, unix.EAGAIN)
	})
	switch {
	case !stop():
		return context.Cause(ctx)
	case err == nil && received < 1:
		return io.EOF
	}
	return err
}

func findGuest(info *os.File) (*os.Process, error) {
	var report struct {
		PID int `json:"child-pid"`
	}
	if err := json.NewDecoder(io.NewSectionReader(info, 0, math.MaxInt16)).Decode(&report); err != nil {
		return nil, err
	}
	if report.PID <= 1 {
		return nil, errors.New("bubblewrap did not report its child")
	}
	return os.FindProcess(report.PID) // holds a pidfd, so the id cannot come to mean another process
}

// kill returns once no process is left. The kernel kills the rest of a pid namespace
// with its first process, whose parent learns of it only after they have all gone.
func (p *process) kill() {
	_ = p.guest.Kill() // it may have died already
	_ = p.stdio.Close()
	<-p.exited
	_ = p.guest.Release()
	p.lifeline.cut()
}

func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("agentos", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory file")
	if _, err := file.WriteAt(content, 0); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const limit = 1024
	*b = append(*b, p[:min(len(p), limit-len(*b))]...)
	return len(p), nil
}
