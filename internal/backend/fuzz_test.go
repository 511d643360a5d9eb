package backend_test

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentos/internal/backend"
	"agentos/internal/backend/acp"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/codex"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/redact"
	"agentos/internal/timeline"
)

// printing is a sandbox whose harness prints its lines, each once its backend has dealt with the last, and exits.
type printing string

func (printing) WriteFile(context.Context, string, fs.FileMode, io.Reader) error { return nil }

func (p printing) Run(_ context.Context, c link.Command) (int, error) {
	_, isHarness := c.Stdout.(*backend.JSONLines)
	if !isHarness {
		if c.Stdin != nil {
			_, _ = io.Copy(io.Discard, c.Stdin)
		}
		return 0, nil
	}
	go func() { _, _ = io.Copy(io.Discard, c.Stdin) }()
	for line := range strings.Lines(string(p)) {
		synctest.Wait()
		_, _ = io.WriteString(c.Stdout, line)
	}
	synctest.Wait()
	return 0, nil
}

func FuzzAHarnessFinishesOnlyIfItSaysSo(f *testing.F) {
	harnesses := []struct {
		backend.Backend
		word, transcript string
	}{
		{claude.Backend{}, "success", `{"type":"system","subtype":"init","mcp_servers":[{"name":"agentos","status":"connected"}]}
{"type":"assistant","message":{"content":[{"type":"text","text":"Hm."},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","isReplay":true,"message":{"content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"image"}]}]}}
{"type":"result","subtype":"success","result":"Done."}
`},
		{codex.Backend{}, "turn/completed", `{"id":0,"result":{}}
{"id":1,"result":{"thread":{"id":"t","path":"/p"}}}
{"id":2,"result":{"turn":{"id":"u"}}}
{"method":"item/started","params":{"item":{"id":"1","type":"fileChange","changes":[{"path":"a"}]}}}
{"method":"item/completed","params":{"item":{"type":"agentMessage","text":"Done."}}}
{"method":"turn/completed","params":{"turn":{"status":"completed"}}}
`},
		{acp.Custom{}, "end_turn", `{"id":0,"result":{"protocolVersion":1,"agentCapabilities":{"mcpCapabilities":{"http":true}}}}
{"id":1,"result":{"sessionId":"s"}}
{"id":7,"method":"session/request_permission","params":{"options":[{"kind":"allow_once","optionId":"y"}]}}
{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"use_tool","status":"completed","rawInput":{"tool_input":1}}}}
{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"Done."}}}}
{"id":2,"result":{"stopReason":"end_turn"}}
`},
	}
	for i, h := range harnesses {
		f.Add(uint8(i), h.transcript)
		f.Add(uint8(i), strings.Replace(h.transcript, h.word, "other", 1))
		f.Add(uint8(i), "no JSON\nnull\n[]\n{\"id\":{}}\n"+h.transcript)
	}
	f.Fuzz(func(t *testing.T, which uint8, printed string) {
		synctest.Test(t, func(t *testing.T) {
			h := harnesses[int(which)%len(harnesses)]
			log := &timeline.Log{Redactor: redact.New(), Now: time.Now, Add: func(note domain.Note) {
				if _, err := json.Marshal(note.Data); err != nil {
					t.Errorf("the event %+v cannot be stored: %v", note, err)
				}
			}}
			result, err := h.Run(t.Context(), backend.Session{Place: backend.Place{Dir: "/workspace/app"}, Sandbox: printing(printed), Log: log, Brief: "Go.", Route: domain.Route{Command: "agent"}})
			finished := result.Failure == ""
			if err != nil || finished && !strings.Contains(printed, h.word) && !strings.Contains(printed, `\`) || printed == h.transcript && (!finished || result.Summary != "Done.") {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	})
}
