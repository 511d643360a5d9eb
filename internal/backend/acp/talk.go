package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
)

const (
	protocolVersion = 1
	// maxSaid bounds one message of the agent's.
	maxSaid = 1 << 20
)

// talk is one session.
type talk struct {
	session    backend.Session
	title      string
	launch     launch
	preface    string // of the first prompt
	transcript *transcript
	tools      chan bool // whether the agent has found any

	mu        sync.Mutex // guards the fields below
	saying    strings.Builder
	lastWords string
	calls     map[string]*toolCall // those that have not ended
}

// toolCall is pieced together from updates, each of which has only what changed.
type toolCall struct {
	name    string
	input   gjson.Result
	output  string
	started bool
}

func prompt(sessionID, text string) (method string, params rpc.Object) {
	return "session/prompt", rpc.Object{"sessionId": sessionID, "prompt": []rpc.Object{{"type": "text", "text": text}}}
}

func (t *talk) drive(ctx context.Context, peer *rpc.Peer) (none backend.Result, _ error) {
	s := t.session
	hello, err := peer.Call(ctx, "initialize", rpc.Object{"protocolVersion": protocolVersion, "clientCapabilities": rpc.Object{}})
	if err != nil {
		return none, err
	}
	if hello.Get("protocolVersion").Int() != protocolVersion || !hello.Get("agentCapabilities.mcpCapabilities.http").Bool() {
		return backend.Result{Failure: t.title + " must speak version 1 of the Agent Client Protocol, with MCP over HTTP", Output: hello.Raw}, nil
	}
	params := rpc.Object{"cwd": cmp.Or(t.launch.dir, s.Dir), "mcpServers": []rpc.Object{{
		"type": "http", "name": "agentos", "url": s.Getenv("AGENTOS_MCP_URL"),
		"headers": []rpc.Object{{"name": "Authorization", "value": "Bearer " + s.Getenv("AGENTOS_TOKEN")}},
	}}}
	if t.launch.meta != nil {
		params["_meta"] = t.launch.meta
	}
	opened, err := peer.Call(ctx, "session/new", params)
	if err != nil {
		return none, err
	}
	if t.launch.toolsReady != "" {
		select {
		case found := <-t.tools:
			if !found {
				return backend.Result{Failure: backend.ErrNoTools.Error()}, nil
			}
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
	id := opened.Get("sessionId").Str
	if steer := t.launch.steer; steer != nil {
		peer.SteerWith(func(message string) (string, rpc.Object) {
			t.transcript.add(user, message)
			return steer(id, message)
		})
	}
	return t.converse(ctx, peer, id)
}

// converse takes turns until no message waits.
func (t *talk) converse(ctx context.Context, peer *rpc.Peer, sessionID string) (result backend.Result, _ error) {
	for preface, text := t.preface, t.session.Brief; text != ""; preface, text = "", t.waiting() {
		t.transcript.add(user, text)
		method, params := prompt(sessionID, preface+text)
		turn, err := peer.Call(ctx, method, params)
		t.mu.Lock()
		t.endMessageLocked()
		result.Summary = t.lastWords
		t.mu.Unlock()
		if err != nil {
			return result, err
		}
		if reason := turn.Get("stopReason").Str; reason != "end_turn" {
			result.Failure, result.Output = t.title+" gave up: "+domain.Headline(reason, 80), result.Summary
			break
		}
	}
	return result, nil
}

// waiting returns the messages for an agent that could not be given them within its turn.
func (t *talk) waiting() string {
	var messages []string
	for t.launch.steer == nil && len(t.session.Messages) > 0 {
		messages = append(messages, <-t.session.Messages)
	}
	if slices.Contains(messages, backend.NearCap) {
		return "" // another turn could end in a spend stop, and the thread keeps the rest
	}
	return strings.Join(messages, "\n\n")
}

func (t *talk) hear(peer *rpc.Peer, method string, params gjson.Result) rpc.Object {
	switch method {
	case "session/update":
		t.update(peer, params.Get("update"))
	case "session/request_permission":
		// The sandbox and its doors are the walls.
		if option := params.Get(`options.#(kind%"allow_*").optionId`); option.Exists() {
			return rpc.Object{"outcome": rpc.Object{"outcome": "selected", "optionId": option.Str}}
		}
		return rpc.Object{"outcome": rpc.Object{"outcome": "cancelled"}}
	case t.launch.toolsReady:
		select {
		case t.tools <- params.Get(t.launch.toolCount).Int() > 0:
		default:
		}
	}
	return nil
}

func (t *talk) update(peer *rpc.Peer, update gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		if t.saying.Len() < maxSaid {
			t.saying.WriteString(update.Get("content.text").Str)
		}
	case "tool_call":
		t.endMessageLocked()
		t.calls[update.Get("toolCallId").Str] = &toolCall{name: cmp.Or(update.Get("title").Str, "tool")}
		fallthrough
	case "tool_call_update":
		t.updateCallLocked(peer, update)
	}
}

func (t *talk) updateCallLocked(peer *rpc.Peer, update gjson.Result) {
	id, status := update.Get("toolCallId").Str, update.Get("status").Str
	call := t.calls[id]
	if call == nil {
		return
	}
	if input := update.Get("rawInput"); input.IsObject() {
		call.input = input
	}
	if content := update.Get("content"); content.Exists() {
		call.output = backend.TextOf(content.Get("#.content"))
	}
	// While it is pending, its input may still be on the way.
	if !call.started && status != "pending" {
		call.started = true
		name, input := ownTool(call.name, call.input)
		peer.ToolStarted(id, name, input)
		t.transcript.add(called, name+" "+input.Raw)
	}
	if status == "completed" || status == "failed" {
		delete(t.calls, id)
		output := cmp.Or(call.output, update.Get("rawOutput").String())
		peer.ToolEnded(id, output, status == "failed")
		t.transcript.add(returned, output)
	}
}

// ownTool gives a tool of AgentOS's the name that it has with every harness. Grok calls them all through one of its own.
func ownTool(name string, input gjson.Result) (string, gjson.Result) {
	if name == "use_tool" {
		name, input = input.Get("tool_name").Str, input.Get("tool_input")
	}
	if own, found := strings.CutPrefix(name, "agentos_"); found {
		name = backend.ToolPrefix + strings.TrimPrefix(own, "_")
	}
	return name, input
}

func (t *talk) endMessageLocked() {
	if said := strings.TrimSpace(t.saying.String()); said != "" {
		t.lastWords = said
		t.session.Log.Note(domain.EventMessage, said, nil)
		t.transcript.add(agent, said)
	}
	t.saying.Reset()
}
