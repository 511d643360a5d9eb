package model

import (
	"encoding/json"
	"strings"
	"testing"

	"agentos/internal/budget"
)

func withFields(fields string) string { return `{"model":"m","max_tokens":5000,` + fields + `}` }

func withBlock(block string) string {
	return withFields(`"messages":[{"role":"user","content":[` + block + `]}]`)
}

const (
	urlImage    = `{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}`
	inlineImage = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}`
)

const searchGrant = 2

// requestCases maps a body to part of its refusal, or to "" if it is allowed.
var requestCases = map[string]string{
	withBlock(inlineImage): "",
	withBlock(urlImage):    "fetch or recall",
	withBlock(`{"type":"document","source":{"type":"file","file_id":"f"}}`):                                                      "fetch or recall",
	withBlock(`{"type":"image","source":{"type":"\u0075rl"}}`):                                                                   "fetch or recall",
	withBlock(`{"type":"image","source":{"type":"base64","url":"u"}}`):                                                           "fetch or recall",
	withBlock(`{"type":"tool_result","content":[` + inlineImage + `]}`):                                                          "",
	withBlock(`{"type":"tool_result","content":[` + urlImage + `]}`):                                                             "fetch or recall",
	withBlock(`{"type":"tool_result","content":[{"type":"document","source":{"type":"content","content":[` + urlImage + `]}}]}`): "fetch or recall",
	withBlock(`{"type":"web_fetch_tool_result","content":{"type":"web_fetch_result","url":"u","content":` + urlImage + `}}`):     "fetch or recall",
	withFields(`"system":[` + urlImage + `]`):                                                                                    "fetch or recall",

	withBlock(`{"type":"text","text":"{\"type\":\"image\",\"source\":{\"type\":\"url\"}} \\"}`):    "",
	withBlock(`{"type":"tool_use","input":{"content":[` + urlImage + `],"A":1,"A":2}}`):            "",
	withBlock(`{"type":"search_result","source":"https://example.com","content":[]}`):              "",
	withFields(`"tools":[{"name":"t","input_schema":{"type":"web_search_20250305","source":{}}}]`): "",

	withBlock(`{"type":"container_upload","file_id":"f"}`): "container_upload",
	withBlock(`{"type":"compaction"}`):                     "compaction",
	withBlock(`{"text":"no type"}`):                        "not granted",

	withFields(`"tools":[{"type":"custom"},{"type":"bash_20250124"},{"type":"web_search_20250305"}]`): "",
	withFields(`"tools":[{"type":"web_fetch_20250910"}]`):                                             "web_fetch",
	withFields(`"tools":[{"type":"web_search_20260209"}]`):                                            "web_search_20260209",
	withFields(`"tools":[{"type":"advisor_20260301","model":"other"}]`):                               "advisor",
	withFields(`"tools":[{"type":"mcp_toolset"}]`):                                                    "mcp_toolset",
	withFields(`"tools":[{"type":"web_search_20250305"},{"type":"web_search_20250305"}]`):             "twice",
	withFields(`"tools":{"0":{"type":"code_execution_20250825"}}`):                                    "must be a list",

	withBlock(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"t"}}}`):                   "",
	withBlock(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"type":"web_search_20250305"}}}`): "cannot be added",
	withBlock(`{"type":"tool_addition","tool":{"type":"mcp_toolset_reference"}}`):                                       "cannot be added",

	withFields(`"speed":"standard","service_tier":"auto","inference_geo":"global","container":null,"mcp_servers":[]`):  "",
	withFields(`"context_management":{"edits":[{"type":"clear_thinking_20251015"}]},"output_config":{"effort":"max"}`): "",

	withFields(`"speed":"fast"`):                                               "no price",
	withFields(`"service_tier":"priority"`):                                    "no price",
	withFields(`"inference_geo":"us"`):                                         "no price",
	withFields(`"cache_control":{"ttl":"24h"}`):                                "no price",
	withFields(`"fallbacks":"default"`):                                        "billed",
	withFields(`"compaction":{"type":"summarize"}`):                            "billed",
	withFields(`"context_management":{"edits":[{"type":"compact_20260112"}]}`): "billed",
	withFields(`"mcp_servers":[{"url":"u"}]`):                                  "outside the sandbox",
	withFields(`"container":"c"`):                                              "outside the sandbox",
	withFields(`"thread":{"type":"continue"}`):                                 "stores",
	withFields(`"resumption":{"token":"t"}`):                                   "stores",
	withFields(`"n":5`):                                                        "not known",
	withFields(`"output_config":{"samples":5}`):                                "not known",

	withFields(`"max_tokens":128000`):                                   "twice",
	withFields(`"max_\u0074okens":128000`):                              "plain lower case",
	withFields(`"Model":"other"`):                                       "plain lower case",
	withBlock(`{"type":"text","type":"image"}`):                         "twice",
	withBlock(`{"type":"image","source":{"type":"base64"},"ſource":1}`): "plain lower case",
	`{"model":"m","max_tokens":1e5}`:                                    "whole number",
	`{"model":"m","max_tokens":"5"}`:                                    "whole number",
	`{"model":"m","max_tokens":-1}`:                                     "whole number",
	`{"model":"m"} {"model":"n"}`:                                       "not valid JSON",
	"{\"model\":\"m\xff\"}":                                             "not valid JSON",
	`{"model":"\u12`:                                                    "not valid JSON",
	`[]`:                                                                "must be an object",
	strings.Repeat("[", 1000):                                           "nested",

	withBlock(strings.Repeat(`{"type":"tool_result","content":`, 9) + `""` + strings.Repeat("}", 9)): "nested",
}

