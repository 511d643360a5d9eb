// Package backendtest is the conformance suite that every backend passes, with its
// real harness in a real sandbox.
package backendtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/backend"
	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/model/modeltest"
	"agentos/internal/link"
	"agentos/internal/redact"
	"agentos/internal/scripted"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/timeline"
)

// Agent is what the suite wants an agent to do: run a shell line, and then succeed or fail.
type Agent struct {
	Shell string
	Fails bool
}

// Subject is a backend under test.
type Subject struct {
	Backend backend.Backend
	// Arrange returns the route and the model's script that make the harness act as agent.
	Arrange func(agent Agent) (domain.Route, scripted.Script)
}

const token, key = "made-up-token", "made-up-key"

var place = backend.Place{RunID: "r-test", Dir: target.Root + "/app", Private: target.Root + "/.private"}

// Rig is one sandbox with a session that is ready to run.
type Rig struct {
	backend.Session
	Provider *scripted.Provider
	Ledger   *modeltest.Ledger
	Messages chan string
	Link     *link.Link

	t       *testing.T
	subject Subject
	mu      sync.Mutex
	texts   []string
	noted   chan struct{}
}

// NewRig starts a sandbox, with a scripted model behind the model door, and a tools endpoint that has one tool, ping.
func NewRig(t *testing.T, subject Subject, agent Agent) *Rig {
	t.Helper()
	route, script := subject.Arrange(agent)
	route, err := subject.Backend.Resolve(route, "")
	must(t, err)
	spec := target.Spec{Volume: "v", Toolchain: domain.Toolchain{Path: []string{"/usr/bin", "/bin"}}}
	spec.Programs, err = backend.Programs(subject.Backend, route)
	must(t, err)
	route.API = cmp.Or(route.API, subject.Backend.Speaks()[0])
	box, err := bwraptest.New(t).Start(t.Context(), spec)
	must(t, err)
	r := &Rig{t: t, subject: subject, Provider: scripted.New(key, script), Messages: make(chan string, 1), noted: make(chan struct{}, 1)}
	r.Link, err = link.Connect(t.Context(), box)
	must(t, err)
	t.Cleanup(func() { _ = r.Link.Close() })

	tools := mcp.NewServer(&mcp.Implementation{Name: "agentos"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil, nil
	})
	door := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true})
	r.Session = backend.Session{
		Place: place, Sandbox: r.Link, Route: route, Window: 200_000, System: "Standing orders.", Brief: "The brief.", Messages: r.Messages,
		Log: &timeline.Log{Redactor: redact.New(), Now: time.Now, Add: r.note},
		Env: append(backend.ModelEnv(r.serve(r.modelDoor(route)), token),
			"HOME="+target.Home, "PATH=/usr/bin:/bin", "AGENTOS_TOKEN="+token, "GREETING=hello", "AGENTOS_MCP_URL="+r.serve(door)),
	}
	r.Write(place.Dir+"/README", "")
	return r
}

// modelDoor fails the test if the harness makes a call that an attempt's door would refuse.
func (r *Rig) modelDoor(route domain.Route) http.Handler {
	provider := httptest.NewServer(r.Provider)
	r.t.Cleanup(provider.Close)
	if route.API != domain.Messages {
		provider.URL += "/v1"
	}
	r.Ledger = modeltest.NewLedger(budget.Amount{Cost: 100 * domain.Dollar, Tokens: budget.Unlimited})
	prices := budget.DefaultPrices()
	if _, priced := prices[route.Model]; !priced {
		prices[route.Model] = budget.Price{Free: true}
	}
	door := model.New(model.Config{
		Token: token, Prices: prices, Models: []string{route.Model}, Ledger: r.Ledger, Client: provider.Client(),
		Provider: model.Provider{BaseURL: provider.URL, Key: key, APIs: []domain.API{route.API}},
		Notify: func(notice model.Notice) {
			if notice.Kind == model.Refused {
				r.t.Errorf("the door refused a call: %s", notice.Message)
			}
		},
	})
	r.t.Cleanup(door.Close)
	return door
}

func (r *Rig) serve(handler http.Handler) string {
	listener, err := r.Link.Listen(r.t.Context(), 0)
	must(r.t, err)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	r.t.Cleanup(func() { _ = server.Close() })
	return fmt.Sprintf("http://%s", listener.Addr())
}

func (r *Rig) note(note domain.Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.texts = append(r.texts, note.Text)
	select {
	case r.noted <- struct{}{}:
	default:
	}
}

