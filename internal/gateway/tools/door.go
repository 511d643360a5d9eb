// Package tools is the door through which a sandbox calls tools: one MCP endpoint
// that lists only what the attempt is granted, and checks that again at each call.
package tools

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/authority"
	"agentos/internal/blob"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/gateway/outside"
	"agentos/internal/github"
	"agentos/internal/keyed"
	"agentos/internal/learn"
	"agentos/internal/store"
	"agentos/internal/timeline"
)

// Path is where the endpoint is served.
const Path = "/mcp"

// maxCalls bounds the calls that one sandbox has in progress.
const maxCalls = 64

// callWeight is about what a call adds to the database besides its arguments.
const callWeight = 2 << 10

// Config describes one attempt's door.
type Config struct {
	Token   string
	State   *domain.RunState // as of the attempt's start
	Attempt domain.Attempt
	// Check returns the attempt's authority as of now.
	Check func(context.Context) (authority.Live, error)
	Store *store.Store
	// Account pays for the calls that have a price.
	Account store.Account
	Blobs   *blob.Store
	Files   *files.Service
	Lessons *learn.Service
	Log     *timeline.Log
	// Connect opens a connection to an outside server.
	Connect func(context.Context, authority.Live, domain.MCPServer) (*outside.Conn, error)
	// ReadFile copies a file out of the sandbox. A relative path starts where the agent does.
	ReadFile func(ctx context.Context, path string, to io.Writer) error
	// Turn gives the attempt's run a turn.
	Turn   func(func(*decide.Turn) error) error
	GitHub *github.Access
	// Twins lets identical mutating calls through one at a time. All doors share it.
	Twins *keyed.Mutex
	// Wait is how long the sandbox is kept for an answer. Leave then ends it.
	Wait  time.Duration
	Leave func()
	// Touch is told of every sign of life.
	Touch func()
	// Print counts a call as so many bytes of output, and Keep counts bytes of a file that is to be stored. Each fails past its limit.
	Print, Keep func(bytes int) error
}

// Door is the http.Handler of one attempt.
type Door struct {
	Config
	handler http.Handler
	slots   chan struct{}
	// life outlasts a client's request, so that a mutation is not cut off when its caller gives up.
	life     context.Context
	endLife  context.CancelFunc
	closing  chan struct{}
	working  sync.WaitGroup
	asking   sync.Mutex   // held from looking for a question to asking it
	searches atomic.Int64 // of memory
	lookups  atomic.Int64 // on GitHub

	mu      sync.Mutex // guards the fields below
	closed  bool
	servers map[string]*server
	handed  map[string]bool // calls and questions whose outcome has reached this attempt
	finish  Finish
}

// Finish is what the agent said of its task through task_finish.
type Finish struct {
	Summary string
	Failed  bool
}

// New returns an open door. It connects to nothing before it must.
func New(config Config) *Door {
	d := &Door{
		Config: config, slots: make(chan struct{}, maxCalls), closing: make(chan struct{}),
		servers: map[string]*server{}, handed: map[string]bool{},
	}
	d.life, d.endLife = context.WithCancel(context.Background())
	endpoint := sync.OnceValue(func() *mcp.Server {
		s := mcp.NewServer(&mcp.Implementation{Name: "agentos", Version: "1"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
		s.AddReceivingMiddleware(d.intercept)
		return s
	})
	d.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return endpoint() }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	return d
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if subtle.ConstantTimeCompare([]byte(token), []byte(d.Token)) != 1 {
		http.Error(w, "AgentOS: send $AGENTOS_TOKEN as a bearer token", http.StatusUnauthorized)
		return
	}
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
		// The answer is JSON whatever is accepted, so a plain curl need not say.
		r.Header.Set("Accept", "application/json, text/event-stream")
		d.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), clientKey{}, r.Context())))
	case <-r.Context().Done():
	}
}

// clientKey finds the context of the HTTP request. The SDK gives a handler one that outlives it.
type clientKey struct{}

// mutationGrace is how long Close waits for calls under way, whose outcome would otherwise be unknown.
const mutationGrace = 10 * time.Second

