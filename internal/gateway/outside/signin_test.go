package outside

import (
	"net/url"
	"sync"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/gateway/outside/outsidetest"
)

const redirect = "http://127.0.0.1:8976/callback"

func guarded(t *testing.T) (*Dialer, *outsidetest.Authority, domain.MCPServer) {
	t.Parallel()
	authority := outsidetest.NewAuthority(t)
	return newDialer(t), authority, domain.MCPServer{Name: "desk", URL: authority.URL, OAuth: &domain.OAuth{}}
}

func consented(t *testing.T, d *Dialer, server domain.MCPServer) url.Values {
	t.Helper()
	page, err := d.BeginSignIn(t.Context(), project, server, redirect)
	must(t, err)
	return outsidetest.Consent(t, page).Query()
}

func signedIn(t *testing.T, d *Dialer, server domain.MCPServer) *Conn {
	t.Helper()
	must(t, d.FinishSignIn(t.Context(), project, server.Name, consented(t, d, server)))
	return connect(t, d, server, nil)
}

func TestSignInAndOut(t *testing.T) {
	d, _, server := guarded(t)
	expectProblem(t, errOf(d.Connect(t.Context(), project, server, nil)), "agentos connect desk")
	conn := signedIn(t, d, server)
	expectAnswer(t, conn, "whoami", "", "read")

	moved := server
	moved.URL += "?other"
	expectProblem(t, errOf(d.Connect(t.Context(), project, moved, nil)), "have changed")

	for range 2 {
		must(t, d.SignOut(t.Context(), project, "desk"))
	}
	expectProblem(t, errOf(conn.Call(t.Context(), "whoami", nil)), "agentos connect desk")
}

func TestRefreshIsSingleAndKeptInTheVault(t *testing.T) {
	d, authority, server := guarded(t)
	signedIn(t, d, server)
	for round := 1; round <= 3; round++ {
		d = NewDialer(d.vault)
		conns := []*Conn{connect(t, d, server, nil), connect(t, d, server, nil)}
		authority.Expire()
		var callers sync.WaitGroup
		for i := range 8 {
			callers.Go(func() { expectAnswer(t, conns[i%2], "whoami", "", "read") })
		}
		if callers.Wait(); authority.Refreshes() != round {
			t.Fatalf("%d refreshes after %d expiries", authority.Refreshes(), round)
		}
	}
}

func TestTokenIsRefreshedWhenDue(t *testing.T) {
	d, authority, server := guarded(t)
	authority.SetLifetime(-1)
	must(t, d.FinishSignIn(t.Context(), project, "desk", consented(t, d, server)))
	authority.SetLifetime(3600)
	authority.SetDown(true)
	conn := connect(t, d, server, nil) // on the token that is due
	authority.SetDown(false)
	for range 2 {
		expectAnswer(t, conn, "whoami", "", "read")
	}
	if n := authority.Refreshes(); n != 1 {
		t.Errorf("%d refreshes", n)
	}
}

func TestOutageKeepsTheGrantAndRevocationEndsIt(t *testing.T) {
	d, authority, server := guarded(t)
	conn := signedIn(t, d, server)
	authority.Expire()
	authority.SetDown(true)
	expectProblem(t, errOf(conn.Call(t.Context(), "whoami", nil)), "cannot renew")
	authority.SetDown(false)
	expectAnswer(t, conn, "whoami", "", "read")

	authority.Revoke()
	expectProblem(t, errOf(conn.Call(t.Context(), "whoami", nil)), "(invalid_grant)\nSign in with: agentos connect desk")
	signedIn(t, d, server)
	expectAnswer(t, conn, "whoami", "", "read")
}

func TestClientRegisteredByHand(t *testing.T) {
	d, authority, server := guarded(t)
	server.OAuth = &domain.OAuth{ClientID: outsidetest.ClientID, ClientSecret: "desk-client", Scopes: []string{"write"}}
	expectProblem(t, errOf(d.BeginSignIn(t.Context(), project, server, redirect)), "agentos secret set desk-client")
	must(t, d.vault.Put(t.Context(), project, "desk-client", "made-up-but-wrong"))
	expectProblem(t, d.FinishSignIn(t.Context(), project, "desk", consented(t, d, server)), "invalid_client")
	must(t, d.vault.Put(t.Context(), project, "desk-client", outsidetest.ClientSecret))
	server.OAuth.Issuer = "https://other.test"
	expectProblem(t, errOf(d.BeginSignIn(t.Context(), project, server, redirect)), "other.test")
	server.OAuth.Issuer = ""
	conn := signedIn(t, d, server)
	authority.Expire()
	expectAnswer(t, conn, "whoami", "", "write")
}

func TestWrongAnswersDoNotSignIn(t *testing.T) {
	d, _, server := guarded(t)
	expectProblem(t, errOf(d.BeginSignIn(t.Context(), project, server, "http://desk.test/callback")), "loopback")
	earlier := consented(t, d, server)
	for want, spoil := range map[string]func(url.Values){
		"waits for this answer": func(q url.Values) { q.Set("state", earlier.Get("state")) },
		"invalid_grant":         func(q url.Values) { q.Set("code", earlier.Get("code")) },
		"issuer":                func(q url.Values) { q.Set("iss", "https://other.test") },
		"access_denied":         func(q url.Values) { q.Del("code"); q.Set("error", "access_denied") },
	} {
		answer := consented(t, d, server)
		spoil(answer)
		expectProblem(t, d.FinishSignIn(t.Context(), project, "desk", answer), want)
		expectProblem(t, errOf(d.Connect(t.Context(), project, server, nil)), "nobody has signed in")
	}
	answer := consented(t, d, server)
	must(t, d.FinishSignIn(t.Context(), project, "desk", answer))
	expectProblem(t, d.FinishSignIn(t.Context(), project, "desk", answer), "waits for this answer")
}
