package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/hashicorp/yamux"
)

// In a container the host cannot reach the volume or the processes, so the guest is
// also their keeper. The host then sends it orders, each on a stream of its own,
// and one such stream carries the link.

// Verb is what an Order asks for.
type Verb string

// The keeper answers each order with one Report. Archives are in the tar format.
const (
	// VerbOpen comes first. The keeper isolates the container and looks at its volume.
	VerbOpen Verb = "open"
	// VerbFill is followed by one archive for each layer, lowest first.
	VerbFill Verb = "fill"
	// VerbPack has the volume sent as an archive, ahead of the report.
	VerbPack Verb = "pack"
	// VerbLink puts limits in force. After the report the stream is a link.
	VerbLink Verb = "link"
	// VerbCheck measures the limits afresh.
	VerbCheck Verb = "check"
	// VerbStop kills every process, and is the last order.
	VerbStop Verb = "stop"
)

// Order is the first line of a stream to a keeper.
type Order struct {
	Verb        Verb
	Nonce       string // the volume's, to open and to fill it
	Layers      int
	MemoryBytes int64
	Processes   int
	DiskBytes   int64
}

// Report is a keeper's answer.
type Report struct {
	Error    string
	Empty    bool     // the volume has yet to be filled
	Cut      bool     // the container has a network, from which commands are cut off
	Env      []string // the image's environment
	Exceeded string
}

// The values of Report.Exceeded.
const (
	LimitMemory    = "memory"
	LimitProcesses = "processes"
	LimitDisk      = "disk"
)

// What a keeper says first. The two are of one length, and end with the version of its orders.
const (
	keeperGreeting = "agentos-keeper-1"
	KeeperBusy     = "agentos-in-use-1"
)

// ErrBusy reports a keeper that serves another connection.
var ErrBusy = errors.New("the container is in use")

// AwaitKeeper reads the greeting. If ctx ends first, it closes conn.
func AwaitKeeper(ctx context.Context, conn io.ReadCloser) error {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	greeting := make([]byte, len(keeperGreeting))
	_, err := io.ReadFull(conn, greeting)
	switch {
	case !stop():
		return context.Cause(ctx)
	case err != nil || string(greeting) == keeperGreeting:
		return err
	case string(greeting) == KeeperBusy:
		return ErrBusy
	}
	return fmt.Errorf("%w: the greeting is %q", errProtocol, greeting)
}

const (
	keeperPing = 10 * time.Second
	// keeperPatience is how long a container outlives a host that vanished without closing the connection.
	keeperPatience = 90 * time.Second
	maxReport      = 256 << 10
)

// Keeper is the host's end of a connection to one.
type Keeper struct{ mux *yamux.Session }

// ConnectKeeper takes a connection that has passed AwaitKeeper, and owns it.
func ConnectKeeper(conn io.ReadWriteCloser) (*Keeper, error) {
	config := muxConfig()
	config.KeepAliveInterval = keeperPing
	config.MaxStreamWindowSize = 4 << 20 // an engine may be far away
	mux, err := yamux.Client(&guard{Writer: conn, from: bufio.NewReader(conn), fail: func(error) { go conn.Close() }}, config)
	return &Keeper{mux}, err
}

// Close hangs up, which has the keeper kill everything.
func (k *Keeper) Close() { _ = k.mux.Close() }

// Ask sends an order, lets exchange (if any) use the stream, and reads the report. It
// returns the stream, whose Close only ends the writing. If ctx ends first, it hangs up.
func (k *Keeper) Ask(ctx context.Context, order Order, exchange func(io.ReadWriter) error) (report Report, _ io.ReadWriteCloser, err error) {
	stop := context.AfterFunc(ctx, k.Close)
	stream, err := k.mux.OpenStream()
	if err == nil {
		err = WriteLine(stream, order)
	}
	if err == nil && exchange != nil {
		err = exchange(stream)
	}
	if err == nil {
		err = readLine(stream, &report)
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	report.Error = printable([]byte(report.Error))
	return report, stream, err
}

// ServeKeeper is the guest's end. It returns when the host has gone or fallen silent.
func ServeKeeper(conn io.ReadWriteCloser, obey func(Order, io.ReadWriteCloser)) error {
	if _, err := io.WriteString(conn, keeperGreeting); err != nil {
		return err
	}
	config := muxConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = math.MaxInt64
	config.MaxStreamWindowSize = 4 << 20
	mux, err := yamux.Server(impatient{conn, time.AfterFunc(keeperPatience, func() { _ = conn.Close() })}, config)
	if err != nil {
		return err
	}
	for {
		stream, err := mux.AcceptStream()
		if err != nil {
			return nil //nolint:nilerr // however the host went, that is the normal end
		}
		go func() {
			defer stream.Close()
			var order Order
			if readLine(stream, &order) == nil {
				obey(order, smallFrames{stream})
			}
		}()
	}
}

// impatient puts off a timer whenever something arrives.
type impatient struct {
	io.ReadWriteCloser
	silence *time.Timer
}

func (i impatient) Read(p []byte) (int, error) {
	i.silence.Reset(keeperPatience)
	return i.ReadWriteCloser.Read(p)
}

// smallFrames keeps to the size that the host's guard lets through.
type smallFrames struct{ io.ReadWriteCloser }

func (s smallFrames) Write(p []byte) (int, error) {
	return writeChunks(p, maxPayload, func(chunk []byte) error {
		_, err := s.ReadWriteCloser.Write(chunk)
		return err
	})
}

// WriteLine sends an Order or a Report.
func WriteLine(to io.Writer, message any) error { return json.NewEncoder(to).Encode(message) }

// readLine takes nothing that follows the line.
func readLine(from io.Reader, message any) error {
	var line []byte
	for next := make([]byte, 1); len(line) < maxReport; line = append(line, next[0]) {
		if _, err := io.ReadFull(from, next); err != nil {
			return unexpected(err)
		}
		if next[0] == '\n' {
			return json.Unmarshal(line, message)
		}
	}
	return fmt.Errorf("%w: a line of over %d bytes", errProtocol, maxReport)
}
