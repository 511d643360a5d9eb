package link

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"strconv"
	"sync"

	"github.com/hashicorp/yamux"
)

// Machine is what a guest does on the host's behalf.
type Machine struct {
	// Run returns the command's exit code, and kills it when ctx is done. Stdin
	// returns io.EOF only if the input is complete.
	Run func(ctx context.Context, c Command) int
	// WriteFile leaves no file behind if content fails.
	WriteFile func(path string, mode fs.FileMode, content io.Reader) error
	// OpenFile opens a regular file and tells its size.
	OpenFile func(path string) (io.ReadCloser, int64, error)
}

type server struct {
	machine   Machine
	listeners sync.Map // from a port, as in requests, to its *net.TCPListener
}

// Serve is the guest's end. It returns when the host has gone, without waiting
// for operations in progress: they end with the guest.
func Serve(stdio io.ReadWriteCloser, machine Machine) error {
	if _, err := stdio.Write(append([]byte(magic), Version)); err != nil {
		return err
	}
	config := muxConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = math.MaxInt64 // only the host gives up
	mux, err := yamux.Server(&joined{ReadWriteCloser: stdio}, config)
	if err != nil {
		return err
	}
	hangUps, err := mux.AcceptStream()
	if err != nil {
		return err
	}
	session := newSession(mux, hangUps)
	session.early = map[uint32]bool{}
	go session.receiveHangUps()

	s := &server{machine: machine}
	for {
		raw, err := mux.AcceptStream()
		if err != nil {
			return nil //nolint:nilerr // however the host went, that is the guest's normal end
		}
		go s.handle(session.track(raw, func() {}))
	}
}

func (s *server) handle(st *stream) {
	defer st.Close()
	switch err := s.dispatch(st); {
	case err == nil:
	case errors.Is(err, fs.ErrNotExist):
		_ = writeFrame(st, kindNotExist, nil)
	case errors.Is(err, ErrTooLarge):
		_ = writeFrame(st, kindTooLarge, nil)
	default:
		_ = writeFrame(st, kindFailed, []byte(printable([]byte(err.Error()))))
	}
}

func (s *server) dispatch(st *stream) error {
	request, payload, err := (&frameReader{from: st}).next(maxRequest)
	if err != nil {
		return err
	}
	fields, err := decodeFields(payload)
	switch {
	case err != nil:
		return err
	case request == kindRun && len(fields) >= 3:
		return s.run(st, int(number(fields[0])), fields[1], int(number(fields[2])), fields[3:])
	case request == kindListen && len(fields) == 1:
		return s.listen(st, int(number(fields[0])))
	case request == kindAccept && len(fields) == 1:
		return s.accept(st, fields[0])
	case request == kindWrite && len(fields) == 2:
		return s.write(st, fields[0], fs.FileMode(number(fields[1])))
	case request == kindRead && len(fields) == 2:
		return s.read(st, fields[0], number(fields[1]))
	default:
		return errProtocol
	}
}

// number reads a field that the host has formatted.
func number(field string) int64 {
	n, _ := strconv.ParseInt(field, 10, 64)
	return n
}

func (s *server) run(st *stream, flags int, dir string, argCount int, rest []string) error {
	if argCount < 0 || argCount > len(rest) {
		return errProtocol
	}
	c := Command{
		Args: rest[:argCount], Env: rest[argCount:], Dir: dir,
		Stdout: frameWriter{st, kindData}, Stderr: frameWriter{st, kindStderr},
	}
	if flags&flagMerged != 0 {
		c.Stderr = c.Stdout
	}
	if flags&flagStdin != 0 {
		c.Stdin = &dataReader{frames: frameReader{from: st}}
	}
	return writeDone(st, s.machine.Run(st.peer, c))
}

func (s *server) write(st *stream, path string, mode fs.FileMode) error {
	if err := s.machine.WriteFile(path, mode, &dataReader{frames: frameReader{from: st}}); err != nil {
		return err
	}
	return writeDone(st, 0)
}

func (s *server) read(st *stream, path string, limit int64) error {
	file, size, err := s.machine.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > limit {
		return ErrTooLarge
	}
	if _, err := io.Copy(frameWriter{st, kindData}, file); err != nil {
		return err
	}
	return writeDone(st, 0)
}
