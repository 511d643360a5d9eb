//go:build linux

// Package tree copies, measures and removes folders that a payload has written.
// It steps from descriptor to descriptor, so it follows no link, opens no device
// or FIFO and is not bound by the length of a path.
package tree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// MaxDepth bounds the descriptors that Copy and Usage hold at once.
const MaxDepth = 1024

// ErrTooDeep reports folders nested deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("folders are nested more than %d deep", MaxDepth)

const (
	folderFlags = unix.O_RDONLY | unix.O_DIRECTORY
	permissions = 0o7777
)

func openAt(parent int, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(parent, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

func fd(file *os.File) int { return int(file.Fd()) }

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

// eachName visits a folder's entries in batches, so that a huge one takes little memory.
func eachName(folder *os.File, visit func(name string) error) error {
	for {
		names, err := folder.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := visit(name); err != nil {
				return err
			}
		}
	}
}

// unlock gives the owner every permission on an entry, until relock is called.
func unlock(parent int, name string) (relock func(), err error) {
	entry, err := openAt(parent, name, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	// chmod follows links. Going through the descriptor pins what was examined.
	pinned := "/proc/self/fd/" + strconv.Itoa(fd(entry))
	var stat unix.Stat_t
	if err = unix.Fstat(fd(entry), &stat); err == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		err = unix.ELOOP
	}
	if err == nil {
		err = unix.Chmod(pinned, stat.Mode&permissions|0o700)
	}
	if err != nil {
		_ = entry.Close()
		return nil, &os.PathError{Op: "chmod", Path: name, Err: err}
	}
	return func() {
		// A running payload may have set a mode of its own meanwhile.
		if now := stat; unix.Fstat(fd(entry), &now) == nil && now.Mode == stat.Mode|0o700 {
			_ = unix.Chmod(pinned, stat.Mode&permissions)
		}
		_ = entry.Close()
	}, nil
}

// locked reports whether an entry's mode keeps its owner from reading it. Root reads anything.
func locked(stat *unix.Stat_t) bool {
	needed := uint32(0o400)
	if isFolder(stat) {
		needed = 0o500
	}
	return stat.Mode&needed != needed && os.Geteuid() != 0
}
