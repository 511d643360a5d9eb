package timeline

import (
	"fmt"
	"io"
	"slices"
)

// Capture keeps the start and the end of output of any length. It redacts first,
// so that no cut can leave half of a secret behind.
type Capture struct {
	io.WriteCloser
	ends *ends
}

// Capture returns a Capture that keeps about limit bytes.
func (l *Log) Capture(limit int) *Capture {
	e := &ends{half: limit / 2}
	return &Capture{WriteCloser: l.Redactor.Writer(e), ends: e}
}

// Bytes ends the capture and returns what it kept.
func (c *Capture) Bytes() []byte {
	_ = c.Close() // ends never fails
	e := c.ends
	e.trim()
	if e.dropped == 0 {
		return slices.Concat(e.head, e.tail)
	}
	return slices.Concat(e.head, fmt.Appendf(nil, "\n[... %d bytes left out ...]\n", e.dropped), e.tail)
}

type ends struct {
	half       int
	head, tail []byte
	dropped    int64
}

func (e *ends) Write(p []byte) (int, error) {
	n := min(len(p), e.half-len(e.head))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	if len(e.tail) > 2*e.half {
		e.trim()
	}
	return len(p), nil
}

func (e *ends) trim() {
	if extra := len(e.tail) - e.half; extra > 0 {
		e.dropped += int64(extra)
		e.tail = e.tail[:copy(e.tail, e.tail[extra:])]
	}
}
