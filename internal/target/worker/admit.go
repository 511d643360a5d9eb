package worker

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"agentos/internal/domain"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// Admit takes a link from the worker that token is for, and returns when it has ended.
func (h *Hub) Admit(w http.ResponseWriter, r *http.Request, token domain.Token) {
	w.Header().Set(silenceHeader, h.Silence.String())
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	mux, err := multiplex(ws, h.Silence, yamux.Server)
	if err != nil {
		_ = ws.CloseNow()
		return
	}
	l := &link{id: store.NewID("l"), tokenID: token.ID, mux: mux, attending: map[*func(error)]bool{}}
	defer l.lose()
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	slow := time.AfterFunc(dialTimeout, l.lose)
	control, err := mux.AcceptStream()
	if err != nil {
		return
	}
	name := token.Worker
	if l.said, err = receive[hello](control); err == nil {
		if err = check(name, l.said); err == nil {
			err = h.link(ctx, name, l)
		}
	}
	if err != nil {
		slog.Warn("a worker is refused", "worker", name, "error", err)
		if !errors.As(err, new(*domain.Problem)) {
			err = errors.New("the server failed")
		}
		if send(control, reply{}.with(err)) == nil {
			<-mux.CloseChan() // so that it can read why
		}
		return
	}
	slow.Stop()
	defer h.unlink(name, l)
	slog.Info("a worker is linked", "worker", name, "address", r.RemoteAddr)
	select {
	case h.Came <- struct{}{}:
	default:
	}
	for err = send(control, reply{}); err == nil; {
		var said hello
		if said, err = receive[hello](control); err == nil && said.Offer.Draining {
			h.drain(ctx, name, l, said.Leaving)
		}
	}
}

func check(name string, said hello) error {
	if said.Protocol != protocol {
		return domain.Problemf(domain.CodeInvalid, "the worker speaks protocol %d, and the server %d", said.Protocol, protocol).Then("Install the server's release of agentos on the worker.")
	}
	if said.Name != "" && said.Name != name {
		return domain.Problemf(domain.CodeDenied, "the token is that of the worker %s", name).Then("Leave --name out, or make a token with: agentos token create --worker NAME")
	}
	return CheckOffer(name, said.Offer)
}

// CheckOffer refuses what a worker cannot say of itself.
func CheckOffer(name string, o domain.Offer) error {
	err := settings.Target{Region: o.Region, Labels: o.Labels, Capacity: o.Capacity, PricePerHour: settings.Dollars(o.PerHour)}.Check(name)
	if words := append([]string{o.Instance, o.Version, o.Arch, o.Sandbox}, o.Tools...); err == nil &&
		(o.Capacity < 1 || o.MemoryBytes < 0 || len(words) > 64 || slices.ContainsFunc(words, func(word string) bool { return len(word) > 200 })) {
		err = errors.New("its capacity must be 1 or more, and what it says of itself short")
	}
	if err != nil {
		return domain.Problemf(domain.CodeInvalid, "the worker cannot be offered: %v", err).Then("See: agentos worker --help")
	}
	return nil
}

// link makes l the worker's one link among all nodes.
func (h *Hub) link(ctx context.Context, name string, l *link) error {
	select {
	case <-h.Stopping:
		return domain.Problemf(domain.CodeConflict, "the server is stopping")
	default:
	}
	h.refreshing.Lock()
	err := h.Store.LinkWorker(ctx, name, store.Worker{Node: h.Node, Link: l.id, Offer: l.said.Offer, SeenAt: h.Now()}, h.Silence)
	if err == nil {
		if old := h.linkTo(name); old != nil {
			old.lose()
		}
		h.mu.Lock()
		if h.links == nil {
			h.links = map[string]*link{}
		}
		h.links[name] = l
		h.mu.Unlock()
	}
	h.refreshing.Unlock()
	if err == nil {
		_ = h.Refresh(ctx) // Run tries again, and says what is wrong
		h.Store.Wake(store.TopicWork)
	}
	return err
}

func (h *Hub) unlink(name string, l *link) {
	l.lose()
	h.mu.Lock()
	current := h.links[name] == l
	if current {
		delete(h.links, name)
	}
	h.mu.Unlock()
	if !current {
		return
	}
	slog.Info("a worker's link has ended", "worker", name)
	said, _ := l.state()
	// If this is not stored, the other nodes go by the link's silence.
	_ = h.Store.UpdateWorker(context.Background(), name, store.Worker{Link: l.id, Offer: said.Offer, SeenAt: h.Now()})
	h.Store.Wake(store.TopicWork)
}

// drain gives a worker no more work, and ends its link once it has none.
func (h *Hub) drain(ctx context.Context, name string, l *link, leaving bool) {
	said, _ := l.state()
	first := !said.Offer.Draining
	said.Offer.Draining, said.Leaving = true, leaving
	if l.hear(said); !first {
		return
	}
	slog.Info("a worker is draining", "worker", name)
	_ = h.Store.UpdateWorker(ctx, name, store.Worker{Node: h.Node, Link: l.id, Offer: said.Offer, SeenAt: h.Now()}) // only this node gives it work
	go func() {
		for ctx.Err() == nil {
			changed := h.Store.Next(store.TopicWork)
			leases, err := h.Store.Leases(ctx)
			if err == nil && !l.attended() && !slices.ContainsFunc(leases, func(lease store.Lease) bool { return !lease.Queued && lease.Target == name }) {
				l.lose()
				return
			}
			select {
			case <-ctx.Done():
			case <-changed:
			case <-time.After(h.beat()):
			}
		}
	}()
}
