package model_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/model/modeltest"
	"agentos/internal/scripted"
)

// caller speaks one API for one model, as a harness would.
type caller struct {
	api   domain.API
	model string
}

const (
	sol  = "gpt-6.1-sol"
	grok = "grok-4.6"
)

var callers = []caller{{domain.Messages, opus}, {domain.Responses, sol}, {domain.Chat, sol}, {domain.Responses, grok}, {domain.Chat, grok}}

func (c caller) String() string { return fmt.Sprint(c.api, " ", c.model) }

func (c caller) configure(config *model.Config) {
	if config.Models = []string{c.model}; c.api != domain.Messages {
		config.Provider.BaseURL = "http://provider.test/v1"
	}
}

// post sends one user message. Only Messages has an output cap, as it must.
func (c caller) post(f *fixture, options, content string) answer {
	if c.api == domain.Messages {
		return f.post(ask(options, content))
	}
	path, list := "/v1/responses", "input"
	if c.api == domain.Chat {
		path, list = "/v1/chat/completions", "messages"
	}
	return f.do(f.request(path, fmt.Sprintf(`{"model":%q,%s%q:[{"role":"user","content":%s}]}`, c.model, options, list, content)))
}

func forEachCaller(t *testing.T, test func(*testing.T, caller)) {
	for _, c := range callers {
		t.Run(c.String(), func(t *testing.T) { test(t, c) })
	}
}

func words(tokens int) string { return `"` + strings.Repeat("word", tokens) + `"` }

// spendAll has 20 agents call until each is refused for lack of budget, whatever else goes wrong.
func (c caller) spendAll(t *testing.T, ledger *modeltest.Ledger, provider http.Handler, changes ...func(*model.Config)) {
	var running sync.WaitGroup
	for range 20 {
		f := newFixture(t, ledger, provider, append(changes, c.configure)...)
		running.Go(func() {
			for call := 0; ; call++ {
				got := c.post(f, []string{streamed, ""}[call%2], words(2000+call))
				if got.status == http.StatusPaymentRequired {
					return
				}
				if got.status != http.StatusOK && got.status != http.StatusBadGateway {
					t.Errorf("got %+v", got)
					return
				}
			}
		})
	}
	running.Wait()
}

func TestTwentyLoopingAgentsStayUnderOneCapInEveryAPI(t *testing.T) {
	const limit = 10 * dollar
	forEachCaller(t, func(t *testing.T, c caller) {
		for name, faults := range map[string][]scripted.Reply{"whole answers": {{}}, "cut answers and no usage": {{}, {Cut: true}, {NoUsage: true}}} {
			var calls atomic.Int64
			ledger := capOf(limit)
			provider := scripted.New(key, func(scripted.Request) scripted.Reply {
				n := calls.Add(1)
				reply := faults[n%int64(len(faults))]
				reply.Text, reply.OutputTokens, reply.ReasoningTokens = "more", []int64{500, 1_000_000}[n%2], 9000
				return reply
			})
			c.spendAll(t, ledger, provider)
			billed, booked := provider.Meter(), ledger.Spent().Cost
			estimated := slices.ContainsFunc(ledger.Charges(), func(c domain.Charge) bool { return c.Estimated })
			if booked > limit || booked < limit*9/10 || billed > booked || estimated != (len(faults) > 1) || !estimated && billed != booked || ledger.Reserved() != (budget.Amount{}) {
				t.Errorf("%s: the provider billed %s; the ledger has %s spent and %+v held", name, billed, booked, ledger.Reserved())
			}
		}
	})
}

func TestATokenCapStopsAFreeModelThatReportsNoUsage(t *testing.T) {
	const limit = 500_000
	forEachCaller(t, func(t *testing.T, c caller) {
		ledger := modeltest.NewLedger(budget.Amount{Cost: dollar, Tokens: limit})
		provider := scripted.New(key, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "more", NoUsage: true} })
		c.spendAll(t, ledger, provider, func(config *model.Config) { config.Prices = budget.Prices{c.model: {Free: true}} })
		if spent := ledger.Spent(); spent.Cost != 0 || spent.Tokens > limit || spent.Tokens < limit*9/10 {
			t.Errorf("spent %+v", spent)
		}
	})
}

