// Package link is the one door of a sandbox: commands, files and loopback
// connections, multiplexed over the guest's stdio. Connect gives the host's end
// and Serve the guest's.
//
// The guest speaks first, with a greeting that holds the protocol version. All
// that follows is yamux. Only the host opens streams, one for each operation, so
// the guest cannot make it allocate anything that it did not ask for.
package link

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Version is the protocol's version. Host and guest must agree on it exactly.
//
//	1: run, listen, accept, write and read.
const Version = 1

// magic opens the greeting. One byte with the version follows it.
const magic = "agentos-link"

// A frame is a kind, a four-byte length and a payload.
type kind byte

// The first frame of a stream is a request, whose payload is a list of fields.
const (
	kindRun    kind = iota + 1 // flags, folder, argument count, arguments, environment
	kindListen                 // port; the listener lives as long as the stream
	kindAccept                 // port; after kindDone the stream is the raw connection
	kindWrite                  // path, mode
	kindRead                   // path, limit

	kindData     // standard input or output, or a file's content
	kindStderr   // standard error
	kindDone     // the orderly end, with a number: an exit code, a port or zero
	kindFailed   // a refusal, with its message
	kindNotExist // a refusal that is fs.ErrNotExist
	kindTooLarge // a refusal that is ErrTooLarge
)

// The flags of kindRun.
const (
	flagStdin  = 1 << iota // input follows the request
	flagMerged             // output and errors share one pipe
)

const (
	headerSize = 5
	maxPayload = 64 << 10      // of any frame but a request
	maxRequest = math.MaxInt32 // requests come from the host, which is trusted
	maxMessage = 1 << 10       // of a refusal
)

// errProtocol marks what no honest peer sends.
var errProtocol = errors.New("protocol violation")

func writeFrame(w io.Writer, k kind, payload []byte) error {
	frame := make([]byte, headerSize, headerSize+len(payload))
	frame[0] = byte(k)
	binary.BigEndian.PutUint32(frame[1:], uint32(len(payload)))
	_, err := w.Write(append(frame, payload...))
	return err
}

func writeDone(w io.Writer, number int) error {
	return writeFrame(w, kindDone, binary.BigEndian.AppendUint16(nil, uint16(number)))
}

// frameReader reads frames into a buffer that the next read reuses.
type frameReader struct {
	from   io.Reader
	buffer []byte
}

// next never returns io.EOF, since every exchange ends with a frame that says so.
func (r *frameReader) next(limit uint32) (kind, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r.from, header[:]); err != nil {
		return 0, nil, unexpected(err)
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > limit {
		return 0, nil, fmt.Errorf("%w: a frame of %d bytes", errProtocol, size)
	}
	if int(size) > len(r.buffer) {
		r.buffer = make([]byte, size)
	}
	payload := r.buffer[:size]
	_, err := io.ReadFull(r.from, payload)
	return kind(header[0]), payload, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// frameWriter writes bytes as frames of one kind.
type frameWriter struct {
	to   io.Writer
	kind kind
}

func (w frameWriter) Write(p []byte) (int, error) {
	return writeChunks(p, maxPayload, func(chunk []byte) error { return writeFrame(w.to, w.kind, chunk) })
}

func writeChunks(p []byte, size int, write func([]byte) error) (int, error) {
	written := 0
	for written < len(p) {
		chunk := p[written:min(written+size, len(p))]
		if err := write(chunk); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// dataReader reads the bytes of data frames. It returns io.EOF only after
// kindDone, so input that was cut short never looks complete.
type dataReader struct {
	frames frameReader
	rest   []byte
	err    error
}

func (r *dataReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		switch k, payload, err := r.frames.next(maxPayload); {
		case err != nil:
			r.err = err
		case k == kindData:
			r.rest = payload
		default:
			r.err = io.EOF
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// encodeFields keeps any byte intact, which JSON would not: paths and arguments
// need not be UTF-8.
func encodeFields(fields []string) []byte {
	var payload []byte
	for _, field := range fields {
		payload = append(binary.AppendUvarint(payload, uint64(len(field))), field...)
	}
	return payload
}

func decodeFields(payload []byte) ([]string, error) {
	var fields []string
	for len(payload) > 0 {
		size, n := binary.Uvarint(payload)
		if n <= 0 || size > uint64(len(payload)-n) {
			return nil, errProtocol
		}
		end := n + int(size)
		fields, payload = append(fields, string(payload[n:end])), payload[end:]
	}
	return fields, nil
}
