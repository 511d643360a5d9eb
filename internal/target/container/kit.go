package container

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// Kit is what AgentOS adds to an image: the guest, the harness, the payload's
// account, the trusted certificates and the folders to mount on.
type Kit []kitFile

// kitFolders belong to the payload. What is mounted on one takes its owner or its mode.
var kitFolders = map[string]int64{target.Root: 0o755, "/tmp": 0o1777, "/var/tmp": 0o1777, "/run": 0o1777}

type kitFile struct {
	path    string
	content []byte
	host    string // a file that is read in place of content
	size    int64
	stamp   int64
}

func newKit(guest string, spec target.Spec) (Kit, error) {
	bundle, err := target.ReadBundle(spec.Toolchain.CABundle)
	if err != nil {
		return nil, err
	}
	var kit Kit
	for _, file := range []kitFile{{path: "/etc/passwd", content: []byte(target.Passwd)}, {path: "/etc/group", content: []byte(target.Group)}, {path: target.CABundle, content: bundle}} {
		if file.size = int64(len(file.content)); file.size > 0 {
			kit = append(kit, file)
		}
	}
	programs := map[string]string{target.GuestPath: guest}
	maps.Copy(programs, spec.Programs)
	for _, inside := range slices.Sorted(maps.Keys(programs)) {
		info, err := os.Stat(programs[inside])
		if err != nil || !info.Mode().IsRegular() {
			return nil, domain.Problemf(domain.CodeInvalid, "%s is missing", programs[inside]).
				Then("Install agentos and agentos-guest together in one folder, and a harness with `agentos harness install`.")
		}
		kit = append(kit, kitFile{path: inside, host: programs[inside], size: info.Size(), stamp: info.ModTime().UnixNano()})
	}
	return kit, nil
}

// Overrides returns the paths outside target.ProgramDir at which the kit replaces an image's files.
func (k Kit) Overrides() (paths []string) {
	for _, file := range k {
		if file.host == "" {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// Digest changes with the kit's content. Programs are told apart by their place, size and date.
func (k Kit) Digest() string {
	hash := sha256.New()
	for _, file := range k {
		fmt.Fprintf(hash, "%q %q %d %d %s", file.path, file.host, file.size, file.stamp, file.content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Size is the length of the archive.
func (k Kit) Size() int64 {
	const block = 512
	blocks := int64(len(kitFolders) + 2) // two end it
	for _, file := range k {
		blocks += 1 + (file.size+block-1)/block
	}
	return blocks * block
}

// Archive writes the kit in the tar format, to be unpacked at an image's root.
func (k Kit) Archive(to io.Writer) error {
	archive := tar.NewWriter(to)
	user, _ := strconv.Atoi(target.UserID)
	for folder, mode := range kitFolders {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder[1:] + "/", Mode: mode, Uid: user, Gid: user}); err != nil {
			return err
		}
	}
	for _, file := range k {
		if err := file.add(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f kitFile) add(archive *tar.Writer) error {
	header, content := &tar.Header{Name: f.path[1:], Mode: 0o644, Size: f.size, Format: tar.FormatUSTAR}, io.Reader(bytes.NewReader(f.content))
	if f.host != "" {
		program, err := os.Open(f.host)
		if err != nil {
			return err
		}
		defer program.Close()
		header.Mode, content = 0o755, program
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyN(archive, content, f.size)
	return err
}