func TestCacheReasoningAndLongContextAreBookedAsBilled(t *testing.T) {
	forEachCaller(t, func(t *testing.T, c caller) {
		reply := scripted.Reply{Text: "ok", OutputTokens: 100, ReasoningTokens: 700}
		provider := answering(reply, reply, reply)
		f := newFixture(t, capOf(100*dollar), provider, c.configure)
		for _, tokens := range []int{1000, 1000, 300_000} {
			before := provider.Meter()
			c.post(f, map[bool]string{true: `"cache_control":{"type":"ephemeral"},`}[c.api == domain.Messages]+streamed, words(tokens))
			charges := f.ledger.Charges()
			if last := charges[len(charges)-1]; last.Cost != provider.Meter()-before || last.Usage.OutputTokens != 800 || (last.Usage.CacheReadTokens > 1000) != (len(charges) == 2) {
				t.Errorf("call %d was billed %d and booked %d %+v", len(charges), provider.Meter()-before, last.Cost, last)
			}
		}
	})
}

func TestReasoningBeyondItsAllowanceIsBookedInFullAndEndsTheSpending(t *testing.T) {
	for _, c := range callers[3:] {
		provider := answering(scripted.Reply{Text: "ok", ReasoningTokens: 400_000})
		f := newFixture(t, capOf(2*dollar), provider, c.configure)
		first, second := c.post(f, streamed, `"x"`), c.post(f, streamed, `"x"`)
		if charge := f.onlyCharge(); first.status != http.StatusOK || charge.Cost != provider.Meter() || charge.Cost <= 2*dollar {
			t.Errorf("%s: status %d, billed %s and booked %+v", c, first.status, provider.Meter(), charge)
		}
		if second.status != http.StatusPaymentRequired || len(provider.Requests()) != 1 || len(f.heard(model.SpendStop)) != 1 {
			t.Errorf("%s: the next call got %+v, and the provider %d requests", c, second, len(provider.Requests()))
		}
	}
}

func TestTheDoorSetsTheOutputCap(t *testing.T) {
	responses, chat := callers[1], callers[2]
	for name, c := range map[string]struct {
		caller
		options    string
		compatible bool
		want       string
	}{
		"none in Responses":             {responses, "", false, `{"max_output_tokens":32000}`},
		"null":                          {responses, `"max_output_tokens":null,`, false, `{"max_output_tokens":32000}`},
		"the harness's own":             {responses, `"max_output_tokens":100,`, false, `{"max_output_tokens":100}`},
		"none in Chat":                  {chat, "", false, `{"max_completion_tokens":32000}`},
		"the older field":               {chat, `"max_tokens":100,`, false, `{"max_tokens":100}`},
		"a server that knows only that": {chat, `"max_completion_tokens":100,`, true, `{"max_completion_tokens":100,"max_tokens":100}`},
		"a stream that wants no usage":  {chat, streamed + `"stream_options":{"include_usage":false},`, true, `{"max_tokens":32000,"include_usage":true}`},
	} {
		provider := answering()
		c.post(newFixture(t, capOf(dollar), provider, c.configure, func(config *model.Config) { config.Provider.Compatible = c.compatible }), c.options, `"x"`)
		if got := gjson.GetBytes(provider.Requests()[0].Body, "{max_output_tokens,max_completion_tokens,max_tokens,stream_options.include_usage}").Raw; got != c.want {
			t.Errorf("%s: sent %s, want %s", name, got, c.want)
		}
	}
	for _, c := range []caller{responses, chat} {
		provider := answering(scripted.Reply{OutputTokens: 1_000_000})
		f := newFixture(t, capOf(10*cent), provider, c.configure)
		c.post(f, streamed, `"x"`)
		if sent := provider.Requests()[0].MaxTokens; sent > 10_000 || sent < 9000 || len(f.heard(model.SpendStop)) != 1 {
			t.Errorf("%s: with ten cents the cap was %d, and the spend stops %+v", c, sent, f.heard(model.SpendStop))
		}
	}
}

