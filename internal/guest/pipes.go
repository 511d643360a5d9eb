//go:build linux

package guest

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/link"
)

// pipes carries one command's standard streams.
type pipes struct {
	childEnds []int
	input     *os.File
	outputs   []*os.File
	delivered sync.WaitGroup
}

// connect returns the child's first three descriptors.
func (p *pipes) connect(c link.Command) ([]uintptr, error) {
	stdin, err := p.feed(c.Stdin)
	if err != nil {
		return nil, err
	}
	stdout, err := p.collect(c.Stdout)
	stderr := stdout
	if err == nil && c.Stderr != c.Stdout {
		stderr, err = p.collect(c.Stderr)
	}
	return []uintptr{stdin, stdout, stderr}, err
}

// The ends of a pipe.
const (
	readEnd  = 0
	writeEnd = 1
)

// pipe leaves the child's end blocking, as programs expect, and makes ours pollable.
func (p *pipes) pipe(ourEnd int) (*os.File, uintptr, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, 0, err
	}
	ours, theirs := ends[ourEnd], ends[1-ourEnd]
	p.childEnds = append(p.childEnds, theirs)
	_ = unix.SetNonblock(ours, true) // cannot fail on a new pipe
	return os.NewFile(uintptr(ours), "pipe"), uintptr(theirs), nil
}

func (p *pipes) feed(from io.Reader) (uintptr, error) {
	if from == nil {
		// Not an empty pipe: some tools read their input only if it is a pipe.
		null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			p.childEnds = append(p.childEnds, null)
		}
		return uintptr(null), err
	}
	ours, theirs, err := p.pipe(writeEnd)
	if err != nil {
		return 0, err
	}
	p.input = ours
	go func() {
		// Input that was cut short stays open: the command is about to be killed, and
		// must not act on a part as if it were the whole.
		if _, err := io.Copy(ours, from); err == nil {
			_ = ours.Close()
		}
	}()
	return theirs, nil
}

func (p *pipes) collect(to io.Writer) (uintptr, error) {
	ours, theirs, err := p.pipe(readEnd)
	if err != nil {
		return 0, err
	}
	p.outputs = append(p.outputs, ours)
	p.delivered.Add(1)
	go func() {
		defer ours.Close()
		if _, err := io.Copy(to, ours); errors.Is(err, os.ErrDeadlineExceeded) {
			_ = ours.SetReadDeadline(time.Time{})
			_, _ = io.CopyN(to, ours, unread(ours))
		}
		p.delivered.Done()

		// Children left in the background must neither block nor die of SIGPIPE.
		for {
			if _, err := io.Copy(io.Discard, ours); !errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
			_ = ours.SetReadDeadline(time.Time{})
		}
	}()
	return theirs, nil
}

func unread(pipe *os.File) int64 {
	count := 0
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	}
	return int64(count)
}

func (p *pipes) closeChildEnds() {
	for _, fd := range p.childEnds {
		_ = unix.Close(fd)
	}
	p.childEnds = nil
}

// finish delivers what the pipes hold now, without waiting for their writers to close them.
func (p *pipes) finish() {
	p.closeChildEnds()
	if p.input != nil {
		_ = p.input.Close()
	}
	for _, output := range p.outputs {
		_ = output.SetReadDeadline(time.Unix(1, 0))
	}
	p.delivered.Wait()
}
