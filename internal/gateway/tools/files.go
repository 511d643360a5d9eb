package tools

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/files"
)

const (
	readChunk  = 64 << 10
	listLength = 200
)

type place struct {
	Path string `json:"path" jsonschema:"absolute, such as /agents/NAME/notes.md"`
}

// permit returns the clean form of a path, if the attempt may do that kind of thing to it.
func permit(live authority.Live, kind domain.GrantKind, path string) (string, error) {
	clean, err := files.Clean(path)
	if problem, bad := errors.AsType[*domain.Problem](err); bad {
		return "", refusal(problem.Message)
	}
	if err == nil && !live.Allows(kind, clean) {
		verb := strings.TrimPrefix(string(kind), "folder.")
		err = refusal(fmt.Sprintf("you may not %s %s, only in: %s", verb, clean, strings.Join(live.Resources(kind), ", ")))
	}
	return clean, err
}

type listing struct {
	place
	Cursor string `json:"cursor,omitempty" jsonschema:"the next of the page before"`
}

func (d *Door) fsList(ctx context.Context, live authority.Live, in listing) (string, error) {
	folder, err := permit(live, domain.GrantFolderRead, in.Path)
	if err != nil {
		return "", err
	}
	page, err := d.Files.List(ctx, d.State.Run.Project, folder, in.Cursor, listLength)
	// A granted folder is there for its agent, even before anything is put in it.
	if domain.HasCode(err, domain.CodeNotFound) && slices.Contains(live.Resources(domain.GrantFolderRead), folder) {
		page.Items, err = []files.File{}, nil
	}
	if err != nil {
		return "", err
	}
	d.record("fs_list %s", folder)
	return asJSON(page)
}

type reading struct {
	place
	Offset int64 `json:"offset,omitempty" jsonschema:"the byte to start at, in a long file"`
}

func (d *Door) fsRead(ctx context.Context, live authority.Live, in reading) (string, error) {
	path, err := permit(live, domain.GrantFolderRead, in.Path)
	if err != nil {
		return "", err
	}
	file, content, err := d.Files.Open(ctx, d.State.Run.Project, path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if in.Offset < 0 || in.Offset > file.Size {
		return "", invalid("the offset is outside the file, which has %d bytes", file.Size).Then("Leave it out to start at the beginning.")
	}
	if _, err := io.CopyN(io.Discard, content, in.Offset); err != nil {
		return "", err
	}
	chunk, err := io.ReadAll(io.LimitReader(content, readChunk))
	if err != nil {
		return "", err
	}
	// The chunk may end in the middle of a character.
	for cut := 0; cut < utf8.UTFMax && len(chunk) == readChunk; cut++ {
		if utf8.Valid(chunk[:readChunk-cut]) {
			chunk = chunk[:readChunk-cut]
			break
		}
	}
	text := string(chunk)
	if !utf8.Valid(chunk) {
		text = "[not text, so in base64]\n" + base64.StdEncoding.EncodeToString(chunk)
	}
	if end := in.Offset + int64(len(chunk)); end < file.Size {
		text += fmt.Sprintf("\n[the file has %d bytes; go on at offset %d]", file.Size, end)
	}
	d.record("fs_read %s", path)
	return text, nil
}

type writing struct {
	place
	source
}

func (d *Door) fsWrite(ctx context.Context, live authority.Live, in writing) (string, error) {
	path, err := permit(live, domain.GrantFolderWrite, in.Path)
	if err != nil {
		return "", err
	}
	content, producer := io.Pipe()
	defer content.Close()
	d.working.Go(func() { producer.CloseWithError(d.copySource(ctx, in.source, producer)) })
	file, err := d.Files.Write(ctx, d.State.Run.Project, path, content, d.Attempt.Agent)
	if err != nil {
		return "", err
	}
	d.record("fs_write %s, %d bytes", path, file.Size)
	return fmt.Sprintf("Wrote %d bytes to %s.", file.Size, path), nil
}

func (d *Door) fsMkdir(ctx context.Context, live authority.Live, in place) (string, error) {
	path, err := permit(live, domain.GrantFolderWrite, in.Path)
	if err == nil {
		err = d.Files.Mkdir(ctx, d.State.Run.Project, path, d.Attempt.Agent)
	}
	if err == nil {
		d.record("fs_mkdir %s", path)
	}
	return "Made " + path + ".", err
}

type deleting struct {
	place
	Recursive bool `json:"recursive,omitempty" jsonschema:"delete a folder with all that is in it"`
}

func (d *Door) fsDelete(ctx context.Context, live authority.Live, in deleting) (string, error) {
	path, err := permit(live, domain.GrantFolderDelete, in.Path)
	if err == nil {
		err = d.Files.Delete(ctx, d.State.Run.Project, path, in.Recursive)
	}
	if err == nil {
		d.record("fs_delete %s", path)
	}
	return "Deleted " + path + ".", err
}
