package cli

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/gateway/outside"
)

const callbackPath = "/callback"

// signIn carries an authorization code from the operator's browser to the server.
// The code is useless here: only the server has its verifier.
func (s *session) signIn(ctx context.Context, c *connection, path string, port uint16) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return domain.Problemf(domain.CodeConflict, "cannot wait for the browser: %v", err).Then("Free the port, or give another with --port.")
	}
	defer listener.Close()
	begun, err := client.Post[api.SignIn](ctx, c.Client, path+"/sign-in", api.SignInRequest{RedirectURL: "http://" + listener.Addr().String() + callbackPath})
	if err != nil {
		return err
	}
	page, err := url.Parse(begun.URL)
	if err != nil {
		return err
	}
	redirects := redirects{state: page.Query().Get("state"), queries: make(chan string, 1)}
	callback := &http.Server{Handler: redirects, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = callback.Serve(listener) }() // should it fail, pasting still works
	defer callback.Close()
	s.notice("Open this in a browser to sign in:\n\n  %s\n\nIf the browser is on another machine, it ends at a page that does not load. Paste that page's address here.", begun.URL)
	go s.readPasted(redirects) // a read of standard input cannot be stopped, so it ends with the process

	select {
	case query := <-redirects.queries:
		_, err := client.Post[api.Done](ctx, c.Client, path+"/sign-in/finish", api.SignInAnswer{Query: query})
		return err
	case <-time.After(outside.SignInTimeout):
		return domain.Problemf(domain.CodeNoKey, "nobody signed in within %s", outside.SignInTimeout).Then("Run the command again.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// redirects takes the first address that answers one sign-in. Any other leaves it waiting.
type redirects struct {
	state   string
	queries chan string
}

func (r redirects) answers(address *url.URL) bool {
	query := address.Query()
	return query.Get("state") == r.state && (query.Has("code") || query.Has("error"))
}

func (r redirects) take(address *url.URL) {
	select {
	case r.queries <- address.RawQuery:
	default:
	}
}

func (r redirects) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !r.answers(request.URL) {
		http.Error(w, "This is not the answer to the sign-in that agentos waits for.", http.StatusBadRequest)
		return
	}
	// The page is sent whole before the command can end.
	const page = "You can close this page. The terminal says how it went.\n"
	w.Header().Set("Content-Length", fmt.Sprint(len(page)))
	fmt.Fprint(w, page)
	_ = http.NewResponseController(w).Flush() // the browser may be gone
	r.take(request.URL)
}

func (s *session) readPasted(r redirects) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		if address, err := url.Parse(line); err == nil && r.answers(address) {
			r.take(address)
			return
		}
		if line != "" {
			s.notice("That is not the answer to this sign-in. Paste the whole address, which starts with http://127.0.0.1.")
		}
	}
}
