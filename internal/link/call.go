package link

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode"
)

// call is one operation in progress, seen from the host.
type call struct {
	link   *Link
	ctx    context.Context
	stream *stream
	detach func() bool // stops ctx from closing the stream
}

// call takes one of slots and sends a request.
func (l *Link) call(ctx context.Context, slots chan struct{}, request kind, fields ...string) (*call, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-l.Done():
		return nil, l.Err()
	}

	// Opening blocks only while the guest reads nothing, and cannot be interrupted.
	opened := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { l.await(opened) })
	st, err := l.session.open(func() { <-slots })
	close(opened)
	stop()
	if err != nil {
		return nil, l.lost(ctx, err)
	}

	c := &call{link: l, ctx: ctx, stream: st}
	c.detach = context.AfterFunc(ctx, c.abort)
	if err := writeFrame(st, request, encodeFields(fields)); err != nil {
		defer c.close()
		return nil, c.broken(err)
	}
	return c, nil
}

// await waits for something that the guest owes, and ends the link if it is late.
func (l *Link) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-l.Done():
	case <-time.After(cancelGrace):
		l.fail(errUnresponsive)
	}
}

func (c *call) close() {
	c.detach()
	_ = c.stream.Close()
}

// abort returns once the guest has stopped the operation.
func (c *call) abort() {
	_ = c.stream.Close()
	c.link.await(c.stream.finished)
}

// broken explains a stream that failed: either ctx closed it, or the link is no good.
func (c *call) broken(err error) error {
	if c.ctx.Err() != nil {
		c.abort()
		return context.Cause(c.ctx)
	}
	return c.link.lost(c.ctx, err)
}

// send streams content and then marks its end. It returns only content's own
// error; why the guest stopped listening is for receive to tell.
func (c *call) send(content io.Reader) error {
	buffer := make([]byte, maxPayload)
	for {
		n, err := content.Read(buffer)
		if n > 0 && writeFrame(c.stream, kindData, buffer[:n]) != nil {
			return nil //nolint:nilerr // see above
		}
		if errors.Is(err, io.EOF) {
			_ = writeDone(c.stream, 0)
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// receive passes frames to the writer for their kind until the guest ends the
// operation, and returns the number that it ends with.
func (c *call) receive(writers map[kind]io.Writer) (int, error) {
	frames := frameReader{from: c.stream}
	for {
		k, payload, err := frames.next(maxPayload)
		switch {
		case err != nil:
			return 0, c.broken(err)
		case k == kindDone && len(payload) == 2:
			return int(binary.BigEndian.Uint16(payload)), nil
		case k == kindFailed:
			return 0, refusal(printable(payload))
		case k == kindNotExist:
			return 0, fs.ErrNotExist
		case k == kindTooLarge:
			return 0, ErrTooLarge
		case writers[k] == nil:
			return 0, c.broken(fmt.Errorf("%w: a frame of kind %d", errProtocol, k))
		}
		if _, err := writers[k].Write(payload); err != nil {
			c.abort()
			return 0, err
		}
	}
}

// refusal is the guest's own account of why an operation failed.
type refusal string

func (r refusal) Error() string { return string(r) }

// printable makes the guest's words safe for a log or a terminal.
func printable(message []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(message[:min(len(message), maxMessage)]))
}
