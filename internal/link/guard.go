package link

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
)

// The parts of a yamux header that the guard reads.
const (
	muxHeaderSize = 12
	muxTypeData   = 0
	muxFlagSYN    = 1
)

// guard stands between the guest and the host's yamux, and refuses every frame
// that starts something. yamux would otherwise buffer each stream that a guest
// opens, and spend a goroutine on each of its pings.
type guard struct {
	io.Writer
	from *bufio.Reader
	left int64       // bytes of the current frame that have yet to pass
	fail func(error) // ends the link, without blocking
}

func (g *guard) Read(p []byte) (int, error) {
	n, err := g.read(p)
	if err != nil {
		g.fail(err)
	}
	return n, err
}

func (g *guard) read(p []byte) (int, error) {
	if g.left == 0 {
		header, err := g.from.Peek(muxHeaderSize)
		if err != nil {
			return 0, err
		}
		if binary.BigEndian.Uint16(header[2:])&muxFlagSYN != 0 {
			return 0, fmt.Errorf("%w: the guest spoke unasked", errProtocol)
		}
		g.left = muxHeaderSize
		if header[1] == muxTypeData {
			g.left += int64(binary.BigEndian.Uint32(header[8:]))
		}
		if g.left > muxHeaderSize+headerSize+maxPayload {
			return 0, fmt.Errorf("%w: a frame of %d bytes", errProtocol, g.left)
		}
	}
	n, err := g.from.Read(p[:min(int64(len(p)), g.left)])
	g.left -= int64(n)
	return n, err
}

// Close is how yamux reports that it has given up on the guest.
func (g *guard) Close() error {
	g.fail(errUnresponsive)
	return nil
}
