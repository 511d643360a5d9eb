package notify_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/notify"
	"agentos/internal/notify/notifytest"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a database with one device that takes pushes.
type rig struct {
	*testing.T
	db    *store.Store
	vault *secret.Vault
	phone *notifytest.Service
	now   time.Time
}

func newRig(t *testing.T, config store.Config) *rig {
	r := &rig{T: t, db: storetest.Open(t, config), now: time.Now()}
	r.vault = ok(secret.OpenVault(secret.Disk(t.TempDir()), r.db, config.Redactor))
	r.phone = notifytest.New(t, ok((&notify.Service{Vault: r.vault}).PublicKey(t.Context())))
	r.subscribe()
	return r
}

func (r *rig) subscribe() {
	ok(0, r.db.Invite(r.Context(), r.now, r.now.Add(time.Minute), "CODE"))
	device, _, err := r.db.Admit(r.Context(), "CODE", "phone", store.NewSecret(), r.now)
	ok(0, err)
	ok(0, r.node().Subscribe(r.Context(), device.ID, r.phone.Subscription))
}

// node is a sender that has just started.
func (r *rig) node() *notify.Service {
	client := r.phone.Client()
	client.CheckRedirect = notify.NewClient(nil).CheckRedirect
	return &notify.Service{Store: r.db, Vault: r.vault, Client: client, PublicURL: func() string { return "" }, Now: func() time.Time { return r.now }}
}

// commit stores a change to a run with its event.
func (r *rig) commit(s *domain.RunState, note domain.Note) {
	note.At = r.now
	ok(0, r.db.Write(r.Context(), func(ctx context.Context, tx *store.Tx) error {
		ok(0, tx.Save(ctx, &store.Locked{State: s}, r.now, time.Time{}))
		return tx.Append(ctx, s.Run.ID, note)
	}))
}

func (r *rig) goal() *domain.RunState {
	turn := &decide.Turn{Now: r.now, NewID: store.NewID}
	turn.OpenGoal(domain.DefaultProject, domain.Mandate{Title: "Paint"}, domain.Builder, "op")
	turn.State.Goal.Standing = turn.State.Standing()
	return turn.State
}

func (r *rig) become(s *domain.RunState, status domain.Status) {
	s.Run.Status, s.Run.Ending = status, &domain.Ending{Status: status, Cause: "the cause"}
	r.commit(s, domain.Note{Type: domain.EventStatus, Data: domain.StatusChange{Status: status}})
}

func (r *rig) ask(s *domain.RunState, q domain.Question) *domain.InboxItem {
	item := &domain.InboxItem{ID: store.NewID("q"), Question: q, Status: domain.ItemOpen}
	s.Inbox = append(s.Inbox, item)
	r.commit(s, domain.Note{Type: domain.EventInbox, Data: item})
	return item
}

// expect has three nodes deliver at once, and demands the titles of what arrives.
func (r *rig) expect(when string, want ...string) {
	r.Helper()
	var nodes sync.WaitGroup
	for _, node := range []*notify.Service{r.node(), r.node(), r.node()} {
		nodes.Go(func() { ok(node.Deliver(r.Context())) })
	}
	nodes.Wait()
	var got []string
	for len(r.phone.Received) > 0 {
		got = append(got, (<-r.phone.Received).Title)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		r.Errorf("%s: got %q, want %q", when, got, want)
	}
}

func TestEachWaitAndEachEndIsPushedOnce(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		r := newRig(t, config)
		r.subscribe() // the same browser, signed in again
		run := r.goal()
		r.become(run, domain.AwaitingApproval)
		r.expect("a drafted goal", "Needs your approval: Paint")
		r.become(run, domain.Active)
		r.expect("work")
		long := strings.Repeat("<", domain.MaxEventPayload)
		item := r.ask(run, domain.Question{Question: long, Evidence: []domain.Doubt{{Detail: long}}})
		r.expect("a question too long for an event, or a push", "Needs you: Paint")
		item.Status, item.Answer = domain.ItemAnswered, &domain.Answer{}
		r.commit(run, domain.Note{Type: domain.EventInbox, Data: *item})
		r.expect("its answer")

		r.ask(run, domain.Question{}).Status = domain.ItemClosed
		r.become(run, domain.Stopped)
		r.become(run, domain.Active)
		r.become(run, domain.Stopped)
		r.expect("what has piled up, of which one thing still holds", "Stopped: Paint")
		r.become(run, domain.Completed)
		r.expect("the end", "Done: Paint")
		routine := r.goal()
		routine.Run.Source = &domain.Source{}
		r.become(routine, domain.Stopped)
		r.expect("a schedule's failure", "Stopped: Paint")
		r.become(routine, domain.Completed)
		r.expect("its success")
		r.become(r.goal(), domain.Cancelled)
		r.now = r.now.Add(time.Hour)
		r.expect("a cancel, and an hour later")
	})
}

func TestAPushIsTriedAgainOnlyWhereThatCanHelp(t *testing.T) {
	for status, want := range map[int][]string{
		http.StatusServiceUnavailable: {"Stopped: Paint"}, http.StatusTooManyRequests: {"Stopped: Paint"},
		http.StatusForbidden: nil, http.StatusTemporaryRedirect: nil, http.StatusGone: nil, http.StatusNotFound: nil,
	} {
		r := newRig(t, storetest.SQLite(t))
		r.phone.Status.Store(int64(status))
		r.become(r.goal(), domain.Stopped)
		r.expect("a refusal")
		r.phone.Status.Store(0)
		r.expect("at once")
		r.now = r.now.Add(time.Minute)
		r.expect(http.StatusText(status)+", a minute later", want...)
		if subscribed := ok(r.db.Devices(t.Context(), r.now))[0].Push; subscribed == (status == http.StatusGone || status == http.StatusNotFound) {
			t.Errorf("after %d, subscribed is %t", status, subscribed)
		}
	}
}

func TestStaleNewsIsDropped(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	r.become(r.goal(), domain.Completed)
	r.now = r.now.Add(25 * time.Hour)
	r.expect("after a day with no server")
	if owed := ok(r.db.Notices(t.Context(), 1)); len(owed) > 0 {
		t.Errorf("still owed: %v", owed)
	}
}

func TestOnlyANamedHostMayHaveAPrivateAddress(t *testing.T) {
	own := httptest.NewServer(http.NotFoundHandler())
	defer own.Close()
	for _, host := range []string{"127.0.0.1", "localhost"} {
		for _, named := range [][]string{nil, {host}} {
			answer, err := notify.NewClient(func() []string { return named }).Get(strings.Replace(own.URL, "127.0.0.1", host, 1))
			if err == nil {
				_ = answer.Body.Close()
			}
			if refused := err != nil && strings.Contains(err.Error(), "pushHosts"); refused != (named == nil) || err != nil && !refused {
				t.Errorf("%s, with %q named: %v", host, named, err)
			}
		}
	}
}
