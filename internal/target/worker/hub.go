package worker

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/target"
)

// Kind is a worker's among targets.
const Kind = "worker"

// Hub is one node's knowledge of all workers. A worker's link ends at one node, which alone
// performs the attempts on it. The others learn from the database where it is.
// A time far ahead counts like one far behind, as the clock may have been set back.
type Hub struct {
	Store *store.Store
	Node  string
	// Silence is how long a link may be silent, and Grace how long work waits for its worker to return.
	Silence, Grace time.Duration
	Now            func() time.Time
	// Stopping is closed when the node begins to shut down.
	Stopping <-chan struct{}
	// Came is sent to, if it has room, when a worker has come.
	Came chan<- struct{}

	programs   hashes
	refreshing sync.Mutex // one reading of the database at a time, so that an old one never replaces a newer

	mu      sync.Mutex
	links   map[string]*link
	workers map[string]store.Worker // all that have a token
	// since is when this node began to hear from the database without a break, and heard when it last did.
	since, heard time.Time
	changed      chan struct{}
}

func (h *Hub) beat() time.Duration { return h.Silence / 4 }

// Run keeps the hub up to date until ctx ends, and then ends its links.
func (h *Hub) Run(ctx context.Context) {
	changes := h.Store.Watch(func(topic string) bool { return topic == store.TopicWorkers || topic == store.TopicDevices })
	defer changes.Close()
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { h.watchSilence(ctx) })
	for ctx.Err() == nil {
		err := h.Refresh(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot read the workers", "error", err)
		}
		var beat <-chan time.Time
		if err != nil || len(h.Places()) > 0 {
			beat = time.After(h.beat())
		}
		select {
		case <-ctx.Done():
		case <-changes.Ready():
			changes.Take()
		case <-beat:
		}
	}
	for name, l := range h.allLinks() {
		h.unlink(name, l)
	}
}

// watchSilence sends the workers of a node that has lost its database to another.
func (h *Hub) watchSilence(ctx context.Context) {
	for {
		h.mu.Lock()
		changed, deaf, links := h.changedLocked(), h.Now().Sub(h.heard) > h.Silence, maps.Clone(h.links)
		h.mu.Unlock()
		var beat <-chan time.Time
		for _, l := range links {
			if beat = time.After(h.beat()); deaf {
				l.lose()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-beat:
		}
	}
}

// Refresh renews this node's links, ends those that were revoked or replaced, and reads the other nodes'.
func (h *Hub) Refresh(ctx context.Context) error {
	h.refreshing.Lock()
	defer h.refreshing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, h.Silence)
	defer cancel()
	links, began := h.allLinks(), h.Now()
	workers, err := h.Store.Workers(ctx, began)
	if err != nil {
		return err
	}
	for name, l := range links {
		known := workers[name]
		if known.Link != l.id || !slices.Contains(known.TokenIDs, l.tokenID) {
			l.lose()
		} else if began.Sub(known.SeenAt).Abs() > h.beat()/2 {
			if err := h.Store.RenewWorker(ctx, name, l.id, began); err != nil {
				return err
			}
		}
	}
	before := h.Places()
	h.mu.Lock()
	if h.Now().Sub(h.heard).Abs() > h.Silence {
		h.since = h.Now()
	}
	h.workers, h.heard = workers, h.Now()
	h.tellLocked()
	h.mu.Unlock()
	if !reflect.DeepEqual(before, h.Places()) {
		h.Store.Wake(store.TopicWork)
	}
	return nil
}

func (h *Hub) changedLocked() <-chan struct{} {
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.changed
}

func (h *Hub) tellLocked() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

func (h *Hub) allLinks() map[string]*link {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.links)
}

// linkTo returns nil unless this node has a link to the worker.
func (h *Hub) linkTo(name string) *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.linkLocked(name)
}

func (h *Hub) linkLocked(name string) *link {
	if l := h.links[name]; l != nil {
		if _, lost := l.state(); !lost {
			return l
		}
	}
	return nil
}

// elsewhereLocked reports whether another node had a link to the worker when the database was last read.
func (h *Hub) elsewhereLocked(w store.Worker) bool {
	return w.Node != "" && w.Node != h.Node && h.heard.Sub(w.SeenAt).Abs() < h.Silence
}

// Status is a worker as it stands.
type Status struct {
	Name   string
	Offer  domain.Offer // as it last was
	Node   string       // that has its link; empty if none has
	SeenAt time.Time    // zero if it never came
}

// Statuses lists the workers by name.
func (h *Hub) Statuses() (all []Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(h.workers)) {
		w := h.workers[name]
		status := Status{Name: name, Offer: w.Offer, SeenAt: w.SeenAt}
		if l := h.linkLocked(name); l != nil {
			said, _ := l.state()
			status.Offer, status.Node = said.Offer, h.Node
		} else if h.elsewhereLocked(w) {
			status.Node = w.Node
		}
		all = append(all, status)
	}
	return all
}

// Places returns the workers as targets.
func (h *Hub) Places() (places []target.Place) {
	for _, w := range h.Statuses() {
		runner := domain.RunnerLocal
		if w.Offer.Cloud {
			runner = domain.RunnerCloud
		}
		places = append(places, target.Place{
			Target: remote{h, w.Name}, Name: w.Name, Kind: Kind, Runner: runner, Region: w.Offer.Region, Labels: w.Offer.Labels, Missing: w.Offer.Missing(),
			PerHour: w.Offer.PerHour, Capacity: w.Offer.Capacity, MemoryBytes: w.Offer.MemoryBytes,
			Away: w.Node == "" || w.Offer.Draining, Elsewhere: w.Node != "" && w.Node != h.Node,
		})
	}
	return places
}

// whereabouts gives Await its answer if there is one yet, and otherwise what to wait on.
func (h *Hub) whereabouts(name string) (changed <-chan struct{}, settled bool, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w, known := h.workers[name]
	switch {
	case h.linkLocked(name) != nil:
		return nil, true, nil
	case h.elsewhereLocked(w):
		return nil, true, target.Elsewhere{Node: w.Node}
	// A worker is not to blame for the time in which no server would have seen it.
	case !known || min(h.heard.Sub(w.SeenAt).Abs(), h.heard.Sub(h.since)) > h.Grace:
		return nil, true, target.ErrGone
	}
	select {
	case <-h.Stopping:
		return nil, true, target.Elsewhere{Node: h.Node}
	default:
		return h.changedLocked(), false, nil
	}
}
