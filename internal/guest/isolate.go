//go:build linux

package guest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"agentos/internal/guest/seccomp"
)

// isolate trusts no engine or cluster to have done as it was asked. It returns the only
// way to start commands in a container: from a thread whose filter they inherit.
// If the container has a network, commands are cut off from it, and cut says so.
func isolate() (fork forkExec, cut bool, err error) {
	if err := powerless(); err != nil {
		return nil, false, err
	}
	interfaces, err := net.Interfaces()
	cut = err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})

	confined, work := make(chan error), make(chan func())
	go func() {
		runtime.LockOSThread() // for good, since a filter cannot be removed
		confined <- confine(cut)
		for do := range work {
			do()
		}
	}()
	if err := <-confined; err != nil {
		return nil, cut, err
	}
	return func(program string, args []string, attr *syscall.ProcAttr) (pid int, err error) {
		done := make(chan struct{})
		work <- func() { pid, err = syscall.ForkExec(program, args, attr); close(done) }
		<-done
		return pid, err
	}, cut, nil
}

func confine(cut bool) error {
	if !cut {
		if err := seccomp.Confine(); err != nil {
			return fmt.Errorf("its system calls cannot be filtered: %w", err)
		}
		return nil
	}
	listener, err := seccomp.ConfineSockets()
	if err == nil {
		go seccomp.ServeLoopback(listener)
		err = seccomp.ProveLoopback()
	}
	if err != nil {
		return fmt.Errorf("it has a network, which cannot be cut: %w", err)
	}
	return nil
}

func powerless() error {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	if os.Geteuid() == 0 || sets[0].Permitted|sets[1].Permitted != 0 {
		return errors.New("it runs as root, or with capabilities")
	}
	return nil
}
