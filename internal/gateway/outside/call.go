package outside

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// delivery is what the transport knows about one call. It travels in the call's context.
type delivery struct {
	mayHaveRun atomic.Bool
	// status is the HTTP status with which the server turned the call away, or zero.
	status atomic.Int32
}

type deliveryKey struct{}

// deliveryOf must only be used for a tools/call.
func deliveryOf(ctx context.Context) *delivery { return ctx.Value(deliveryKey{}).(*delivery) }

// Call calls a tool at most once, with exactly the arguments given. If the error is
// ErrUnknownOutcome the tool may have run. Any other is a *domain.Problem, and means
// that the call did not arrive or that the server refused it.
func (c *Conn) Call(ctx context.Context, tool string, arguments json.RawMessage) (result *mcp.CallToolResult, err error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	if !json.Valid(arguments) || !gjson.ParseBytes(arguments).IsObject() {
		return nil, domain.Problemf(domain.CodeInvalid, "the arguments of %s are not a JSON object", tool).Then("Send an object that fits the tool's schema.")
	}
	var sent delivery
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, deliveryKey{}, &sent), callTimeout)
	defer cancel()
	err = c.use(ctx, func(ctx context.Context, s *session) (stale bool, err error) {
		result, err = s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		status := sent.status.Swap(0)
		gone := errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, mcp.ErrSessionMissing) || status == http.StatusNotFound
		// Many servers answer 400, and not 404, for a session that they have forgotten.
		if status == http.StatusBadRequest && s.ID() != "" || sent.mayHaveRun.Load() && broke(ctx, err) {
			s.retire()
		}
		return gone && !sent.mayHaveRun.Load(), err
	})
	refused := refusal(err)
	switch {
	case err == nil && result.NeedsInput():
		return nil, domain.Problemf(domain.CodeInvalid, "the MCP server %s wants input from a person or a model before it runs %s", c.name, tool).Then("AgentOS gives none. Use another tool.")
	case err == nil:
		return result, nil
	case refused != nil && refused.Code != jsonrpc.CodeInternalError:
		return nil, domain.Problemf(domain.CodeInvalid, "the MCP server %s refused the call: %s", c.name, brief(refused)).Then("Check the tool's name and arguments.")
	case sent.mayHaveRun.Load():
		return nil, fmt.Errorf("%w: the MCP server %s gave no result: %s", ErrUnknownOutcome, c.name, brief(err))
	}
	return nil, c.problem("call", err)
}

// broke reports whether a request failed neither by the server's word nor by the caller's.
func broke(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && refusal(err) == nil
}

// refusal returns the error with which the server answered a request, or nil. The SDK
// wraps an answer exactly once; JSON-RPC errors that lie deeper are about its transport.
func refusal(err error) *jsonrpc.Error {
	answer, _ := errors.Unwrap(err).(*jsonrpc.Error) //nolint:errorlint // the depth matters
	if errors.Is(err, mcp.ErrConnectionClosed) {
		return nil
	}
	return answer
}
