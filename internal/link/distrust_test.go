package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

var greeting = string(append([]byte(magic), Version))

// rawGuest says its piece, and then reads without ever answering.
func rawGuest(says string) io.ReadWriteCloser {
	host, guest := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, guest) }()
	go func() { _, _ = io.WriteString(guest, says) }()
	return host
}

// scriptedGuest answers every request with the same bytes.
func scriptedGuest(t *testing.T, answer []byte) *Link {
	host, guest := net.Pipe()
	go func() {
		_, _ = io.WriteString(guest, greeting)
		config := muxConfig()
		config.EnableKeepAlive = false
		mux, _ := yamux.Server(guest, config)
		for {
			st, err := mux.AcceptStream()
			if err != nil {
				return
			}
			if st.StreamID() > 1 {
				_, _ = st.Write(answer)
				_ = st.Close()
			}
		}
	}()
	l, err := Connect(t.Context(), host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func frame(k kind, payload string) []byte {
	var encoded bytes.Buffer
	_ = writeFrame(&encoded, k, []byte(payload))
	return encoded.Bytes()
}

func TestGreeting(t *testing.T) {
	for says, want := range map[string]string{"sh: agentos-guest: not found": "protocol violation", magic + "\xff": "same release"} {
		if _, err := Connect(t.Context(), rawGuest(says)); !errors.Is(err, ErrLost) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", says, err, want)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := Connect(ctx, rawGuest("")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("silence: %v", err)
	}
}

func TestGarbageEndsTheLink(t *testing.T) {
	for name, says := range map[string]string{
		"text":            "this is no multiplexer",
		"a new stream":    "\x00\x01\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00",
		"a ping":          "\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00",
		"4 GiB at a time": "\x00\x00\x00\x00\x00\x00\x00\x01\xff\xff\xff\xff",
	} {
		l, err := Connect(t.Context(), rawGuest(greeting+says))
		if err == nil {
			_, err = l.Run(t.Context(), Command{})
		}
		if !errors.Is(err, ErrLost) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGuestThatIgnoresACancellationIsGivenUp(t *testing.T) {
	t.Parallel()
	l, err := Connect(t.Context(), rawGuest(greeting))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err = l.Run(ctx, Command{Stdin: cancelOnRead(cancel)}); !errors.Is(err, context.Canceled) || !errors.Is(l.Err(), ErrLost) {
		t.Errorf("error %v, link %v", err, l.Err())
	}
}

type cancelOnRead func()

func (cancel cancelOnRead) Read([]byte) (int, error) {
	cancel()
	return 0, io.EOF
}

func TestBadAnswersEndTheLink(t *testing.T) {
	if code, err := scriptedGuest(t, frame(kindDone, "\x00\x07")).Run(t.Context(), Command{}); code != 7 || err != nil {
		t.Errorf("a good answer: exit code %d, error %v", code, err)
	}
	for name, answer := range map[string][]byte{
		"no exit":         frame(kindData, "output"),
		"a short exit":    frame(kindDone, ""),
		"an unknown kind": frame(99, ""),
		"a huge frame":    {byte(kindData), 0xff, 0xff, 0xff, 0xff},
	} {
		if _, err := scriptedGuest(t, answer).Run(t.Context(), Command{}); !errors.Is(err, ErrLost) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestHostHoldsItsOwnBounds(t *testing.T) {
	var file bytes.Buffer
	err := scriptedGuest(t, bytes.Repeat(frame(kindData, "1234"), 10)).ReadFile(t.Context(), "a", 10, &file)
	if !errors.Is(err, ErrTooLarge) || file.Len() > 10 {
		t.Errorf("%d bytes, error %v", file.Len(), err)
	}
	err = scriptedGuest(t, frame(kindFailed, strings.Repeat("\x1b[2J\n", 10000))).ReadFile(t.Context(), "a", 10, &file)
	if err == nil || len(err.Error()) > 2*maxMessage || strings.ContainsAny(err.Error(), "\x1b\n") {
		t.Errorf("the guest's message came through as %.80q", err)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(append(frame(kindData, "a"), frame(kindDone, "\x00\x00")...))
	f.Add(frame(kindFailed, "no"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		var file bytes.Buffer
		_ = scriptedGuest(t, answer).ReadFile(t.Context(), "a", 8, &file)
		if file.Len() > 8 {
			t.Errorf("read %d bytes", file.Len())
		}
	})
}
