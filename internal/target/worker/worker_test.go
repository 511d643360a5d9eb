//go:build linux

package worker_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/targettest"
	"agentos/internal/target/worker"
)

// rig is a server's hub with the token of one worker.
type rig struct {
	t     *testing.T
	db    *store.Store
	token domain.Token
	hub   *worker.Hub
	url   string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, db: storetest.Open(t, storetest.SQLite(t)), token: domain.Token{ID: "k-1", Worker: "w"}}
	if err := r.db.AddToken(t.Context(), r.token, store.NewSecret()); err != nil {
		t.Fatal(err)
	}
	return r.node("n-1")
}

// node returns the rig as another node has it.
func (r rig) node(name string) *rig {
	r.hub = &worker.Hub{Store: r.db, Node: name, Silence: time.Minute, Grace: time.Hour, Now: time.Now}
	if err := r.hub.Refresh(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	var linked sync.WaitGroup
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		linked.Add(1)
		defer linked.Done()
		r.hub.Admit(w, request, r.token)
	}))
	r.t.Cleanup(func() { server.Close(); linked.Wait() })
	r.url = server.URL
	r.background(func(ctx context.Context) { r.hub.Run(ctx) })
	return &r
}

// background runs until stop, or the test's last clean-up before those registered so far.
func (r *rig) background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) worker() *worker.Worker {
	return &worker.Worker{
		URLs: []string{r.url}, Offer: domain.Offer{Instance: "i-1", Arch: runtime.GOARCH, Capacity: 1}, Target: bwraptest.New(r.t),
		Programs: filepath.Join(bwraptest.Dir(r.t), "programs"), Toolchain: func() (domain.Toolchain, error) { return domain.Toolchain{}, nil },
	}
}

func (r *rig) start(w *worker.Worker) (target.Target, func()) {
	stop := r.background(func(ctx context.Context) {
		if err := w.Run(ctx); err != nil {
			r.t.Error(err)
		}
	})
	remote := r.hub.Places()[0].Target
	if err := remote.(target.Distant).Await(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return remote, stop
}

func TestConformance(t *testing.T) {
	targettest.Run(t, func(t *testing.T) target.Target {
		r := newRig(t)
		remote, _ := r.start(r.worker())
		return remote
	})
}

func TestTheServerCannotMountAWorkersFolders(t *testing.T) {
	t.Parallel()
	r, own, private := newRig(t), t.TempDir(), t.TempDir()
	for _, dir := range []string{own, private} {
		if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(filepath.Join(dir, "file"), []byte("seen"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	w := r.worker()
	w.Toolchain = func() (domain.Toolchain, error) { return domain.Toolchain{Mounts: []string{own}}, nil }
	remote, _ := r.start(w)
	box := targettest.Start(t, remote, target.Spec{Volume: "a", Toolchain: domain.Toolchain{Mounts: []string{private}}})
	box.Want("cat "+own+"/file", "seen")
	box.Refuses("cat " + private + "/file")
}

func TestALostLinkIsToldBeforeTheErrorsThatItCauses(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	remote, _ := r.start(r.worker())
	ctx, end := context.WithCancelCause(t.Context())
	defer end(nil)
	leave, _ := remote.(target.Distant).Attend(end)
	defer leave()
	box := targettest.Start(t, remote, target.Spec{Volume: "a"})
	box.Must("echo kept >file")
	// Another link under the name ends this one.
	if err := r.db.LinkWorker(ctx, "w", store.Worker{Link: "l-other", Offer: domain.Offer{Instance: "i-1"}, SeenAt: time.Now()}, time.Minute); err != nil {
		t.Fatal(err)
	}
	if _, err := box.Run(t.Context(), targettest.Shell("sleep 1000")); err == nil || !errors.Is(context.Cause(ctx), target.ErrUnlinked) {
		t.Fatalf("the command ended with %v, and the attempt was told %v", err, context.Cause(ctx))
	}
	if err := remote.(target.Distant).Await(t.Context()); err != nil {
		t.Fatal(err)
	}
	targettest.Start(t, remote, target.Spec{Volume: "a"}).Want("cat file", "kept")
}

func TestAnotherNodeKnowsWhereTheLinkIsAndAnotherMachineCannotTakeIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := r.node("n-2")
	_, stop := r.start(r.worker())
	if err := other.hub.Places()[0].Target.(target.Distant).Await(t.Context()); !errors.Is(err, target.Elsewhere{Node: "n-1"}) {
		t.Errorf("the other node waits for %v", err)
	}
	if place := other.hub.Places()[0]; place.Away || !place.Elsewhere || place.Capacity != 1 {
		t.Errorf("the other node sees %+v", place)
	}
	twin := store.Worker{Node: "n-2", Link: "l-twin", Offer: domain.Offer{Instance: "i-2"}, SeenAt: time.Now()}
	targettest.WantProblem(t, r.db.LinkWorker(t.Context(), "w", twin, time.Minute), domain.CodeConflict)
	changed := r.db.Next(store.TopicWorkers)
	stop()
	for r.db.LinkWorker(t.Context(), "w", twin, time.Minute) != nil {
		<-changed
		changed = r.db.Next(store.TopicWorkers)
	}
}

func TestAWorkerThatOffersNonsenseIsRefusedForGood(t *testing.T) {
	t.Parallel()
	w := newRig(t).worker()
	w.Offer.Labels = []string{"\x1b[2J"}
	targettest.WantProblem(t, w.Run(t.Context()), domain.CodeInvalid)
}

func TestAWorkerThatStaysAwayIsGivenUpThoughTheClockWasSetBack(t *testing.T) {
	t.Parallel()
	r, now := newRig(t), time.Now()
	if err := r.db.LinkWorker(t.Context(), "w", store.Worker{Node: "n-dead", Link: "l-1", SeenAt: now}, time.Minute); err != nil {
		t.Fatal(err)
	}
	hub := &worker.Hub{Store: r.db, Node: "n-2", Silence: time.Minute, Grace: time.Minute, Now: func() time.Time { return now }}
	for _, step := range []time.Duration{0, -24 * time.Hour, 40 * time.Second, 40 * time.Second} {
		now = now.Add(step)
		if err := hub.Refresh(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if err := hub.Places()[0].Target.(target.Distant).Await(t.Context()); !errors.Is(err, target.ErrGone) {
		t.Errorf("work on it waits for %v", err)
	}
}