// Close refuses new calls, and returns when those under way have ended and every outside connection is closed.
func (d *Door) Close() {
	d.mu.Lock()
	closed := d.closed
	d.closed = true
	d.mu.Unlock()
	if closed {
		return
	}
	close(d.closing)
	grace := time.AfterFunc(mutationGrace, d.endLife)
	d.working.Wait()
	grace.Stop()
	d.endLife()
	for _, s := range d.servers {
		s.close()
	}
}

// Finished returns what the agent said through task_finish, if anything.
func (d *Door) Finished() Finish {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.finish
}

var errClosed = errors.New("the attempt is ending")

// enter admits a request, whose context ends when its client leaves or the door closes.
func (d *Door) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, nil, errClosed
	}
	ctx, cancel := context.WithCancel(ctx.Value(clientKey{}).(context.Context))
	d.working.Add(1)
	d.working.Go(func() {
		select {
		case <-d.closing:
			cancel()
		case <-ctx.Done():
		}
	})
	d.Touch()
	return ctx, func() { cancel(); d.working.Done() }, nil
}

// intercept answers for the tools itself, since what there is depends on the authority at that moment.
func (d *Door) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		if !isCall && method != "tools/list" {
			return next(ctx, method, request)
		}
		ctx, leave, err := d.enter(ctx)
		if err != nil {
			return nil, err
		}
		defer leave()
		live, err := d.Check(ctx)
		if err != nil {
			return nil, errClosed
		}
		if isCall {
			if d.Print(callWeight+len(call.Params.Arguments)) != nil {
				return nil, errClosed
			}
			return d.call(ctx, live, call.Params), nil
		}
		// The SDK's own answer, which is empty, has the fields that the client's protocol version needs.
		result, err := next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			list.Tools = append(d.builtinTools(live), d.outsideTools(ctx, live)...)
		}
		return result, err
	}
}

// refusal is a call that the attempt is not granted. It shows in the timeline.
type refusal string

func (r refusal) Error() string { return string(r) }

// call turns any failure into a result, which the model can read and act on.
func (d *Door) call(ctx context.Context, live authority.Live, params *mcp.CallToolParamsRaw) *mcp.CallToolResult {
	arguments := params.Arguments
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	var result *mcp.CallToolResult
	var err error
	if tool := d.builtinNamed(live, params.Name); tool != nil {
		var text string
		text, err = tool.run(ctx, d, live, arguments)
		result = say(d.Log.Redactor.String(text))
	} else {
		result, err = d.callOutside(ctx, live, params.Name, arguments)
	}
	if err == nil {
		return result
	}
	text := "AgentOS could not carry out the call."
	if refused, ok := errors.AsType[refusal](err); ok {
		text = "Refused: " + string(refused) + "."
		d.Log.Denied(domain.Headline(d.Log.Redactor.String(params.Name+": "+string(refused)), 300))
	} else if problem, ok := errors.AsType[*domain.Problem](err); ok {
		text = fmt.Sprintf("%s. %s", problem.Message, problem.Next)
	} else if ctx.Err() == nil {
		slog.Error("a tool call failed", "attempt", d.Attempt.ID, "tool", params.Name, "error", err)
	}
	return fail(d.Log.Redactor.String(text))
}

func say(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func fail(text string) *mcp.CallToolResult {
	result := say(text)
	result.IsError = true
	return result
}

// hand notes that the outcome of a call or question reaches the agent, unless its request is gone.
func (d *Door) hand(ctx context.Context, id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handed[id] = d.handed[id] || ctx.Err() == nil
}

func (d *Door) wasHanded(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handed[id]
}

// tell puts an answer in words for the agent. An answer that is not recorded as heard resumes the agent.
func (d *Door) tell(ctx context.Context, item domain.InboxItem) string {
	if d.hand(ctx, item.ID); ctx.Err() == nil && !item.Heard {
		_ = d.Turn(func(t *decide.Turn) error { t.Hear(item.ID); return nil }) // at worst it is told twice
	}
	return Told(item)
}

// ask puts a question in the inbox, and returns its id.
func (d *Door) ask(q domain.Question) (id string, err error) {
	err = d.Turn(func(t *decide.Turn) (err error) {
		id, err = t.Ask(d.Attempt.ID, d.Attempt.Fence, q)
		return err
	})
	return id, err
}

func (d *Door) record(format string, args ...any) {
	d.Log.Note(domain.EventCall, fmt.Sprintf(format, args...), nil)
}
