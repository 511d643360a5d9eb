package outside

import (
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"agentos/internal/domain"
)

func TestCredentialIsReadForEachRequest(t *testing.T) {
	t.Parallel()
	for header, c := range map[string]struct{ sentAs, prefix string }{"": {"Authorization", "Bearer "}, "X-Api-Key": {"X-Api-Key", ""}} {
		var valid atomic.Value
		valid.Store("made-up-first")
		f := newFixture(t, false, func(w http.ResponseWriter, r *http.Request) bool {
			admitted := r.Header.Get(c.sentAs) == c.prefix+valid.Load().(string)
			if !admitted {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return admitted
		})
		d, server := newDialer(t), domain.MCPServer{Name: "desk", URL: f.url, Credential: "desk-token", Header: header}
		expectProblem(t, errOf(d.Connect(t.Context(), project, server, nil)), "agentos secret set desk-token")
		must(t, d.vault.Put(t.Context(), project, "desk-token", "made-up\nin two lines"))
		expectProblem(t, errOf(d.Connect(t.Context(), project, server, nil)), "not one line")
		must(t, d.vault.Put(t.Context(), project, "desk-token", "made-up-first"))
		conn := connect(t, d, server, nil)
		expectAnswer(t, conn, "echo", "{}", "{}")

		valid.Store("made-up-second")
		expectProblem(t, errOf(conn.Call(t.Context(), "echo", nil)), "agentos secret set desk-token")
		must(t, d.vault.Put(t.Context(), project, "desk-token", "made-up-second"))
		expectAnswer(t, conn, "echo", "{}", "{}")
	}
}

func TestRedirectsStayWithinTheOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request left the origin") })
	f := newFixture(t, false, func(w http.ResponseWriter, r *http.Request) bool {
		to, moved := map[string]string{"/mcp": "/mcp/", "/away": elsewhere, "/loop": "/loop"}[r.URL.Path]
		if moved {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
		return !moved
	})
	d := NewDialer(nil)
	expectAnswer(t, connect(t, d, domain.MCPServer{Name: "desk", URL: f.url + "/mcp"}, nil), "echo", "{}", "{}")
	for address, want := range map[string]string{f.url + "/away": "another origin", f.url + "/loop": "redirect", "ftp://desk": "not an http"} {
		expectProblem(t, errOf(d.Connect(t.Context(), project, domain.MCPServer{Name: "desk", URL: address}, nil)), want)
	}
}

func TestOnlyNearby(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1:80": true, "[::1]:80": true, "10.1.2.3:80": true, "[fd00::1]:80": true, "[::ffff:192.168.0.1]:80": true,
		"203.0.113.7:80": false, "[2001:db8::1]:80": false, "169.254.1.1:80": false, "0.0.0.0:80": false, "name:80": false,
	} {
		if err := onlyNearby("tcp", address, nil); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestUnencryptedCredentialsTakeTheNearbyTransport(t *testing.T) {
	t.Parallel()
	d := newDialer(t)
	named := func(name string) roundTripper {
		return func(*http.Request) (*http.Response, error) {
			return nil, domain.Problemf(domain.CodeUnreachable, "went %s", name).Then("Stop.")
		}
	}
	d.anywhere, d.nearby = named("anywhere"), named("nearby")
	must(t, d.vault.Put(t.Context(), project, "token", "made-up-token"))
	for _, c := range []struct{ url, credential, want string }{
		{"http://desk.test", "token", "went nearby"}, {"https://desk.test", "token", "went anywhere"}, {"http://desk.test", "", "went anywhere"},
	} {
		expectProblem(t, errOf(d.Connect(t.Context(), project, domain.MCPServer{Name: "desk", URL: c.url, Credential: c.credential}, nil)), c.want)
	}

	signIn := d.oauthClient(domain.MCPServer{URL: "https://desk.test"}).Transport
	for scheme, want := range map[string]string{"https": "went anywhere", "http": "it is not an https address"} {
		if err := errOf(signIn.RoundTrip(&http.Request{URL: &url.URL{Scheme: scheme, Host: "login.test"}})); err.Error() != want { //nolint:bodyclose // there is no response
			t.Errorf("a sign-in over %s: %v", scheme, err)
		}
	}
}
