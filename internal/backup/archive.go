// Package backup writes all of a running server's state as one zip file, and reads it back. The file
// is the same whichever database and blob store it comes from, so it can be restored to any other.
//
//	database/TABLE.jsonl   every table, as of one moment
//	blobs/HASH             what those rows refer to
//	config.yml             the settings, redacted
//	private.age            secrets, keys and the exact settings, sealed
//	repos/ID.age           each mirror, sealed: a commit can hold a secret, and cannot be redacted
//	manifest.json          what it is, and a digest of all the above
package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"agentos/internal/domain"
)

const (
	tablesDir    = "database/"
	tableSuffix  = ".jsonl"
	blobsDir     = "blobs/"
	mirrorsDir   = "repos/"
	sealedSuffix = ".age"
	settingsFile = "config.yml"
	privateFile  = "private" + sealedSuffix
	manifestFile = "manifest.json"

	// maxSmall bounds the members that are read into memory.
	maxSmall = 256 << 20
)

// memberName is all that a backup may hold, so no name can lead out of a home.
var memberName = regexp.MustCompile(`^(database/[a-z0-9_]+\.jsonl|blobs/[0-9a-f]{64}|repos/[0-9a-f]+\.age|config\.yml|private\.age)$`)

// Manifest describes a backup.
type Manifest struct {
	Format    int64     `json:"format"`
	Schema    int64     `json:"schema"`
	Version   string    `json:"version"`
	CreatedAt time.Time `json:"createdAt"`
	Runs      int64     `json:"runs"`
	Blobs     int       `json:"blobs"`
	Commits   int       `json:"commits"`
	// Missing are the blobs that were gone or damaged on the server already.
	Missing []string `json:"missing,omitempty"`
	// Key says where the server keeps the key to the sealed members.
	Key string `json:"key"`
	// Digest is the SHA-256 of what sha256sum prints for the other members, in their order.
	Digest string `json:"digest"`
}

// digest sums up an archive's members.
type digest struct{ hash.Hash }

// add returns the hash of what write writes.
func (d digest) add(name string, write func(io.Writer) error) (string, error) {
	content := sha256.New()
	err := write(content)
	sum := hex.EncodeToString(content.Sum(nil))
	fmt.Fprintf(d, "%s  %s\n", sum, name)
	return sum, err
}

func (d digest) String() string { return hex.EncodeToString(d.Sum(nil)) }

// Archive is a backup that has been found whole.
type Archive struct {
	Manifest
	members map[string]*zip.File
}

// Open reads all of a backup, and refuses one that is damaged, cut short or of a newer format. It needs no key.
func Open(ctx context.Context, file io.ReaderAt, size int64) (*Archive, error) {
	zipped, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged(fmt.Errorf("it is cut short, or no zip file: %w", err))
	}
	a := &Archive{members: map[string]*zip.File{}}
	for _, member := range zipped.File {
		if a.members[member.Name] != nil {
			return nil, damaged(fmt.Errorf("it has %q twice", member.Name))
		}
		a.members[member.Name] = member
	}
	manifest, err := a.read(manifestFile)
	if err != nil {
		return nil, damaged(err)
	}
	// A newer format may differ in all but this field.
	err = json.Unmarshal(manifest, &a.Manifest)
	if newer := domain.CheckFormat("the backup", a.Format); newer != nil {
		return nil, newer
	}
	if err == nil {
		err = a.verify(ctx, zipped.File)
	}
	if err != nil {
		return nil, errors.Join(context.Cause(ctx), damaged(err))
	}
	return a, nil
}

func (a *Archive) verify(ctx context.Context, members []*zip.File) error {
	found, missing := digest{sha256.New()}, a.missing()
	for _, member := range members {
		if member.Name == manifestFile {
			continue
		}
		if !memberName.MatchString(member.Name) {
			return fmt.Errorf("it holds %q, which no backup does", member.Name)
		}
		sum, err := found.add(member.Name, func(w io.Writer) error { return a.copy(ctx, member.Name, w) })
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		if name, isBlob := strings.CutPrefix(member.Name, blobsDir); isBlob && sum != name && !missing[name] {
			return fmt.Errorf("%s has other content than its name says", member.Name)
		}
	}
	if found.String() != a.Digest || a.Format < 1 {
		return errors.New("its members are not those that its manifest describes")
	}
	return nil
}

func (a *Archive) missing() map[string]bool {
	missing := map[string]bool{}
	for _, hash := range a.Missing {
		missing[hash] = true
	}
	return missing
}

func (a *Archive) open(name string) (io.ReadCloser, error) {
	member := a.members[name]
	if member == nil {
		return nil, fmt.Errorf("it has no %s", name)
	}
	return member.Open()
}

func (a *Archive) copy(ctx context.Context, name string, to io.Writer) error {
	content, err := a.open(name)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(until{ctx, to}, content)
	return err
}

func (a *Archive) read(name string) ([]byte, error) {
	content, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if a.members[name].UncompressedSize64 > maxSmall {
		return nil, fmt.Errorf("its %s is too large", name)
	}
	return io.ReadAll(content)
}

// until is a writer that fails once a context has ended.
type until struct {
	ctx context.Context
	to  io.Writer
}

func (u until) Write(p []byte) (int, error) {
	if err := context.Cause(u.ctx); err != nil {
		return 0, err
	}
	return u.to.Write(p)
}

func damaged(cause error) error {
	return domain.Problemf(domain.CodeConflict, "the file is damaged, or is no backup: %v", cause).Then("Use another copy of it, or an earlier backup. Nothing was changed.")
}
