package secret

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxAddition is where a long run of added lines is handed on in pieces.
	maxAddition = 4 << 20
	// overlap is how much the pieces share: more than the usual forms of the longest value.
	overlap = 8 * MaxValue
)

// addition is a run of added lines, without their plus signs.
type addition struct {
	path string
	line int // of the first byte, in the new file
	text []byte
}

// hunkHeader also matches a merge's combined diff, which has a column for each parent.
var hunkHeader = regexp.MustCompile(`^@(@+) (?:-[\d,]+ )+\+(\d+)(?:,(\d+))? @@`)

// patchReader follows a unified diff. It counts a hunk's lines, since an added line can look like a header.
type patchReader struct {
	visit   func(addition)
	current addition
	columns int // of signs before each line of the hunk
	line    int // the number of the next line of the new file
	left    int // how many of those the hunk still has
}

// readAdditions calls visit for all that a patch adds, in bounded memory. visit must not keep the text.
func readAdditions(patch io.Reader, visit func(addition)) error {
	p, lines := patchReader{visit: visit}, bufio.NewReaderSize(patch, 64<<10)
	for starts, added := true, false; ; {
		piece, err := lines.ReadSlice('\n')
		if starts && len(piece) > 0 {
			piece, added = p.begin(piece)
		}
		if added {
			p.add(piece)
		}
		if starts = err == nil; errors.Is(err, io.EOF) {
			p.flush()
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// begin takes the start of a line, and returns its content if the line is an added one.
func (p *patchReader) begin(line []byte) (content []byte, added bool) {
	signs := line[:min(len(line), p.columns)]
	switch {
	case line[0] == '\\': // "No newline at end of file"
		return nil, false
	case p.left == 0 || len(bytes.Trim(signs, "+- \r\n")) > 0:
		p.flush()
		p.header(string(line))
		return nil, false
	case bytes.ContainsRune(signs, '-'):
		return nil, false
	}
	if added = bytes.ContainsRune(signs, '+'); !added {
		p.flush()
	} else if len(p.current.text) == 0 {
		p.current.line = p.line
	}
	p.line, p.left = p.line+1, p.left-1
	return line[len(signs):], added
}

func (p *patchReader) header(line string) {
	p.left = 0
	if name, ok := strings.CutPrefix(line, "+++ "); ok {
		name, _, _ = strings.Cut(strings.TrimRight(name, "\r\n"), "\t")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		p.current.path = strings.TrimPrefix(name, "b/")
	} else if hunk := hunkHeader.FindStringSubmatch(line); hunk != nil {
		p.columns = len(hunk[1])
		p.line, _ = strconv.Atoi(hunk[2]) // too many digits give the largest number
		p.left, _ = strconv.Atoi(cmp.Or(hunk[3], "1"))
	}
}

func (p *patchReader) add(piece []byte) {
	a := &p.current
	if a.text = append(a.text, piece...); len(a.text) >= maxAddition {
		p.visit(*a)
		done := len(a.text) - overlap
		a.line += bytes.Count(a.text[:done], []byte("\n"))
		a.text = append(a.text[:0], a.text[done:]...)
	}
}

func (p *patchReader) flush() {
	if len(p.current.text) > 0 {
		p.visit(p.current)
		p.current.text = p.current.text[:0]
	}
}
