// Package githubtest is a GitHub for tests, with one repository. Git is the real `git http-backend`. The API is written from
// GitHub's documentation, with the parts that trip clients: short pages, ETags, rate limits, 422s, redirects to logs, and a
// mergeability that is unknown at first. It is laid out as GitHub Enterprise is, under /api/v3.
package githubtest

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // it serves only tests
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"agentos/internal/repo/repotest"
)

// The repository, and the token that Owner has for it.
const (
	Repo  = "acme/app"
	Owner = "olga"
	Token = "made-up-Hq72mXv90LpR3sTe" //nolint:gosec // as it says
	AppID = 4711
	// Bot is the App's login.
	Bot = "acme-agents[bot]"
)

// Options say what sort of GitHub it is.
type Options struct {
	// PageSize caps every page. Default: 2.
	PageSize int
	NoDrafts bool
	// NoChecks refuses the Checks API, as GitHub does to a fine-grained token.
	NoChecks bool
	// Writers can push. Anyone else can read.
	Writers []string
	AppKey  *rsa.PublicKey
}

// Server is safe for concurrent use.
type Server struct {
	URL  string
	Bare repotest.Repo
	t    testing.TB
	Options
	logs string // the address of the host that serves them

	mu        sync.Mutex
	changed   chan struct{}
	intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool
	hook      struct{ url, secret string }
	logins    map[string]string // by token
	remaining int
	reset     time.Time
	ids       int64
	requests  []Request
	issues    []*Issue
	comments  []*Comment
	reviews   []object
	events    []object
	checks    []*check
	statuses  []Status
}

// Request is one that the API answered.
type Request struct {
	Method, Path string
	Status       int
}

type object = map[string]any

// New serves a copy of a repository.
func New(t testing.TB, from repotest.Repo, options Options) *Server {
	t.Helper()
	root := t.TempDir()
	s := &Server{t: t, Options: options, Bare: repotest.At(t, filepath.Join(root, Repo+".git")), changed: make(chan struct{}), logins: map[string]string{Token: Owner}}
	from.Git("clone", "--quiet", "--bare", ".", s.Bare.Dir)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone"}}
	mux := http.NewServeMux()
	mux.HandleFunc("/"+Repo+".git/", func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		if s.login(token) == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
		s.update(func() {})
	})
	s.routes(mux)
	s.URL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil || !intercept(w, r, mux) {
			mux.ServeHTTP(w, r)
		}
	}))
	s.logs = serve(t, http.HandlerFunc(s.serveLog))
	return s
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// API is the address of the API.
func (s *Server) API() string { return s.URL + "/api/v3" }

// CloneURL is the address of the repository.
func (s *Server) CloneURL() string { return s.URL + "/" + Repo + ".git" }

func (s *Server) login(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins[token]
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Await returns once a condition holds, which it tries after each request and each push.
func (s *Server) Await(what string, holds func() bool) {
	s.t.Helper()
	patience := time.After(2 * time.Minute) // only keeps a broken test from hanging
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-patience:
			s.t.Fatalf("GitHub never saw %s", what)
		}
	}
}

// Intercept sees each request first, and reports whether it has answered it. Nil ends that.
func (s *Server) Intercept(intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool) {
	s.update(func() { s.intercept = intercept })
}

// Exhaust uses up the rate limit for a while.
func (s *Server) Exhaust(d time.Duration) {
	s.update(func() { s.remaining, s.reset = 0, time.Now().Add(d).Truncate(time.Second) })
}

// Requests counts the API's answers that match. A zero status and an empty method match all.
func (s *Server) Requests(method, pathEnd string, status int) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if cmp.Or(method, r.Method) == r.Method && strings.HasSuffix(r.Path, pathEnd) && cmp.Or(status, r.Status) == r.Status {
			n++
		}
	}
	return n
}

// Tokens returns every token that it takes.
func (s *Server) Tokens() (tokens []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token := range s.logins {
		tokens = append(tokens, token)
	}
	return tokens
}