func TestWhatAnOpenAIRequestMayHold(t *testing.T) {
	const fetch, side, billed, unpriced = "fetch or recall", "provider-side tool", "is billed", "has no price"
	responses, chat := callers[1], callers[2]
	items := func(item string) [2]string { return [2]string{"", `"x"},` + item + `,{"role":"user","content":"x"`} }
	part := func(part string) [2]string { return [2]string{"", "[" + part + "]"} }
	option := func(option string) [2]string { return [2]string{option + ",", `"x"`} }
	for _, c := range []struct {
		caller
		request [2]string
		refusal string
	}{
		{responses, part(`{"type":"input_image","image_url":"data:image/png;base64,AAAA"}`), ""},
		{responses, part(`{"type":"input_image","image_url":"https://example.test/a.png"}`), fetch},
		{responses, part(`{"type":"input_image","image_url":"data:,","file_id":"f"}`), fetch},
		{responses, part(`{"type":"input_file","file_data":"data:application/pdf;base64,AAAA"}`), ""},
		{responses, part(`{"type":"input_file","file_url":"https://example.test/a.pdf"}`), fetch},
		{responses, part(`{"type":"input_audio"}`), "not granted"},
		{responses, part(`{"type":"input_text","text":"x","prompt_cache_breakpoint":{"ttl":"12h"}}`), unpriced},
		{responses, items(`{"type":"function_call_output","output":[{"type":"input_file","file_id":"f"}]}`), fetch},
		{responses, items(`{"type":"item_reference","id":"m"}`), fetch},
		{responses, items(`{"id":"m"}`), fetch},
		{responses, items(`{"type":"reasoning","id":"r","encrypted_content":"x"}`), ""},
		{responses, items(`{"type":"reasoning","id":"r"}`), fetch},
		{responses, items(`{"type":"compaction_trigger"}`), "not granted"},
		{responses, items(`{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"custom"}]}]}`), ""},
		{responses, items(`{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}`), side},
		{responses, option(`"tools":[{"type":"function"},{"type":"tool_search","execution":"client"}]`), ""},
		{responses, option(`"tools":[{"type":"tool_search"}]`), side},
		{responses, option(`"tools":[{"type":"web_search"}]`), side},
		{responses, option(`"tools":[{"type":"x_search"}]`), side},
		{responses, option(`"tools":[{"type":"function","type":"shell"}]`), "twice"},
		{responses, option(`"tool_choice":{"type":"image_generation"}`), side},
		{responses, option(`"previous_response_id":"r"`), "provider stores"},
		{responses, option(`"conversation":"c"`), "provider stores"},
		{responses, option(`"prompt":{"id":"p"}`), "provider stores"},
		{responses, option(`"background":false,"service_tier":"default","reasoning":{"effort":"high"}`), ""},
		{responses, option(`"background":true`), billed},
		{responses, option(`"context_management":[{"type":"compaction"}]`), billed},
		{responses, option(`"service_tier":"priority"`), unpriced},
		{responses, option(`"reasoning":{"mode":"pro"}`), unpriced},
		{responses, option(`"reasoning":{"mode":"standard","mode":"pro"}`), "twice"},
		{responses, option(`"prompt_cache_options":{"ttl":"12h"}`), unpriced},
		{responses, option(`"max_tokens":5`), "not known"},
		{chat, part(`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`), ""},
		{chat, part(`{"type":"image_url","image_url":{"url":"https://example.test/a.png"}}`), fetch},
		{chat, part(`{"type":"file","file":{"file_id":"f"}}`), fetch},
		{chat, part(`{"type":"file","file":{"file_data":"https://example.test/a.pdf"}}`), fetch},
		{chat, items(`{"role":"assistant","audio":{"id":"a"}}`), fetch},
		{chat, option(`"n":1,"modalities":["text"]`), ""},
		{chat, option(`"n":8`), billed},
		{chat, option(`"prediction":{}`), billed},
		{chat, option(`"max_tokens":0`), "above zero"},
		{chat, option(`"stream":"true"`), "true or false"},
		{chat, option(`"web_search_options":{}`), "outside the sandbox"},
		{chat, option(`"search_parameters":{"mode":"on"}`), "outside the sandbox"},
		{chat, option(`"deferred":true`), "not known"},
	} {
		provider := answering()
		got := c.post(newFixture(t, capOf(100*dollar), provider, c.configure), c.request[0], c.request[1])
		if allowed := c.refusal == ""; (got.status == http.StatusOK) != allowed || (len(provider.Requests()) == 1) != allowed || !strings.Contains(got.body, c.refusal) {
			t.Errorf("%s %s: got %d %s, want %q", c.api, c.request, got.status, got.body, c.refusal)
		}
	}
}

