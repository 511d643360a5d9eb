//go:build linux

package seccomp

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const loopback = "lo"

// The kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id   uint64
		_    [3]uint64 // pid and flags, call and architecture, address
		args [6]uint64
	}
	refusal struct {
		id    uint64
		_     int64
		errno int32
		_     uint32
	}
	gift struct {
		id                           uint64
		flags, source, _, flagsOfNew uint32
	}
)

// ServeLoopback answers the calls that ConfineSockets holds up. If it fails,
// it closes the listener, and such calls fail too.
//
// A caller gets a TCP socket that is tied to the loopback interface, which only
// CAP_NET_RAW can undo. UDP and IPv6 are refused because a socket of theirs can be
// moved to another interface by anyone. The arguments are plain numbers, so a
// caller cannot change them after they are checked.
func ServeLoopback(listener int) {
	defer unix.Close(listener)
	for {
		var call notification
		switch err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)); {
		case errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT): // the caller has died
			continue
		case err != nil:
			return
		}
		if err := giveSocket(listener, call); err != nil {
			errno, _ := errors.AsType[unix.Errno](err)
			_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&refusal{id: call.id, errno: -int32(errno)}))
		}
	}
}

// giveSocket fails only with a unix.Errno.
func giveSocket(listener int, call notification) error {
	kind, protocol := uint32(call.args[1]), uint32(call.args[2])
	if kind&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK) != unix.SOCK_STREAM || protocol != 0 && protocol != unix.IPPROTO_TCP {
		return unix.EPROTONOSUPPORT
	}
	socket, err := unix.Socket(unix.AF_INET, int(kind|unix.SOCK_CLOEXEC), unix.IPPROTO_TCP)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := unix.BindToDevice(socket, loopback); err != nil {
		return err
	}
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&gift{
		id: call.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(socket), flagsOfNew: kind & unix.SOCK_CLOEXEC,
	}))
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// ProveLoopback tries, on a thread under ConfineSockets, what a payload might. It sends nothing.
func ProveLoopback() error {
	for _, other := range [][2]int{{unix.AF_INET, unix.SOCK_DGRAM}, {unix.AF_INET6, unix.SOCK_STREAM}} {
		if socket, err := unix.Socket(other[0], other[1]|unix.SOCK_CLOEXEC, 0); err == nil {
			_ = unix.Close(socket)
			return errors.New("the filter lets UDP or IPv6 through")
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("no loopback socket can be handed out: %w", err)
	}
	defer unix.Close(socket)
	_ = unix.BindToDevice(socket, "") // must have no effect
	if device, _ := unix.GetsockoptString(socket, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != loopback {
		return errors.New("a socket does not stay on the loopback interface")
	}
	return nil
}
