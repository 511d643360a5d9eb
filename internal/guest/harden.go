//go:build linux

package guest

import (
	"fmt"
	"math"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// harden must run before the first command does.
func harden(processes uint64) error {
	// When the machine runs out of memory, sandboxes go before the server. This comes
	// first because a process that is not dumpable cannot write its own /proc files.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("500"), 0)

	// Without this, any process of the same user could take the link through /proc or ptrace.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("hide from the payload: %w", err)
	}
	if err := sealDescriptors(); err != nil {
		return fmt.Errorf("keep inherited descriptors from the payload: %w", err)
	}
	ignoreSignals()
	unix.Umask(0o022)

	// A core dump would go to the host's crash handler.
	if err := lowerLimit(unix.RLIMIT_CORE, 0); err != nil || processes == 0 {
		return err
	}
	return lowerLimit(unix.RLIMIT_NPROC, processes)
}

func lowerLimit(resource int, to uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	to = min(to, limit.Max)
	return os.NewSyscallError("setrlimit", unix.Setrlimit(resource, &unix.Rlimit{Cur: to, Max: to}))
}

func sealDescriptors() error {
	if unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil {
		return nil
	}
	entries, err := os.ReadDir("/proc/self/fd") // before Linux 5.11
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// sigaction is the kernel's structure, of which only the first word is read.
type sigaction struct {
	handler uintptr
	_       [7]uintptr
}

const (
	sigIgnore = 1 // the handler SIG_IGN
	sigLast   = 64
)

// ignoreSignals goes around os/signal, which takes a thread switch for each signal
// and leaves a queued SIGSEGV fatal. Commands still start with default handling,
// since after a fork the runtime resets each signal that it believes it handles.
func ignoreSignals() {
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT} {
		if signal.Ignored(sig) { // inherited from nohup or a shell's &, and so not handled yet
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	for sig := syscall.Signal(1); sig <= sigLast; sig++ {
		if sig == unix.SIGURG || sig == unix.SIGCHLD {
			continue // harmless, and needed for preemption and for wait
		}
		var previous sigaction
		rtSigaction(sig, &sigaction{handler: sigIgnore}, &previous)
		if previous.handler <= sigIgnore {
			// Commands would inherit this one. The kernel drops what pid 1 has no handler for.
			rtSigaction(sig, &previous, nil)
		}
	}
}

// rtSigaction fails only for SIGKILL and SIGSTOP, which the kernel keeps from pid 1 itself.
func rtSigaction(sig syscall.Signal, action, previous *sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(previous)), sigLast/8, 0, 0)
}
