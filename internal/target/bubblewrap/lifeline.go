//go:build linux

package bubblewrap

import (
	"os"

	"golang.org/x/sys/unix"
)

// lifeline is a pipe that has the kernel kill bubblewrap when the server dies. The
// guest dies with bubblewrap, and the rest of the sandbox with the guest.
//
// bubblewrap's own --die-with-parent can strike while it is setting up, which leaves
// its child waiting for ever. A lifeline is armed only once the guest runs. Until
// then there is no payload, and a guest whose server has gone ends by itself.
type lifeline struct {
	near *os.File // the write end, which only the server holds
	far  *os.File // the read end, which the guest keeps open
}

func newLifeline() (*lifeline, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	return &lifeline{far: os.NewFile(uintptr(ends[0]), "lifeline"), near: os.NewFile(uintptr(ends[1]), "lifeline")}, nil
}

// arm turns the signal for "there is something to read" into SIGKILL for pid.
func (l *lifeline) arm(pid int) error {
	for _, setting := range [][2]int{{unix.F_SETOWN, pid}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(l.far.Fd(), setting[0], setting[1]); err != nil {
			return os.NewSyscallError("fcntl", err)
		}
	}
	return nil
}

func (l *lifeline) cut() {
	if l != nil {
		_ = l.near.Close()
	}
}
