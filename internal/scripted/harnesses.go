package scripted

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

type toolCall struct {
	namespace, name string
	input           string // a JSON object, or JavaScript if custom
	custom          bool
}

// offers reports whether the request has a tool with that name, in any of the places where the APIs list them.
func (r Request) offers(name string) bool {
	return strings.Contains(gjson.GetBytes(r.Body, `[tools.#.name,tools.#.function.name,input.#.tools.#.tools.#.name]`).Raw, `"`+name+`"`)
}

// asksForTitle knows the call with which Grok names a session.
func (r Request) asksForTitle() bool { return r.offers("session_title") }

// translate turns a call to Claude Code's shell, or to a tool of AgentOS's, into the one that the asking harness has for it.
func (r Request) translate(tool, input string) *toolCall {
	own, isOwn := strings.CutPrefix(tool, "mcp__agentos__")
	command := gjson.Get(input, "command").Str
	call := func(name string, arguments object) *toolCall {
		encoded, _ := json.Marshal(arguments) // strings, numbers and JSON
		return &toolCall{name: name, input: string(encoded)}
	}
	same, forCodex := &toolCall{name: tool, input: input}, call("exec_command", object{"cmd": command, "yield_time_ms": 30_000})
	// The tools that Codex gives its own models are called from JavaScript.
	code := func(c *toolCall) *toolCall {
		return &toolCall{namespace: "functions", name: "exec", custom: true, input: fmt.Sprintf("text(await tools.%s(%s))", c.name, c.input)}
	}
	switch {
	case !isOwn && tool != "Bash":
		return same
	case r.offers("exec") && isOwn:
		return code(same)
	case r.offers("exec"):
		return code(forCodex)
	case r.offers("exec_command") && isOwn:
		return &toolCall{namespace: "mcp__agentos", name: own, input: input}
	case r.offers("exec_command"):
		return forCodex
	case r.offers("run_terminal_command") && isOwn:
		return call("use_tool", object{"tool_name": "agentos__" + own, "tool_input": json.RawMessage(input)})
	case r.offers("run_terminal_command"):
		return call("run_terminal_command", object{"command": command, "description": "A command"})
	case r.offers("bash") && isOwn:
		return &toolCall{name: "agentos_" + own, input: input}
	case r.offers("bash"):
		return call("bash", object{"command": command, "description": "A command"})
	default:
		return same
	}
}