func TestWhatARequestMayHold(t *testing.T) {
	for body, want := range requestCases {
		_, err := parseRequest(messagesAPI, body, &Config{WebSearches: searchGrant})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %q", body, err, want)
		}
	}
}

func TestTheInputBound(t *testing.T) {
	text := func(unit string) string {
		return withBlock(`{"type":"text","text":"` + strings.Repeat(unit, 10_000) + `"}`)
	}
	bigTool := `"tools":[{"name":"t","description":"` + strings.Repeat("x", 10_000) + `"}],`
	references := `"messages":[{"content":[` + strings.Repeat(`{"type":"tool_reference"},`, 9) + `{"type":"tool_reference"}]}]`
	for name, c := range map[string]struct {
		body  string
		least int64
	}{
		"a token for each byte":         {text("x"), 10_000},
		"a ligature that expands":       {text("\ufdfa"), 330_000},
		"the same, escaped":             {text(`\ufdfa`), 330_000},
		"tiny images":                   {withBlock(strings.Repeat(inlineImage+",", 9) + inlineImage), 10 * imageTokens},
		"a large image":                 {withBlock(strings.Replace(inlineImage, "AAAA", strings.Repeat("A", 1<<20), 1)), imageTokens},
		"a tiny PDF":                    {withBlock(`{"type":"document","source":{"type":"base64","data":"AAAA"}}`), 1_000_000},
		"a tool of the provider's":      {withFields(`"tools":[{"type":"computer_toolset_20260801"}]`), builtInToolTokens},
		"references that repeat a tool": {withFields(bigTool + references), 110_000},
	} {
		r, err := parseRequest(messagesAPI, c.body, &Config{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := r.bounds(budget.Price{}).Input; got < c.least || got > c.least+2*framingTokens {
			t.Errorf("%s: the bound is %d, want a little over %d", name, got, c.least)
		}
	}
}

// FuzzParseRequest holds the door's reading of a request against another parser's.
func FuzzParseRequest(f *testing.F) {
	for body := range requestCases {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		r, err := parseRequest(messagesAPI, body, &Config{WebSearches: searchGrant})
		if err != nil || r.model != "m" || r.maxTokens < 0 {
			return
		}
		lowered, err := r.withOutputCap(r.maxTokens / 2)
		var other struct {
			Model     string
			MaxTokens int64 `json:"max_tokens"`
		}
		if err != nil || json.Unmarshal([]byte(lowered), &other) != nil || other.Model != r.model || other.MaxTokens != r.maxTokens/2 {
			t.Errorf("%s was forwarded as %s (%v)", body, lowered, err)
		}
		if r.tokens < framingTokens || !json.Valid([]byte(r.countBody())) {
			t.Errorf("%s has the bound %d and is counted as %s", body, r.tokens, r.countBody())
		}
	})
}
