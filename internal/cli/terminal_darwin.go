package cli

import "golang.org/x/sys/unix"

// discardTyped drops what waits unread on standard input's terminal.
func discardTyped() { _ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCFLUSH, unix.TCIFLUSH) }