// Webhook has all that people do from now on delivered to an address, twice with the same id.
func (s *Server) Webhook(url, secret string) {
	s.update(func() { s.hook.url, s.hook.secret = url, secret })
}

// act makes a change as a person would, and delivers its event.
func (s *Server) act(event string, change func()) {
	s.t.Helper()
	var id int64
	hook := s.hook
	if s.update(func() { change(); id, hook = s.nextID(), s.hook }); hook.url == "" {
		return
	}
	body := []byte(`{"repository":{"full_name":"` + Repo + `"}}`)
	mac := hmac.New(sha256.New, []byte(hook.secret))
	mac.Write(body)
	for range 2 {
		request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, hook.url, bytes.NewReader(body))
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "X-Github-Event": {event}, "X-Github-Delivery": {fmt.Sprint(id)}, "X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(mac.Sum(nil))},
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusAccepted {
			s.t.Fatalf("the webhook's answer: %v, %v", response, err)
		}
	}
}

func (s *Server) nextID() int64 { s.ids++; return 1000 + s.ids }

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// call is one request to the API, by someone.
type call struct {
	*http.Request
	login  string
	header http.Header
	body   object
}

func (c call) text(key string) string { text, _ := c.body[key].(string); return text }

func failure(status int, message string, details ...string) (int, any) {
	answer := object{"message": message, "documentation_url": "https://docs.github.com/rest"}
	for _, detail := range details {
		answer["errors"] = []object{{"resource": "PullRequest", "code": "custom", "message": detail}}
	}
	return status, answer
}

func notFound() (int, any) { return failure(http.StatusNotFound, "Not Found") }

// api wraps a route in what all routes share. A string is answered as it is.
func (s *Server) api(route func(call) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := call{Request: r, header: w.Header()}
		_ = json.NewDecoder(r.Body).Decode(&c.body) // most have none
		s.update(func() {
			status, answer := s.admit(&c)
			if status == 0 {
				status, answer = route(c)
			}
			body, _ := json.Marshal(answer)
			if text, raw := answer.(string); raw {
				body = []byte(text)
			}
			if tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)); r.Method == http.MethodGet && status == http.StatusOK {
				if c.header.Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
					status, body = http.StatusNotModified, nil
				}
			}
			if status != http.StatusNotModified {
				s.remaining = max(0, s.remaining-1)
			}
			c.header.Set("Content-Type", "application/json; charset=utf-8")
			c.header.Set("X-RateLimit-Limit", "5000")
			c.header.Set("X-RateLimit-Remaining", strconv.Itoa(s.remaining))
			c.header.Set("X-RateLimit-Reset", fmt.Sprint(s.reset.Unix()))
			s.requests = append(s.requests, Request{r.Method, r.URL.Path, status})
			w.WriteHeader(status)
			_, _ = w.Write(body)
		})
	}
}

// admit returns a status of zero for a request that has a credential of the right kind, and room in the rate limit.
func (s *Server) admit(c *call) (int, any) {
	if !time.Now().Before(s.reset) {
		s.remaining, s.reset = 5000, time.Now().Add(time.Hour)
	}
	token := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
	if c.login = s.logins[token]; slices.ContainsFunc([]string{"/app", "/installation", "/access_tokens"}, func(end string) bool { return strings.HasSuffix(c.URL.Path, end) }) {
		claims := jwt.RegisteredClaims{}
		_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.AppKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.Itoa(AppID)), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
		if c.login = ""; err == nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute {
			c.login = Bot
		}
	}
	switch {
	case c.login == "":
		return failure(http.StatusUnauthorized, "Bad credentials")
	case s.remaining == 0:
		return failure(http.StatusForbidden, "API rate limit exceeded")
	}
	return 0, nil
}

// page cuts a list, and links to the rest.
func (s *Server) page(c call, all []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(size, 30), cmp.Or(s.PageSize, 2))
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, c.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min(len(all), (number-1)*size):min(len(all), number*size)]...)
}
