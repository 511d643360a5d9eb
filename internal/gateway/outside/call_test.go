package outside

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

func eachProtocol(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless=", stateless), func(t *testing.T) { test(t, newFixture(t, stateless, nil)) })
	}
}

func TestArgumentsArriveExactly(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		conn := f.connect(t)
		const exact = `{"z":12345678901234567890123,"a":1.10,"text":"<ž&>"}`
		expectAnswer(t, conn, "echo", exact, exact)
		expectAnswer(t, conn, "echo", "", "{}")
		expectProblem(t, errOf(conn.Call(t.Context(), "echo", []byte(`[1]`))), "not a JSON object")
		expectProblem(t, errOf(conn.Call(t.Context(), "absent", nil)), "absent")
	})
}

func TestFailedCallIsSentOnceAndSaysIfItMayHaveRun(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Location", "/"); w.WriteHeader(code) }
	}
	body := func(contentType, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, strings.Replace(text, "ID", `"jsonrpc":"2.0","id":`+gjson.GetBytes(request, "id").Raw, 1))
		}
	}
	huge := `{ID,"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", maxAnswer) + `"}]}}`
	cases := map[string]struct {
		answer  http.HandlerFunc
		certain string
	}{
		"cut":            {answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		"500":            {answer: status(500)},
		"503":            {answer: status(503)},
		"408":            {answer: status(408)},
		"303":            {answer: status(303)},
		"307":            {answer: status(307)},
		"html":           {answer: body("text/html", "<p>Hello")},
		"garbage":        {answer: body("application/json", "{")},
		"no id":          {answer: body("application/json", `{"jsonrpc":"2.0"}`)},
		"odd result":     {answer: body("application/json", `{ID,"result":{"content":7}}`)},
		"empty stream":   {answer: body("text/event-stream", ": hello\n\n")},
		"huge":           {answer: body("application/json", huge)},
		"huge event":     {answer: body("text/event-stream", "data: "+huge+"\n\n")},
		"internal error": {answer: body("application/json", `{ID,"error":{"code":-32603,"message":"oops"}}`)},
		"refusal":        {body("application/json", `{ID,"error":{"code":-32602,"message":"no such ticket"}}`), "no such ticket"},
		"wants input":    {body("application/json", `{ID,"result":{"resultType":"input_required","requestState":"1"}}`), "wants input"},
		"400":            {status(400), "400"},
		"401":            {status(401), "401"},
		"403":            {status(403), "403"},
		"429":            {status(429), "429"},
	}
	eachProtocol(t, func(t *testing.T, f *fixture) {
		conn := f.connect(t)
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				f.calls.Store(0)
				f.once.Store(&c.answer)
				if _, err := conn.Call(t.Context(), "echo", nil); c.certain == "" {
					expectUnknown(t, err)
				} else {
					expectProblem(t, err, c.certain)
				}
				if n := f.calls.Load(); n != 1 {
					t.Errorf("it was sent %d times", n)
				}
				expectAnswer(t, conn, "echo", "{}", "{}")
			})
		}
	})
}

func TestCallThatIsGivenUp(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		conn := f.connect(t)
		ctx, cancel := context.WithCancel(t.Context())
		for _, giveUp := range []func(){cancel, conn.Close} {
			f.once.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { giveUp(); <-r.Context().Done() })))
			expectUnknown(t, errOf(conn.Call(ctx, "echo", nil)))
			expectProblem(t, errOf(conn.Call(ctx, "echo", nil)), "cannot call")
			ctx = t.Context()
		}
		if n := f.calls.Load(); n != 2 {
			t.Errorf("%d calls arrived", n)
		}
	})
}

func TestExpiredSessionIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFixture(t, false, nil)
	conn := f.connect(t)
	for session := range f.Sessions() {
		must(t, session.Close())
	}
	expectAnswer(t, conn, "echo", "{}", "{}")
	for session := range f.Sessions() {
		must(t, session.Close())
	}
	must(t, errOf(conn.Tools(t.Context())))
}

func TestCallToServerThatIsDownDidNotRun(t *testing.T) {
	t.Parallel()
	tools := newTools()
	server := httptest.NewUnstartedServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	conn := connect(t, NewDialer(nil), domain.MCPServer{Name: "desk", URL: server.URL}, nil)
	server.Close()
	expectProblem(t, errOf(conn.Call(t.Context(), "echo", nil)), "connection refused")
}

func TestArgumentsAreMirroredInHeadersOnDemand(t *testing.T) {
	t.Parallel()
	f := newFixture(t, true, nil)
	schema := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	f.AddTool(&mcp.Tool{Name: "where", InputSchema: schema}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says(request.Extra.Header.Get("Mcp-Param-Region")), nil
	})
	expectAnswer(t, f.connect(t), "where", `{"region":"north"}`, "north")
}

func TestToolsAreAllPagesWithoutTheUnservable(t *testing.T) {
	t.Parallel()
	for name, endless := range map[string]bool{"two pages": false, "endless": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, false, nil)
			f.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
					list, ok := request.(*mcp.ListToolsRequest)
					switch {
					case !ok:
						return next(ctx, method, request)
					case endless || list.Params.Cursor == "":
						return &mcp.ListToolsResult{NextCursor: "more", Tools: []*mcp.Tool{
							{Name: "first", InputSchema: anyObject}, {Name: "bare"}, nil, {Name: "list", InputSchema: map[string]any{"type": "array"}},
						}}, nil
					}
					return &mcp.ListToolsResult{Tools: []*mcp.Tool{
						{Name: "first", InputSchema: anyObject}, {Name: "a\nb", InputSchema: anyObject}, {Name: "last", InputSchema: anyObject},
					}}, nil
				}
			})
			tools, err := f.connect(t).Tools(t.Context())
			if endless {
				expectProblem(t, err, "over the limit")
			} else if err != nil || len(tools) != 2 || tools[0].Name != "first" || tools[1].Name != "last" {
				t.Errorf("got %v, %v", tools, err)
			}
		})
	}
}