func TestOnlyTheProvidersAPIsAndPricedModelsPass(t *testing.T) {
	f := newFixture(t, capOf(dollar), answering(), callers[2].configure, func(c *model.Config) {
		c.Provider.APIs, c.Models = []domain.API{domain.Chat}, []string{sol, "unpriced"}
	})
	for c, want := range map[caller]int{callers[0]: 404, callers[1]: 404, callers[2]: 200, callers[4]: 403, {domain.Chat, "unpriced"}: 403} {
		if got := c.post(f, "", `"x"`); got.status != want {
			t.Errorf("%s: got %+v", c, got)
		}
	}
}

func TestWhatEachOpenAIOutcomeIsCharged(t *testing.T) {
	const (
		created = `{"type":"response.created"}`
		output  = `{"type":"response.output_item.added"}`
		limited = `{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Please try again in 1.5s."}}}`
		finish  = `{"choices":[{"finish_reason":"stop"}]}`
		usage   = `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10}}`
	)
	responses, chat := callers[1], callers[2]
	for name, c := range map[string]struct {
		caller
		events    []string
		cost      domain.Money // the least, for an estimate
		estimated bool
	}{
		"a limit before any output":      {responses, []string{created, limited}, 0, false},
		"a limit midway":                 {responses, []string{created, output, limited}, 320_000, true},
		"a failure of unknown kind":      {responses, []string{created, `{"type":"response.failed","response":{"error":{"code":"server_error"}}}`}, 320_000, true},
		"a failure with its usage":       {responses, []string{`{"type":"response.failed","response":{"usage":{"input_tokens":100,"output_tokens":10}}}`}, 300, false},
		"xAI's own figure":               {responses, []string{`{"type":"response.completed","response":{"usage":{"input_tokens":1,"output_tokens":1,"cost_in_usd_ticks":70001}}}`}, 8, false},
		"no [DONE]":                      {chat, []string{finish, usage}, 300, false},
		"usage before the answer's end":  {chat, []string{usage, finish, "[DONE]"}, 320_200, true},
		"more from the cache than input": {chat, []string{finish, `{"usage":{"prompt_tokens":100,"completion_tokens":0,"prompt_tokens_details":{"cached_tokens":900}}}`}, 10, false},
	} {
		f := newFixture(t, capOf(dollar), canned(200, "text/event-stream", "data: "+strings.Join(c.events, "\n\ndata: ")+"\n\n"), c.configure)
		got := c.post(f, streamed, `"x"`)
		if charge := f.onlyCharge(); got.err != nil || charge.Estimated != c.estimated || charge.Cost < c.cost || !c.estimated && charge.Cost != c.cost {
			t.Errorf("%s: booked %d %+v (%v)", name, charge.Cost, charge, got.err)
		}
	}
}
