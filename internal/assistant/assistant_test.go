package assistant

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentos/internal/client"
	"agentos/internal/intake"
)

// Every tool, also one that is added later, is called with all of its arguments, against an API that allows only reads and drafts.
func TestToolsOnlyReadAndDraft(t *testing.T) {
	readable := regexp.MustCompile(`^/api/v1/(goals(/x(/diff)?)?|tasks/x|runs/x/events|inbox|projects/acme/(tasks|agents))$`)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		drafts := r.Method == http.MethodPost && r.URL.Path == "/api/v1/projects/acme/tasks" && gjson.GetBytes(body, "draft").Bool()
		if !drafts && (r.Method != http.MethodGet || !readable.MatchString(r.URL.Path)) {
			t.Errorf("%s %s %s", r.Method, r.URL, body)
		}
		fmt.Fprint(w, `{"id":"x","runId":"x"}`)
	}))
	defer api.Close()
	ours, theirs := mcp.NewInMemoryTransports()
	_, err := NewServer(Options{
		Project: "acme",
		Connect: func(context.Context) (client.Client, intake.Local, error) {
			return client.Client{URL: api.URL}, nil, nil
		},
		File: func(_ context.Context, request intake.GoalRequest) (string, string, error) {
			if request.Approve || request.Project != "acme" {
				t.Errorf("filed %+v", request)
			}
			return "x", "", nil
		},
	}).Connect(t.Context(), theirs, nil)
	if err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{}, nil).Connect(t.Context(), ours, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		arguments := everyArgument(tool)
		for extra, accepted := range map[string]bool{"": true, "approve": false, "draft": false} {
			if extra != "" {
				arguments[extra] = extra == "approve"
			}
			if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name, Arguments: arguments}); err != nil || result.IsError == accepted {
				t.Errorf("%s with %v: %+v, %v", tool.Name, arguments, result, err)
			}
			delete(arguments, extra)
		}
	}
}

func everyArgument(tool *mcp.Tool) map[string]any {
	schema, _ := json.Marshal(tool.InputSchema)
	arguments := map[string]any{}
	for name, property := range gjson.GetBytes(schema, "properties").Map() {
		kinds := property.Get("type").Array()
		arguments[name] = map[string]any{"string": "x", "array": []string{"x"}, "number": 1, "integer": 1, "boolean": true}[kinds[len(kinds)-1].Str]
		if name == "timeout" {
			arguments[name] = "1h"
		}
	}
	return arguments
}

func TestLongAnswersStayJSON(t *testing.T) {
	text, err := fit(map[string]any{"status": "active", "items": []any{strings.Repeat("ž", maxAnswer), strings.Repeat("\n", maxAnswer)}})
	if err != nil || len(text) > maxAnswer || !json.Valid([]byte(text)) || gjson.Get(text, "status").Str != "active" {
		t.Errorf("%d bytes, %v", len(text), err)
	}
}
