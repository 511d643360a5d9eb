package store

// maxWatched bounds what a watch remembers for a reader that has fallen behind.
const maxWatched = 1024

// Watch gathers the topics of commits, by any node, until its reader takes them. It never holds a commit up.
type Watch struct {
	signals *signals // whose lock guards topics and lost
	wanted  func(topic string) bool
	ready   chan struct{}
	topics  map[string]bool
	lost    bool
}

// Watch starts a watch on the topics that wanted accepts. Close it.
func (s *Store) Watch(wanted func(topic string) bool) *Watch {
	w := &Watch{signals: &s.signals, wanted: wanted, ready: make(chan struct{}, 1), topics: map[string]bool{}}
	s.signals.mu.Lock()
	defer s.signals.mu.Unlock()
	if s.signals.watches == nil {
		s.signals.watches = map[*Watch]bool{}
	}
	s.signals.watches[w] = true
	return w
}

// Ready delivers when there may be something to take.
func (w *Watch) Ready() <-chan struct{} { return w.ready }

// Take returns the topics since the last time. With lost set, any other may have changed too.
func (w *Watch) Take() (topics map[string]bool, lost bool) {
	w.signals.mu.Lock()
	defer w.signals.mu.Unlock()
	topics, lost = w.topics, w.lost
	w.topics, w.lost = map[string]bool{}, false
	return topics, lost
}

// Close ends the watch.
func (w *Watch) Close() {
	w.signals.mu.Lock()
	defer w.signals.mu.Unlock()
	delete(w.signals.watches, w)
}

func (w *Watch) add(topics []string) {
	for _, topic := range topics {
		switch {
		case !w.wanted(topic):
		case len(w.topics) >= maxWatched:
			w.lose()
		default:
			w.topics[topic] = true
			w.wake()
		}
	}
}

func (w *Watch) lose() {
	w.lost = true
	w.wake()
}

func (w *Watch) wake() {
	select {
	case w.ready <- struct{}{}:
	default:
	}
}
