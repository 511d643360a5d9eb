package store

import (
	"context"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Topics besides a run's id, which is signalled when the run gains events.
const (
	TopicWork     = "work"     // an attempt or a timer changed
	TopicProjects = "projects" // a project was changed
	TopicLedger   = "ledger"   // a reservation was settled
	TopicFiles    = "files"    // a project's files changed
	TopicDevices  = "devices"  // a device or a token came, changed or went
	TopicSettings = "settings" // the server's settings or keys changed
	TopicNotices  = "notices"  // a push is owed
	// StatePrefix and a run's id name a topic: the run changed in more than its agents' commentary.
	StatePrefix = "state:"
)

// Signal tells every node of a change that was made outside the database.
func (s *Store) Signal(ctx context.Context, topics ...string) error {
	return s.Write(ctx, func(_ context.Context, tx *Tx) error {
		tx.topics = append(tx.topics, topics...)
		return nil
	})
}

// Next returns a channel that is closed at the next commit on the topic, by any
// node, and now and then without cause. Take it before reading the state.
func (s *Store) Next(topic string) <-chan struct{} { return s.signals.next(topic) }

// signals hashes topics into a fixed table, so that nobody has to unsubscribe.
type signals struct {
	mu      sync.Mutex
	waiting [1024]chan struct{}
	watches map[*Watch]bool
}

func (s *signals) slot(topic string) *chan struct{} {
	return &s.waiting[crc32.ChecksumIEEE([]byte(topic))%uint32(len(s.waiting))]
}

func (s *signals) next(topic string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := s.slot(topic)
	if *slot == nil {
		*slot = make(chan struct{})
	}
	return *slot
}

func (s *signals) fire(topics ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		release(s.slot(topic))
	}
	for watch := range s.watches {
		watch.add(topics)
	}
}

func (s *signals) fireAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.waiting {
		release(&s.waiting[i])
	}
	for watch := range s.watches {
		watch.lose()
	}
}

func release(slot *chan struct{}) {
	if *slot != nil {
		close(*slot)
		*slot = nil
	}
}

// peers carries signals between the nodes that share a PostgreSQL database.
type peers struct {
	self  string
	close func()
}

func listen(ctx context.Context, config *pgx.ConnConfig, to *signals) (*peers, error) {
	conn, err := subscribe(ctx, config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var relaying sync.WaitGroup
	p := &peers{self: NewID("n"), close: func() { cancel(); relaying.Wait() }}
	relaying.Go(func() {
		for {
			if err == nil {
				to.fireAll() // signals may have been missed while there was no connection
				err = p.relay(ctx, conn, to)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				slog.Warn("reconnecting to PostgreSQL", "error", err)
				conn, err = subscribe(ctx, config)
			}
		}
	})
	return p, nil
}

func subscribe(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN agentos"); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func (p *peers) relay(ctx context.Context, conn *pgx.Conn, to *signals) error {
	defer conn.Close(ctx)
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if sender, topics, _ := strings.Cut(notice.Payload, " "); sender != p.self {
			to.fire(strings.Fields(topics)...)
		}
	}
}

// notices packs topics for the other nodes. A notification holds 8,000 bytes.
func (p *peers) notices(topics []string) (notices []string) {
	for some := range slices.Chunk(topics, 200) {
		notices = append(notices, p.self+" "+strings.Join(some, " "))
	}
	return notices
}
