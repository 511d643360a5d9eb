package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"agentos/internal/domain"
	"agentos/internal/target"
)

const (
	dialTimeout = 10 * time.Second
	firstPause  = 100 * time.Millisecond
	// longestPause is well within any grace that a server gives.
	longestPause = 3 * time.Second
	// savePatience is how long a worker that is leaving waits for its work to be saved.
	savePatience = 5 * time.Minute
)

// Worker offers a target to a server.
type Worker struct {
	// URLs are those of the server, or of its nodes. They are tried in turn.
	URLs  []string
	Token string
	// Name, unless it is empty, must be the one that the token was made for.
	Name   string
	Offer  domain.Offer
	Target target.Target
	// Toolchain finds what sandboxes see of this machine.
	Toolchain func() (domain.Toolchain, error)
	// Programs is the folder for the harnesses that the server sends.
	Programs string
	// Drain is how long running attempts may take to finish, once it is to stop.
	Drain time.Duration
}

// Run keeps a link until ctx ends, and then drains. It fails only if the server refuses it for good.
func (w *Worker) Run(ctx context.Context) error {
	pause, complaint := firstPause, ""
	for turn := 0; ctx.Err() == nil; turn++ {
		w.tidy(ctx)
		address := w.URLs[turn%len(w.URLs)]
		linked, err := w.link(ctx, address)
		if problem, refused := errors.AsType[*domain.Problem](err); refused && problem.Code != domain.CodeConflict && problem.Code != domain.CodeInternal {
			return err
		}
		switch {
		case ctx.Err() != nil:
		case linked:
			slog.Warn("the link is lost; the agents are stopped, and their work is kept", "server", address)
			pause, complaint = firstPause, ""
		case complaint == "":
			complaint = err.Error()
			slog.Warn("cannot link to the server, and will keep trying", "server", address, "error", complaint)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause/2)): //nolint:gosec // only spreads the workers out
			pause = min(2*pause, longestPause)
		}
	}
	return nil
}

// tidy removes what the last link left half made.
func (w *Worker) tidy(ctx context.Context) {
	shelf(w.Programs).tidy()
	volumes, _ := w.Target.List(ctx) // the server's sweep comes by too
	for _, volume := range volumes {
		if strings.HasPrefix(volume.Name, target.DraftPrefix) {
			_ = w.Target.Remove(ctx, volume.Name)
		}
	}
}

// link serves one connection. linked reports that the server took it.
func (w *Worker) link(ctx context.Context, address string) (linked bool, _ error) {
	mux, err := w.dial(ctx, address)
	if err != nil {
		return false, err
	}
	defer mux.Close()
	control, err := mux.OpenStream()
	if err != nil {
		return false, err
	}
	_ = control.SetReadDeadline(time.Now().Add(dialTimeout))
	said := hello{Protocol: protocol, Name: w.Name, Offer: w.Offer}
	if err := send(control, said); err != nil {
		return false, err
	}
	answer, err := receive[reply](control)
	if err = errors.Join(err, answer.err()); err != nil {
		return false, err
	}
	slog.Info("linked", "server", address, "capacity", w.Offer.Capacity)
	defer context.AfterFunc(ctx, func() { w.drain(mux, control, said) })()
	w.serve(mux)
	return true, nil
}

// drain has the server end the link once nothing runs here.
func (w *Worker) drain(mux *yamux.Session, control io.Writer, said hello) {
	defer mux.Close()
	slog.Info("draining", "patience", w.Drain)
	said.Offer.Draining = true
	for _, patience := range []time.Duration{w.Drain, savePatience} {
		if send(control, said) != nil {
			return
		}
		select {
		case <-mux.CloseChan():
			return
		case <-time.After(patience):
			said.Leaving = true
		}
	}
}

func (w *Worker) dial(ctx context.Context, address string) (*yamux.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ws, response, err := websocket.Dial(ctx, strings.TrimSuffix(address, "/")+Path, &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPHeader: http.Header{"Authorization": {"Bearer " + w.Token}},
		HTTPClient: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	})
	if err != nil {
		var refusal struct{ Code, Detail, Next string }
		if response != nil && response.Body != nil && json.NewDecoder(response.Body).Decode(&refusal) == nil && refusal.Code != "" {
			return nil, &domain.Problem{Code: domain.Code(refusal.Code), Message: refusal.Detail, Next: refusal.Next}
		}
		return nil, err
	}
	silence, err := time.ParseDuration(response.Header.Get(silenceHeader))
	if err != nil || silence < time.Second {
		return nil, errors.Join(fmt.Errorf("%s does not answer as AgentOS does", address), ws.CloseNow())
	}
	return multiplex(ws, silence, yamux.Client)
}
