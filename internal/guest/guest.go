//go:build linux

// Package guest is the first process of every sandbox. It serves the link on its
// stdio, runs as the same user as the payload, and must hold out against it.
package guest

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"agentos/internal/link"
)

// Main serves the link until the host goes away. Its caller must then exit,
// which as pid 1 ends every process in the sandbox.
func Main(args []string) error {
	flags := flag.NewFlagSet("agentos-guest", flag.ContinueOnError)
	root := flags.String("root", "", "the `folder` that commands run in by default")
	home := flags.String("home", "", "a `folder` to make if it is missing")
	processes := flags.Uint64("processes", 0, "the most processes and threads that the user may have; 0 keeps the present limit")
	dieWithParent := flags.Bool("die-with-parent", false, "have the kernel kill the guest when its parent dies")
	keep := flags.Bool("keep", false, "be the first process of a container, and do there what a container engine does not")
	port := flags.Int("port", 0, "with -keep: wait for the host on this loopback `port`, again after each sandbox")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if _, err := unix.IoctlGetTermios(0, unix.TCGETS); err == nil {
		return errors.New("this program runs inside sandboxes, where agentos starts it; run agentos instead")
	}

	if *keep {
		return keepContainer(*root, *home, *port)
	}
	if *dieWithParent {
		if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	if err := harden(*processes); err != nil {
		return err
	}
	if err := enter(*root, *home); err != nil {
		return err
	}
	stdio, err := openStdio()
	if err != nil {
		return err
	}
	return serve(stdio, newReaper(syscall.ForkExec))
}

func serve(conn io.ReadWriteCloser, commands *reaper) error {
	return link.Serve(conn, link.Machine{Run: commands.run, WriteFile: writeFile, OpenFile: openFile})
}

// enter repairs what an earlier payload may have done to the two folders, so that
// a volume can always be opened again. The host cannot do this safely.
func enter(root, home string) error {
	if root != "" {
		if info, err := os.Stat(root); err == nil && info.Mode()&0o700 != 0o700 {
			_ = os.Chmod(root, info.Mode()|0o700) // Chdir reports it if it matters
		}
		if err := os.Chdir(root); err != nil {
			return err
		}
	}
	if home == "" {
		return nil
	}
	if info, err := os.Lstat(home); err == nil && !info.IsDir() {
		_ = os.Remove(home) // MkdirAll reports it
	}
	return os.MkdirAll(home, 0o700)
}

type stdio struct {
	io.ReadCloser
	io.Writer
}

func openStdio() (io.ReadWriteCloser, error) {
	in, inErr := pollable(0)
	out, outErr := pollable(1)
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, fmt.Errorf("set up stdio: %w", err)
	}
	return stdio{in, out}, nil
}

// pollable puts a descriptor under the runtime's poller, so that Close interrupts a
// read. It takes a copy, since package os may have registered the original.
func pollable(fd uintptr) (*os.File, error) {
	duplicate, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.SetNonblock(duplicate, true)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), "stdio"), nil
}
