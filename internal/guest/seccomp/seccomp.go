//go:build linux

// Package seccomp holds the system call filters of sandboxes, as classic BPF.
package seccomp

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// deniedCalls reach past namespaces, or open much of the kernel to attack while
// builds and tests do without them. They fail as if the kernel lacked them.
var deniedCalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, // the operator's keyring is inherited
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	unix.SYS_IO_URING_SETUP, // it can make sockets without a system call
}

// auditArch has the architectures whose system calls the filters know. All are little-endian.
var auditArch = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
}

// Known reports whether there are filters for this architecture.
func Known() bool { return auditArch[runtime.GOARCH] != 0 }

// Offsets in struct seccomp_data.
const numberOffset, archOffset, firstArgOffset = 0, 4, 16

const (
	allow      = unix.SECCOMP_RET_ALLOW
	missing    = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	forbidden  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	noFamily   = unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT)
	firstOfX32 = 0x40000000
)

type filter = []unix.SockFilter

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs steps, which must end in a verdict, if the loaded word passes a test.
func when(test uint16, value uint32, steps ...filter) filter {
	body := slices.Concat(steps...)
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

// build ends with rules, which find the call's number loaded.
func build(rules ...filter) filter {
	var denied filter
	for _, call := range deniedCalls {
		denied = append(denied, when(unix.BPF_JEQ, call, verdict(missing))...)
	}
	// Other ABIs number their calls differently, and would pass every rule.
	native := slices.Concat(load(numberOffset), when(unix.BPF_JGE, firstOfX32, verdict(missing)), denied, slices.Concat(rules...), verdict(allow))
	return slices.Concat(load(archOffset), when(unix.BPF_JEQ, auditArch[runtime.GOARCH], native), verdict(missing))
}

// byFirstArgument decides one call by rules that find its first argument loaded.
func byFirstArgument(call, otherwise uint32, rules ...filter) filter {
	return when(unix.BPF_JEQ, call, load(firstArgOffset), slices.Concat(rules...), verdict(otherwise))
}

// A network namespace does not confine sockets to a virtual machine's host.
func noVsock() filter {
	return byFirstArgument(unix.SYS_SOCKET, allow, when(unix.BPF_JEQ, unix.AF_VSOCK, verdict(noFamily)))
}

func noUserNamespaces() filter {
	newUser := when(unix.BPF_JSET, unix.CLONE_NEWUSER, verdict(forbidden))
	return slices.Concat(
		byFirstArgument(unix.SYS_UNSHARE, allow, newUser), byFirstArgument(unix.SYS_CLONE, allow, newUser),
		when(unix.BPF_JEQ, unix.SYS_CLONE3, verdict(missing))) // its flags are out of a filter's sight, and callers fall back to clone
}

// Encoded returns the filter for bubblewrap's --seccomp.
func Encoded() []byte {
	program, _ := binary.Append(nil, binary.NativeEndian, build(noVsock())) // fails only for a type without a fixed size
	return program
}

// Confine filters the calling thread, which must be locked, and all that it forks.
// It is for a container whose only interface is loopback.
func Confine() error {
	_, err := install(build(noUserNamespaces(), noVsock()), 0)
	return err
}

// ConfineSockets is Confine for a container that has a network. Unix and netlink
// sockets are made as usual. A call for an IPv4 socket waits for an answer on the
// returned descriptor, and every other family is refused.
func ConfineSockets() (listener int, err error) {
	sockets := byFirstArgument(unix.SYS_SOCKET, noFamily,
		when(unix.BPF_JEQ, unix.AF_UNIX, verdict(allow)), when(unix.BPF_JEQ, unix.AF_NETLINK, verdict(allow)),
		when(unix.BPF_JEQ, unix.AF_INET, verdict(unix.SECCOMP_RET_USER_NOTIF)))
	pairs := byFirstArgument(unix.SYS_SOCKETPAIR, noFamily, when(unix.BPF_JEQ, unix.AF_UNIX, verdict(allow)))
	return install(build(noUserNamespaces(), sockets, pairs), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
}

func install(f filter, flags uintptr) (int, error) {
	if !Known() {
		return 0, errors.New("there is no system call filter for " + runtime.GOARCH)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, os.NewSyscallError("prctl", err)
	}
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return int(result), nil
}
