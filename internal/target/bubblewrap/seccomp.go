//go:build linux

package bubblewrap

import (
	"encoding/binary"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// deniedCalls reach past namespaces, or open much of the kernel to attack while
// builds and tests do without them. They fail as if the kernel lacked them.
var deniedCalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, // the operator's keyring is inherited
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	unix.SYS_IO_URING_SETUP, // it can make sockets without the call below
}

// auditArch has the architectures whose system calls the filter knows. All are little-endian.
var auditArch = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
}

// seccompFilter returns the classic BPF program for bubblewrap's --seccomp.
var seccompFilter = sync.OnceValue(func() []byte {
	const (
		numberOffset, archOffset, firstArgOffset = 0, 4, 16 // in struct seccomp_data
		x32Calls                                 = 0x40000000
	)
	var filter []unix.SockFilter
	load := func(offset uint32) {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	verdict := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	returnIf := func(test uint16, value, action uint32) {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: 1}, verdict(action))
	}
	returnUnless := func(value, action uint32) {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1}, verdict(action))
	}
	const missing = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)

	// Other ABIs number their calls differently, and would pass every rule.
	load(archOffset)
	returnUnless(auditArch[runtime.GOARCH], missing)
	load(numberOffset)
	returnIf(unix.BPF_JGE, x32Calls, missing)
	for _, call := range deniedCalls {
		returnIf(unix.BPF_JEQ, call, missing)
	}
	// A network namespace does not confine sockets to a virtual machine's host.
	returnUnless(unix.SYS_SOCKET, unix.SECCOMP_RET_ALLOW)
	load(firstArgOffset)
	returnIf(unix.BPF_JEQ, unix.AF_VSOCK, unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT))
	filter = append(filter, verdict(unix.SECCOMP_RET_ALLOW))

	program, _ := binary.Append(nil, binary.NativeEndian, filter) // fails only for a type without a fixed size
	return program
})
