//go:build linux

package tree

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// unlocking keeps one copy from seeing the modes that another has widened for a moment.
var unlocking sync.RWMutex

var errLocked = errors.New("an entry is not readable")

// Copy makes the new folder to, with what an overlay of layers (lowest first)
// would show. It keeps modes, times, owners and symbolic links, turns hard links
// into copies and leaves out sockets and FIFOs. Nothing may be writing to the layers.
func Copy(ctx context.Context, to string, layers []string) error {
	var sources []entry
	for _, layer := range layers {
		sources = append([]entry{{parent: unix.AT_FDCWD, name: layer}}, sources...)
	}
	destination := entry{parent: unix.AT_FDCWD, name: to}

	unlocking.RLock()
	err := copier{ctx: ctx}.copy(destination, sources, 0)
	unlocking.RUnlock()
	if !errors.Is(err, errLocked) {
		return err
	}
	if err := Remove(to); err != nil {
		return err
	}
	unlocking.Lock()
	defer unlocking.Unlock()
	return copier{ctx: ctx, mayUnlock: true}.copy(destination, sources, 0)
}

type entry struct {
	parent int
	name   string
}

func (e entry) stat() (*unix.Stat_t, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(e.parent, e.name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return nil, &os.PathError{Op: "stat", Path: e.name, Err: err}
	}
	return &stat, nil
}

type copier struct {
	ctx       context.Context
	mayUnlock bool
}

// copy takes the entries of one name in each layer that has it, highest first.
func (c copier) copy(to entry, from []entry, depth int) error {
	stat, err := from[0].stat()
	if err = errors.Join(err, context.Cause(c.ctx)); err != nil {
		return err
	}
	kind := stat.Mode & unix.S_IFMT
	switch kind {
	case unix.S_IFDIR:
		err = c.copyFolder(to, from, depth)
	case unix.S_IFREG:
		err = c.copyFile(to, from[0], stat)
	case unix.S_IFLNK:
		err = copyLink(to, from[0])
	default:
		return nil
	}
	if err == nil && os.Geteuid() == 0 {
		err = unix.Fchownat(to.parent, to.name, int(stat.Uid), int(stat.Gid), unix.AT_SYMLINK_NOFOLLOW)
	}
	if err == nil && kind != unix.S_IFLNK {
		err = unix.Fchmodat(to.parent, to.name, stat.Mode&permissions, 0)
	}
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(to.parent, to.name, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

// open leaves the source's atime alone, as an overlay does. done also closes the file.
func (c copier) open(from entry, stat *unix.Stat_t) (file *os.File, done func(), err error) {
	relock := func() {}
	if locked(stat) {
		if !c.mayUnlock {
			return nil, nil, errLocked
		}
		if relock, err = unlock(from.parent, from.name); err != nil {
			return nil, nil, err
		}
	}
	if file, err = openAt(from.parent, from.name, unix.O_RDONLY|unix.O_NOATIME); err != nil {
		relock()
		return nil, nil, err
	}
	return file, func() { _ = file.Close(); relock() }, nil
}

func (c copier) copyFolder(to entry, from []entry, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	children := map[string][]entry{}
	for _, source := range from {
		stat, err := source.stat()
		if err != nil {
			return err
		}
		if !isFolder(stat) {
			break // a file hides the folders below it
		}
		folder, done, err := c.open(source, stat)
		if err != nil {
			return err
		}
		defer done()
		if err := eachName(folder, func(name string) error {
			children[name] = append(children[name], entry{fd(folder), name})
			return nil
		}); err != nil {
			return err
		}
	}

	if err := unix.Mkdirat(to.parent, to.name, 0o700); err != nil {
		return &os.PathError{Op: "mkdir", Path: to.name, Err: err}
	}
	folder, err := openAt(to.parent, to.name, folderFlags)
	if err != nil {
		return err
	}
	defer folder.Close()
	for name, sources := range children {
		if err := c.copy(entry{fd(folder), name}, sources, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) copyFile(to, from entry, stat *unix.Stat_t) error {
	source, done, err := c.open(from, stat)
	if err != nil {
		return err
	}
	defer done()
	file, err := openAt(to.parent, to.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	if stat.Blocks*512 < stat.Size {
		err = copySparse(file, source, stat.Size)
	} else {
		_, err = io.CopyN(file, source, stat.Size)
	}
	return errors.Join(err, file.Close())
}

// copySparse keeps holes, which cost the payload nothing and could fill the disk.
func copySparse(to, from *os.File, size int64) error {
	for end := int64(0); ; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return to.Truncate(size)
		}
		if err == nil {
			end, err = from.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		}
		if err != nil {
			return err
		}
	}
}

func copyLink(to, from entry) error {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(from.parent, from.name, buffer[:])
	if err != nil {
		return os.NewSyscallError("readlink", err)
	}
	return os.NewSyscallError("symlink", unix.Symlinkat(string(buffer[:n]), to.parent, to.name))
}
