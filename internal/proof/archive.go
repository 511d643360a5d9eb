package proof

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"regexp"

	"agentos/internal/domain"
)

// A proof is a tar file of which the statement determines every byte. The reader
// parses only the first header. It computes all the others, and compares.

const (
	envelopeName = "statement.dsse.json"
	eventsName   = "events.jsonl"
	block        = 512
	trailerSize  = 2 * block
)

// member is a file in the archive.
type member struct {
	name string
	Content
}

func artifactMember(a domain.Artifact) member {
	return member{"artifacts/" + a.ID, Content{a.Size, a.ContentHash}}
}

func (s Source) member() member { return member{"git/" + s.Mirror + ".pack", s.Content} }

// members lists what follows the envelope, in order.
func (r Record) members() []member {
	all := []member{{eventsName, r.Events.Content}}
	for _, a := range r.Artifacts {
		all = append(all, artifactMember(a))
	}
	for _, s := range r.Sources {
		all = append(all, s.member())
	}
	return all
}

// plainName keeps a proof that verifies safe to unpack with any tar.
var plainName = regexp.MustCompile(`^([a-z]+/)?\w[\w.-]*$`)

func (m member) header() ([]byte, error) {
	if !plainName.MatchString(m.name) {
		return nil, fmt.Errorf("%q is not a plain name", m.name)
	}
	var header bytes.Buffer
	err := tar.NewWriter(&header).WriteHeader(&tar.Header{Format: tar.FormatUSTAR, Typeflag: tar.TypeReg, Name: m.name, Size: m.Size, Mode: 0o644})
	return header.Bytes(), err
}

func (m member) padding() []byte { return make([]byte, -m.Size&(block-1)) }

func (m member) write(w io.Writer, content io.Reader) error {
	header, err := m.header()
	if err != nil {
		return err
	}
	if _, err := io.CopyN(w, io.MultiReader(bytes.NewReader(header), content), block+m.Size); err != nil {
		return fmt.Errorf("write %s: %w", m.name, err)
	}
	_, err = w.Write(m.padding())
	return err
}

// writeArchive writes an envelope, and then the members, whose content open supplies.
func writeArchive(w io.Writer, sealed []byte, members []member, open func(member) (io.ReadCloser, error)) error {
	if err := (member{envelopeName, Content{Size: int64(len(sealed))}}).write(w, bytes.NewReader(sealed)); err != nil {
		return err
	}
	for _, m := range members {
		content, err := open(m)
		if err != nil {
			return err
		}
		if err := errors.Join(m.write(w, content), content.Close()); err != nil {
			return err
		}
	}
	_, err := w.Write(make([]byte, trailerSize))
	return err
}

// digest measures what is written to it.
type digest struct {
	hash hash.Hash
	size int64
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.hash.Write(p)
}

func (d *digest) content() Content { return Content{d.size, hex.EncodeToString(d.hash.Sum(nil))} }

// archive reads a proof from start to end, once.
type archive struct {
	from   io.Reader
	offset int64
}

func (a *archive) Read(p []byte) (int, error) {
	n, err := a.from.Read(p)
	a.offset += int64(n)
	return n, err
}

var errCutShort = unverified("it is cut short")

func (a *archive) next(size int) ([]byte, error) {
	read := make([]byte, size)
	_, err := io.ReadFull(a, read)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return read, err
}

func (a *archive) expect(want []byte, what string) error {
	got, err := a.next(len(want))
	if err == nil && !bytes.Equal(got, want) {
		return unverified("%s was changed", what)
	}
	return err
}

func (a *archive) envelope() ([]byte, error) {
	notOne := unverified("the file is not a proof, or its start is damaged").Then("Give a file that `agentos proof` wrote, neither unpacked nor compressed.")
	first, err := a.next(block)
	if errors.Is(err, errCutShort) {
		return nil, notOne
	} else if err != nil {
		return nil, err
	}
	parsed, err := tar.NewReader(bytes.NewReader(first)).Next()
	if err != nil || parsed.Size > maxEnvelope {
		return nil, notOne
	}
	m := member{envelopeName, Content{Size: parsed.Size}}
	if header, err := m.header(); err != nil || !bytes.Equal(header, first) {
		return nil, notOne
	}
	sealed, err := a.next(int(m.Size))
	if err != nil {
		return nil, err
	}
	return sealed, a.expect(m.padding(), "the padding after "+m.name)
}

// member checks the next member, and returns where its content starts. What inspect
// says of the content counts only if that is as it was signed.
func (a *archive) member(m member, inspect func(io.Reader) error) (start int64, _ error) {
	header, err := m.header()
	if err != nil {
		return 0, unverified("it lists a member that it cannot hold: %v", err)
	}
	if err := a.expect(header, "the header of "+m.name); err != nil {
		return 0, err
	}
	start, seen := a.offset, newDigest()
	content := io.TeeReader(io.LimitReader(a, m.Size), seen)
	var finding error
	if inspect != nil {
		finding = inspect(content)
	}
	switch _, err := io.Copy(io.Discard, content); {
	case err != nil:
		return 0, err
	case seen.size < m.Size:
		return 0, errCutShort
	case seen.content() != m.Content:
		return 0, unverified("%s is not what was signed", m.name)
	case finding != nil:
		return 0, unverified("%v", finding)
	}
	return start, a.expect(m.padding(), "the padding after "+m.name)
}

func (a *archive) end() error {
	if err := a.expect(make([]byte, trailerSize), "its end"); err != nil {
		return err
	}
	switch _, err := a.next(1); {
	case err == nil:
		return unverified("something was added at its end")
	case errors.Is(err, errCutShort):
		return nil
	default:
		return err
	}
}
