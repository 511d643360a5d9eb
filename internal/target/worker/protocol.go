// Package worker is a target on another machine. The worker dials a WebSocket to the server and offers its own
// target over it, one multiplexed stream for each call. The doors stay on the server, so no key comes to a worker.
package worker

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// Path is the one route that a worker's token opens.
const Path = "/worker/link"

const (
	// protocol changes when a server and a worker of different releases could no longer work together.
	protocol = 1
	// silenceHeader tells a worker how long either end may be silent before the link counts as lost.
	silenceHeader = "Agentos-Silence"
	maxFrame      = 16 << 20
)

// hello is what a worker says on the first stream, and again when it changes. The first is answered with a reply.
type hello struct {
	Protocol int          `json:"protocol"`
	Name     string       `json:"name,omitempty"`
	Offer    domain.Offer `json:"offer"`
	// Leaving asks for its attempts to be saved and resumed elsewhere.
	Leaving bool `json:"leaving,omitempty"`
}

type operation string

const (
	opProbe    operation = "probe"
	opFurnish  operation = "furnish"
	opProgram  operation = "program"  // its content follows a reply that the worker lacks it
	opStart    operation = "start"    // the stream lasts as long as the sandbox, and a second reply says how it ended
	opAttach   operation = "attach"   // the stream becomes the sandbox's stdio, with no reply
	opExceeded operation = "exceeded" // of a sandbox that may still run
	opSeal     operation = "seal"
	opHas      operation = "has"
	opList     operation = "list"
	opRemove   operation = "remove"
)

type request struct {
	Op   operation `json:"op"`
	Name string    `json:"name,omitempty"` // of a volume, or a program's hash
	// Sandbox is the id of the stream that started it.
	Sandbox   uint32           `json:"sandbox,omitempty"`
	Layer     string           `json:"layer,omitempty"`
	Size      int64            `json:"size,omitempty"`
	Spec      target.Spec      `json:"spec,omitzero"` // with hashes in place of its programs' paths
	Workspace domain.Workspace `json:"workspace,omitzero"`
}

type reply struct {
	Problem *domain.Problem `json:"problem,omitempty"`
	Failure string          `json:"failure,omitempty"`
	// Progress marks a reply that another follows.
	Progress  string           `json:"progress,omitempty"`
	Exists    bool             `json:"exists,omitempty"`
	Exceeded  string           `json:"exceeded,omitempty"`
	Info      target.Info      `json:"info,omitzero"`
	Volumes   []target.Volume  `json:"volumes,omitempty"`
	Toolchain domain.Toolchain `json:"toolchain,omitzero"`
}

func (r reply) with(err error) reply {
	if err != nil && !errors.As(err, &r.Problem) {
		r.Failure = err.Error()
	}
	return r
}

func (r reply) err() error {
	if r.Problem != nil {
		return &domain.Problem{Code: r.Problem.Code, Message: domain.Clip(r.Problem.Message, 4<<10), Next: domain.Clip(r.Problem.Next, 4<<10)}
	}
	if r.Failure != "" {
		return errors.New("on the worker: " + domain.Clip(r.Failure, 4<<10))
	}
	return nil
}

func send(to io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	}
	return err
}

// receive reads no further than the message, as raw bytes may follow.
func receive[T any](from io.Reader) (message T, _ error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return message, err
	}
	if size > maxFrame {
		return message, fmt.Errorf("a message of %d bytes is too long", size)
	}
	var data bytes.Buffer
	_, err := io.CopyN(&data, from, int64(size))
	if err == nil {
		err = json.Unmarshal(data.Bytes(), &message)
	}
	return message, err
}

// socket closes without a handshake, which a broken link would never finish.
type socket struct {
	net.Conn
	ws *websocket.Conn
}

func (s socket) Close() error { return s.ws.CloseNow() }

func multiplex(ws *websocket.Conn, silence time.Duration, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (*yamux.Session, error) {
	config := yamux.DefaultConfig()
	config.LogOutput, config.KeepAliveInterval, config.ConnectionWriteTimeout = io.Discard, silence/4, silence*3/4
	config.StreamOpenTimeout, config.StreamCloseTimeout = 0, 0
	config.MaxStreamWindowSize = 1 << 20 // a window is sent for each round trip
	return side(socket{websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws}, config)
}

// hangUp also ends this side's own reads and writes, which closing a stream does not.
func hangUp(stream *yamux.Stream) {
	_ = stream.SetDeadline(time.Unix(1, 0))
	_ = stream.Close()
}
