package managed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/domain"
)

// reply collects the tools door's answer.
type reply struct{ bytes.Buffer }

func (*reply) Header() http.Header { return http.Header{} }

func (*reply) WriteHeader(int) {}

// ask makes one MCP request of the tools door, as a harness in a sandbox would. So the service needs no way in.
func (r *run) ask(ctx context.Context, method string, params any) (gjson.Result, error) {
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return gjson.Result{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.Getenv("AGENTOS_MCP_URL"), bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + r.Getenv("AGENTOS_TOKEN")}}
	var answer reply
	r.Tools.ServeHTTP(&answer, request)
	parsed := gjson.ParseBytes(answer.Bytes())
	if !parsed.Get("result").Exists() {
		return parsed, errors.New(cmp.Or(parsed.Get("error.message").Str, answer.String(), "the tool did not answer"))
	}
	return parsed.Get("result"), nil
}

// customTools describes the tools that the attempt is granted.
func (r *run) customTools(ctx context.Context) (tools []anthropic.BetaAgentNewParamsToolUnion, err error) {
	listed, err := r.ask(ctx, "tools/list", map[string]any{})
	for _, tool := range listed.Get("tools").Array() {
		schema, _ := tool.Get("inputSchema").Value().(map[string]any)
		delete(schema, "type")
		tools = append(tools, anthropic.BetaAgentNewParamsToolUnion{OfCustom: &anthropic.BetaManagedAgentsCustomToolParams{
			Name: tool.Get("name").Str, Description: cmp.Or(tool.Get("description").Str, tool.Get("name").Str),
			InputSchema: anthropic.BetaManagedAgentsCustomToolInputSchemaParam{ExtraFields: schema},
		}})
	}
	return tools, err
}

// call runs the tool of an agent.custom_tool_use event, and returns the event that answers it.
func (r *run) call(ctx context.Context, use gjson.Result) anthropic.BetaManagedAgentsEventParamsUnion {
	id := use.Get("id").Str
	result, err := r.ask(ctx, "tools/call", map[string]any{"name": use.Get("name").Str, "arguments": json.RawMessage(cmp.Or(use.Get("input").Raw, "{}"))})
	text, failed := backend.TextOf(result.Get("content")), result.Get("isError").Bool()
	if err != nil {
		text, failed = err.Error(), true
	}
	r.Log.Note(domain.EventToolResult, text, domain.ToolResult{ID: id, Failed: failed})
	return anthropic.BetaManagedAgentsEventParamsUnion{OfUserCustomToolResult: &anthropic.BetaManagedAgentsUserCustomToolResultEventParams{
		CustomToolUseID: id, IsError: anthropic.Bool(failed),
		Content: []anthropic.BetaManagedAgentsUserCustomToolResultEventParamsContentUnion{{OfText: &anthropic.BetaManagedAgentsTextBlockParam{Text: cmp.Or(text, "Done.")}}},
	}}
}
