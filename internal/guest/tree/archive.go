//go:build linux

package tree

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Pack and Unpack go by path, unlike the rest of this package. They are for a guest
// that is alone in its container, where a link leads nowhere that matters.

// Pack writes what is in a folder as a tar archive. It leaves out sockets and FIFOs.
func Pack(to io.Writer, root string) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	p := packer{root: root, archive: tar.NewWriter(buffered), linked: map[uint64]string{}}
	err := p.addEntries(".")
	return cmp.Or(err, p.archive.Close(), buffered.Flush())
}

type packer struct {
	root    string
	archive *tar.Writer
	linked  map[uint64]string // by inode, the first name of a file that has several
}

func (p packer) addEntries(folder string) error {
	entries, err := os.ReadDir(filepath.Join(p.root, folder))
	for i := 0; err == nil && i < len(entries); i++ {
		err = p.add(filepath.Join(folder, entries[i].Name()))
	}
	return err
}

func (p packer) add(name string) error {
	path := filepath.Join(p.root, name)
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return &os.PathError{Op: "stat", Path: path, Err: err}
	}
	header := &tar.Header{Name: name, Mode: int64(stat.Mode & permissions), ModTime: time.Unix(stat.Mtim.Sec, 0), Format: tar.FormatGNU}
	kind := stat.Mode & unix.S_IFMT
	if (kind == unix.S_IFDIR || kind == unix.S_IFREG) && locked(&stat) {
		relock, err := unlock(unix.AT_FDCWD, path)
		if err != nil {
			return err
		}
		defer relock()
	}
	switch {
	case kind == unix.S_IFDIR:
		header.Typeflag = tar.TypeDir
		if err := p.archive.WriteHeader(header); err != nil {
			return err
		}
		return p.addEntries(name)
	case kind == unix.S_IFLNK:
		to, err := os.Readlink(path)
		header.Typeflag, header.Linkname = tar.TypeSymlink, to
		return cmp.Or(err, p.archive.WriteHeader(header))
	case kind != unix.S_IFREG:
		return nil
	case p.linked[stat.Ino] != "":
		header.Typeflag, header.Linkname = tar.TypeLink, p.linked[stat.Ino]
		return p.archive.WriteHeader(header)
	case stat.Nlink > 1:
		p.linked[stat.Ino] = name
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header.Typeflag, header.Size = tar.TypeReg, stat.Size
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(p.archive, file, stat.Size)
	return err
}

// Unpack lays count archives that Pack wrote, lowest first, over a folder, as an overlay would.
func Unpack(root string, archives io.Reader, count int) error {
	folders := map[string]*tar.Header{} // their modes and times wait until they are full
	buffered := bufio.NewReaderSize(archives, 64<<10)
	for range count {
		for archive := tar.NewReader(buffered); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil {
				err = place(root, header, archive, folders)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		if err := stamp(path, folders[path]); err != nil {
			return err
		}
	}
	return nil
}

func place(root string, header *tar.Header, content io.Reader, folders map[string]*tar.Header) error {
	if !filepath.IsLocal(header.Name) {
		return tar.ErrInsecurePath
	}
	path := filepath.Join(root, header.Name)
	if folders[path] != nil && header.Typeflag == tar.TypeDir {
		folders[path] = header
		return nil
	}
	err := create(root, path, header, content)
	if errors.Is(err, fs.ErrExist) {
		if folders[path] != nil {
			maps.DeleteFunc(folders, func(folder string, _ *tar.Header) bool { return strings.HasPrefix(folder+"/", path+"/") })
		}
		if err = Remove(path); err == nil {
			err = create(root, path, header, content)
		}
	}
	if err != nil {
		return err
	}
	if header.Typeflag == tar.TypeDir {
		folders[path] = header
		return nil
	}
	return stamp(path, header)
}

func create(root, path string, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return os.Mkdir(path, 0o700)
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, path)
	case tar.TypeLink:
		return os.Link(filepath.Join(root, header.Linkname), path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, header.Size)
	return errors.Join(err, file.Close())
}

func stamp(path string, header *tar.Header) error {
	if header.Typeflag != tar.TypeSymlink {
		if err := syscall.Chmod(path, uint32(header.Mode)&permissions); err != nil {
			return &os.PathError{Op: "chmod", Path: path, Err: err}
		}
	}
	at := unix.NsecToTimespec(header.ModTime.UnixNano())
	return os.NewSyscallError("utimensat", unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW))
}