// Events returns the text of all events so far.
func (r *Rig) Events() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.texts, "\n")
}

// Run runs the harness to its end.
func (r *Rig) Run() backend.Result {
	r.t.Helper()
	result, err := r.subject.Backend.Run(r.t.Context(), r.Session)
	must(r.t, err)
	return result
}

// Write puts a file in the sandbox.
func (r *Rig) Write(file, content string) {
	r.t.Helper()
	must(r.t, r.Link.WriteFile(r.t.Context(), file, 0o644, strings.NewReader(content)))
}

// Read returns a file in the sandbox, or "" if there is none.
func (r *Rig) Read(file string) string {
	var content bytes.Buffer
	_ = r.Link.ReadFile(r.t.Context(), file, 1<<24, &content) // a missing one reads as empty
	return content.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run runs the suite.
func Run(t *testing.T, subject Subject) {
	for name, test := range map[string]func(*testing.T, Subject){
		"it works in the checkout and shows what it does": works, "a failure is a result": fails,
		"a cancel ends it": cancels, "a lost sandbox is an error": loses, "it resumes if it says that it can": resumes,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, subject) })
	}
}

func works(t *testing.T, subject Subject) {
	r := NewRig(t, subject, Agent{Shell: `echo "$GREETING $PWD" >out.txt; echo sho''wn`})
	result := r.Run()
	if got := r.Read(r.Dir + "/out.txt"); result.Failure != "" || result.Summary == "" || got != "hello "+r.Dir+"\n" || !strings.Contains(r.Events(), "shown") {
		t.Errorf("got %+v, the file %q, and the events:\n%s", result, got, r.Events())
	}
	if skills := subject.Backend.Skills(r.Place); !strings.HasPrefix(path.Clean(skills), r.Private+"/") {
		t.Errorf("skills would go to %s, where they could be committed or lost", skills)
	}
}

func fails(t *testing.T, subject Subject) {
	r := NewRig(t, subject, Agent{Shell: "echo half >out.txt; echo trouble", Fails: true})
	if result := r.Run(); result.Failure == "" || result.Output == "" || r.Read(r.Dir+"/out.txt") != "half\n" {
		t.Errorf("got %+v", result)
	}
}

// interrupted runs an agent that never ends, does something to it once it is at work, and returns Run's error.
func interrupted(ctx context.Context, t *testing.T, subject Subject, interrupt func(*Rig)) error {
	r := NewRig(t, subject, Agent{Shell: "echo at work; sleep 600"})
	ended := make(chan error, 1)
	go func() {
		_, err := subject.Backend.Run(ctx, r.Session)
		ended <- err
	}()
	for !strings.Contains(r.Events(), "at work") {
		select {
		case <-r.noted:
		case err := <-ended:
			t.Fatalf("it ended by itself: %v\n%s", err, r.Events())
		}
	}
	interrupt(r)
	return <-ended
}

func cancels(t *testing.T, subject Subject) {
	cause := errors.New("the operator's wish")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	if err := interrupted(ctx, t, subject, func(*Rig) { cancel(cause) }); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func loses(t *testing.T, subject Subject) {
	if err := interrupted(t.Context(), t, subject, func(r *Rig) { _ = r.Link.Close() }); !errors.Is(err, link.ErrLost) {
		t.Errorf("got %v", err)
	}
}

func resumes(t *testing.T, subject Subject) {
	first := NewRig(t, subject, Agent{Shell: "echo first words"})
	first.Run()
	file := subject.Backend.Conversation(first.Place)
	if file == "" {
		if again := first.Run(); again.Failure != "" {
			t.Errorf("a backend without a conversation must start over: %+v", again)
		}
		return
	}
	for conversation, remembered := range map[string]bool{first.Read(file): true, "damaged": false} {
		next := NewRig(t, subject, Agent{Shell: "echo later"})
		next.Write(file, conversation)
		next.Resumed = true
		if result := next.Run(); result.Failure != "" || next.Provider.Requests()[0].Contains("first words") != remembered {
			t.Errorf("remembered should be %v: %+v\n%s", remembered, result, next.Events())
		}
		if saved := next.Read(file); !strings.Contains(saved, "echo later") || strings.Contains(saved, "first words") != remembered {
			t.Errorf("remembered should be %v in what the next attempt would resume:\n%.2000s", remembered, saved)
		}
	}
}
