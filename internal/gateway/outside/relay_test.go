package outside

import (
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/gateway/outside/outsidetest"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func TestNodesFinishEachOthersSignInsAndRefreshOnce(t *testing.T) {
	t.Parallel()
	config, authority := storetest.SQLite(t), outsidetest.NewAuthority(t)
	config.URL = storetest.Postgres(t)
	server := domain.MCPServer{Name: "desk", URL: authority.URL, OAuth: &domain.OAuth{}}
	node := func() *Dialer {
		db := storetest.Open(t, config)
		folder, err := secret.Shared(db, strings.Repeat("made-up ", 4))
		must(t, err)
		vault, err := secret.OpenVault(folder, db, config.Redactor)
		must(t, err)
		d := NewDialer(vault)
		d.Relay = &Relay{Folder: folder.In("sign-ins"), Changed: func() <-chan struct{} { return db.Next(store.TopicShared) }}
		return d
	}
	first, second := node(), node()
	refused := url.Values{"state": consented(t, first, server)["state"], "error": {"access_denied"}}
	expectProblem(t, second.FinishSignIn(t.Context(), project, "desk", refused), "was refused: access_denied")
	answer := consented(t, first, server)
	expectProblem(t, second.FinishSignIn(t.Context(), project, "desk", url.Values{"state": {"another"}, "code": answer["code"]}), "no sign-in")
	must(t, second.FinishSignIn(t.Context(), project, "desk", answer))

	conns := []*Conn{connect(t, first, server, nil), connect(t, second, server, nil)}
	authority.Expire()
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() { expectAnswer(t, conns[i%2], "whoami", "", "read") })
	}
	if callers.Wait(); authority.Refreshes() != 1 {
		t.Errorf("%d refreshes after one expiry", authority.Refreshes())
	}
}
