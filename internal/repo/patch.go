package repo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// What a page can show. The counts of a file are whole even where its lines are cut.
const (
	maxFileLines  = 3000
	maxPatchLines = 30_000
	maxLineLength = 2048
)

// FilePatch is the change to one file.
type FilePatch struct {
	Path      string `json:"path"`
	Status    string `json:"status" enum:"added,modified,deleted"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Binary    bool   `json:"binary"`
	Truncated bool   `json:"truncated" doc:"Some lines are left out or cut. The goal's diff has them all."`
	Hunks     []Hunk `json:"hunks"`
}

// Hunk is a run of changed lines, with those around it.
type Hunk struct {
	Header   string     `json:"header"`
	OldStart int        `json:"oldStart"`
	OldLines int        `json:"oldLines"`
	NewStart int        `json:"newStart"`
	NewLines int        `json:"newLines"`
	Lines    []DiffLine `json:"lines"`
}

// DiffLine has its number on each side that it is on.
type DiffLine struct {
	Kind string `json:"kind" enum:"context,added,removed"`
	Old  int    `json:"old,omitempty"`
	New  int    `json:"new,omitempty"`
	Text string `json:"text"`
}

// Patches returns the change between two commits, file by file and redacted. A rename counts as a deletion and an addition.
func (r Mirror) Patches(ctx context.Context, from, to string, redactor *redact.Redactor) ([]FilePatch, error) {
	changes, err := r.Stat(ctx, from, to)
	if err != nil {
		return nil, err
	}
	patches := make([]FilePatch, len(changes))
	for i, c := range changes {
		patches[i] = FilePatch{Path: redactor.String(c.Path), Status: c.Status, Added: c.Added, Removed: c.Removed, Hunks: []Hunk{}}
	}
	text, piped := io.Pipe()
	read := make(chan error)
	go func() {
		err := readPatches(text, patches)
		_ = text.CloseWithError(err) // it cannot fail
		read <- err
	}()
	redacted, diff := redactor.Writer(piped), r.git("diff-tree", "-r", "--patch", "--no-renames", from, to)
	diff.stdout = redacted
	_, err = diff.run(ctx)
	return patches, errors.Join(err, redacted.Close(), piped.Close(), <-read)
}

// readPatches fills in patches, which are in the order of the text. So no path has to be parsed.
func readPatches(text io.Reader, patches []FilePatch) error {
	lines := bufio.NewReaderSize(text, 16<<10) // a header with two long paths fits
	var file *FilePatch
	var hunk *Hunk
	var header string
	var inFile, inAll int
	for {
		start, more, err := lines.ReadLine()
		line := string(start)
		for more && err == nil {
			_, more, err = lines.ReadLine()
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case strings.HasPrefix(line, "diff --git "):
			// A file that becomes a link has two patches under one header.
			if hunk = nil; line != header && len(patches) > 0 {
				header, file, patches, inFile = line, &patches[0], patches[1:], 0
			}
		case file == nil || line == "" || line[0] == '\\':
		case hunk == nil && strings.HasPrefix(line, "Binary files "):
			file.Binary = true
		case hunk == nil && line[0] != '@':
		case inFile >= maxFileLines || inAll >= maxPatchLines:
			file.Truncated = true
		case line[0] == '@':
			file.Hunks = append(file.Hunks, hunkOf(line))
			hunk = &file.Hunks[len(file.Hunks)-1]
		default:
			inFile, inAll, file.Truncated = inFile+1, inAll+1, file.Truncated || len(line) > maxLineLength
			hunk.add(line[0], strings.Clone(line[1:min(len(line), maxLineLength)]))
		}
	}
}

// hunkOf reads a line such as "@@ -3,7 +3,8 @@". The counts follow from the lines that are added to it.
func hunkOf(header string) Hunk {
	hunk := Hunk{Header: domain.Clip(header, maxLineLength), Lines: []DiffLine{}}
	old, added, _ := strings.Cut(header, "+")
	_, _ = fmt.Sscanf(old, "@@ -%d", &hunk.OldStart) // git wrote it
	_, _ = fmt.Sscanf(added, "%d", &hunk.NewStart)
	return hunk
}

func (h *Hunk) add(mark byte, text string) {
	line := DiffLine{Kind: cmp.Or(map[byte]string{'+': "added", '-': "removed"}[mark], "context"), Text: text}
	if mark != '+' {
		line.Old = h.OldStart + h.OldLines
		h.OldLines++
	}
	if mark != '-' {
		line.New = h.NewStart + h.NewLines
		h.NewLines++
	}
	h.Lines = append(h.Lines, line)
}
