//go:build linux

package tree

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// hoistDepth is where Remove stops descending, and moves the rest up to the top.
const hoistDepth = 64

// Remove deletes path whatever the modes and depth of the folders in it. Nothing
// may be writing there. A missing path is no error.
func Remove(path string) error {
	if err := remove(unix.AT_FDCWD, path, nil, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func remove(parent int, name string, top *os.File, depth int) error {
	if err := unix.Unlinkat(parent, name, 0); !errors.Is(err, unix.EISDIR) {
		return os.NewSyscallError("unlink", err)
	}
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&0o700 != 0o700 {
		relock, err := unlock(parent, name)
		if err != nil {
			return err
		}
		defer relock()
	}
	if depth == hoistDepth {
		return os.NewSyscallError("rename", unix.Renameat(parent, name, fd(top), rand.Text()))
	}

	for {
		if err := empty(parent, name, top, depth); err != nil {
			return err
		}
		// A folder can gain hoisted entries, and a listing can skip some while others go.
		if err := unix.Unlinkat(parent, name, unix.AT_REMOVEDIR); !errors.Is(err, unix.ENOTEMPTY) {
			return os.NewSyscallError("rmdir", err)
		}
	}
}

func empty(parent int, name string, top *os.File, depth int) error {
	folder, err := openAt(parent, name, folderFlags)
	if err != nil {
		return err
	}
	defer folder.Close()
	if top == nil {
		top = folder
	}
	return eachName(folder, func(child string) error { return remove(fd(folder), child, top, depth+1) })
}
