package scripted_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentos/internal/scripted"
)

const key = "made-up-key"

func post(p *scripted.Provider, path, key, body string) (status int, answer string) {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("X-Api-Key", key)
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	return recorder.Code, recorder.Body.String()
}

func message(options, messages string) string {
	return fmt.Sprintf(`{"model":"claude-opus-5-6","max_tokens":100,%s"messages":[%s]}`, options, messages)
}

const hello = `{"role":"user","content":"hello"}`

func TestRepliesComeInOrder(t *testing.T) {
	p := scripted.New(key, scripted.Sequence(scripted.Bash("ls"), scripted.Reply{Status: 529}, scripted.Reply{Tool: "Bash", OutputTokens: 101}))
	if status, _ := post(p, "/v1/messages", "wrong", message("", hello)); status != http.StatusUnauthorized {
		t.Errorf("a wrong key got %d", status)
	}
	for _, want := range [][2]string{
		{"[stop_reason,content.0.input.command]", `["tool_use","ls"]`},
		{"[error.type]", `["overloaded_error"]`},
		{"[stop_reason,usage.output_tokens,content.0.type]", `["max_tokens",100,"text"]`},
		{"[stop_reason,content.0.text]", `["end_turn","Done."]`},
	} {
		if _, answer := post(p, "/v1/messages", key, message("", hello)); gjson.Get(answer, want[0]).Raw != want[1] {
			t.Errorf("got %s, want %s", answer, want)
		}
	}
	if got := len(p.Requests()); got != 4 {
		t.Errorf("recorded %d requests", got)
	}
}

func TestAGrowingConversationIsCachedAndBilled(t *testing.T) {
	p := scripted.New(key, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "ok", OutputTokens: 10} })
	text := strings.Repeat("a", 3966) // 1,000 tokens with its quotes and the framing
	marked := func(text string) string {
		return `{"role":"user","content":[{"type":"text","text":"` + text + `","cache_control":{"type":"ephemeral"}}]}`
	}
	for _, c := range [][2]string{
		{marked(text), "[1000,0,0]"},
		{`{"role":"user","content":"` + text + `"},` + marked(text[:398]) + "," + hello, "[100,1000,2]"},
	} {
		_, answer := post(p, "/v1/messages", key, message("", c[0]))
		if got := gjson.Get(answer, "usage.[cache_creation_input_tokens,cache_read_input_tokens,input_tokens]").Raw; got != c[1] {
			t.Errorf("written, read and plain input: %s, want %s", got, c[1])
		}
	}
	if _, answer := post(p, "/v1/messages/count_tokens", key, `{"messages":[`+marked(text)+`]}`); gjson.Get(answer, "input_tokens").Int() != 1000 {
		t.Errorf("counted %s", answer)
	}
	if got := p.Meter(); got != 1100*5+1000/5+2*4+20*20 {
		t.Errorf("billed %d", got)
	}
}

func TestAStreamIsHeldAndThenCut(t *testing.T) {
	hold := make(chan struct{})
	server := httptest.NewServer(scripted.New(key, scripted.Sequence(scripted.Reply{Text: "x", Hold: hold, Cut: true})))
	defer server.Close()
	request, _ := http.NewRequest(http.MethodPost, server.URL+"/v1/messages", strings.NewReader(message(`"stream":true,`, hello)))
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := server.Client().Do(request)
	close(hold)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream, err := io.ReadAll(response.Body)
	if err == nil || !strings.HasPrefix(string(stream), "event: message_start") || strings.Contains(string(stream), "message_stop") {
		t.Errorf("got %s, %v", stream, err)
	}
}

func TestRequestHelpers(t *testing.T) {
	const (
		first    = `{"role":"user","content":[{"type":"text","text":"<system-reminder>x</system-reminder>\n"},{"type":"text","text":"fix \"it\""}]}`
		call     = `{"role":"assistant","content":[{"type":"text","text":"looking"}]}`
		result   = `{"role":"user","content":[{"type":"tool_result","content":"one"},{"type":"text","text":"<system-reminder>y</system-reminder>"}]}`
		inBlocks = `{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"two"}]}]}`
		resumed  = `{"role":"user","content":[{"type":"tool_result","content":"one"},{"type":"text","text":"go on"}]}`
	)
	for _, c := range []struct {
		messages []string
		want     string
	}{
		{[]string{first}, `fix "it"|0|`},
		{[]string{first, call, result, call, inBlocks}, `fix "it"|2|two`},
		{[]string{first, call, resumed}, "go on|0|"},
		{[]string{first, call, result, call, hello, call, result}, "hello|1|one"},
	} {
		r := scripted.Request{Body: []byte(message("", strings.Join(c.messages, ",")))}
		if got := fmt.Sprintf("%s|%d|%s", r.Prompt(), r.Step(), r.LastToolResult()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if !r.Contains(`fix "it"`) || r.Contains("absent") {
			t.Errorf("Contains is wrong for %s", r.Body)
		}
	}
}
