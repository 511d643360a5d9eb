package model_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/model/modeltest"
	"agentos/internal/scripted"
)

const (
	token    = "the-attempts-token"
	key      = "sk-made-up-provider-key"
	opus     = "claude-opus-5-6"
	messages = "/v1/messages?beta=true"
	dollar   = domain.Dollar
	cent     = domain.Cent
)

// pipes is a listener on in-memory connections, so that tests can use fake time.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }
func (p *pipes) Close() error   { close(p.closed); return nil }

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.conns <- server:
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// serve runs handler until the test ends, and returns a client that reaches nothing else.
func serve(t *testing.T, handler http.Handler) *http.Client {
	listener := &pipes{make(chan net.Conn), make(chan struct{})}
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	t.Cleanup(func() { server.Close() })
	client := model.NewClient()
	transport := client.Transport.(*http.Transport)
	transport.Proxy, transport.DialContext = nil, listener.dial
	return client
}

// fixture is a door between a sandbox's client and a provider.
type fixture struct {
	t      *testing.T
	door   *model.Door
	ledger *modeltest.Ledger
	client *http.Client

	mu      sync.Mutex
	notices []model.Notice
}

func capOf(cost domain.Money) *modeltest.Ledger {
	return modeltest.NewLedger(budget.Amount{Cost: cost, Tokens: budget.Unlimited})
}

func newFixture(t *testing.T, ledger *modeltest.Ledger, provider http.Handler, changes ...func(*model.Config)) *fixture {
	f := &fixture{t: t, ledger: ledger}
	upstream := serve(t, provider)
	config := model.Config{
		Token: token, Provider: model.Provider{BaseURL: "http://provider.test/", Key: key, APIs: domain.APIs, Account: "account"},
		Prices: budget.DefaultPrices(), Models: []string{opus, "unpriced"}, Ledger: ledger, Client: upstream,
		Notify: func(n model.Notice) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.notices = append(f.notices, n)
		},
	}
	for _, change := range changes {
		change(&config)
	}
	f.door = model.New(config)
	f.client = serve(t, f.door)
	t.Cleanup(f.door.Close)
	return f
}

func (f *fixture) request(path, body string) *http.Request {
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, "http://door.test"+path, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("X-Api-Key", token)
	return request
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

func (f *fixture) do(request *http.Request) answer {
	response, err := f.client.Do(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body), err}
}

func (f *fixture) post(body string) answer { return f.do(f.request(messages, body)) }

// start posts in the background.
func (f *fixture) start(body string) <-chan answer {
	done := make(chan answer, 1)
	go func() { done <- f.post(body) }()
	return done
}

func (f *fixture) heard(kind model.NoticeKind) (notices []model.Notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.notices {
		if n.Kind == kind {
			notices = append(notices, n)
		}
	}
	return notices
}

// onlyCharge returns the one charge that was booked, with nothing left held.
func (f *fixture) onlyCharge() domain.Charge {
	f.t.Helper()
	charges := f.ledger.Charges()
	if len(charges) != 1 || f.ledger.Reserved() != (budget.Amount{}) {
		f.t.Fatalf("booked %+v, with %+v still held", charges, f.ledger.Reserved())
	}
	return charges[0]
}

// ask returns a request with one user message. options are fields, each followed by a comma.
func ask(options, content string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":32000,%s"messages":[{"role":"user","content":%s}]}`, opus, options, content)
}

const streamed = `"stream":true,`

// harnessRequest has the size and shape of Claude Code's first request: 50 kB,
// mostly tools. Requests with different seeds share nothing in the cache.
func harnessRequest(seed int) string {
	prose := func(lines int) string {
		return strings.Repeat(`- Use the \"tool\" when the task needs it, and say what it found in a few plain words.\n`, lines)
	}
	var tools []string
	for i := range 20 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool%d_%d","description":"%s","input_schema":{"type":"object","properties":{"a":{"type":"string","description":"%s"},"b":{"type":"number","description":"%[4]s"}}}}`, seed, i, prose(14), prose(3)))
	}
	return ask(
		fmt.Sprintf(`"stream":true,"thinking":{"type":"adaptive"},"tools":[%s],"system":[{"type":"text","text":"%s"}],`, strings.Join(tools, ","), prose(75)),
		fmt.Sprintf(`[{"type":"text","text":"%s","cache_control":{"type":"ephemeral"}}]`, prose(65)))
}

func answering(replies ...scripted.Reply) *scripted.Provider {
	return scripted.New(key, scripted.Sequence(replies...))
}

// canned is a provider that gives one fixed answer to everything.
func canned(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// uncounted is a provider whose count_tokens fails with status.
func uncounted(status int, provider http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/v1/messages/count_tokens", canned(status, "text/plain", "no count"))
	mux.Handle("/", provider)
	return mux
}
