package model_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/gateway/model"
)

func TestWhatEachOutcomeIsCharged(t *testing.T) {
	const (
		start    = `{"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":1000,"output_tokens":1}}}`
		delta    = `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":50}}`
		stop     = `{"type":"message_stop"}`
		overload = `{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`
		input    = 100*4 + 1000/5
		fullCap  = 32000 * 20
		worst    = -1
		hour     = `"cache_control":{"type":"ephemeral","ttl":"1h"},`
		search   = `"tools":[{"type":"web_search_20250305"}],`
	)
	lines := func(newline string, events ...string) http.Handler {
		return canned(200, "text/event-stream; charset=utf-8", ": ping"+newline+newline+"data: "+strings.Join(events, newline+newline+"data:")+newline+newline)
	}
	stream := func(events ...string) http.Handler { return lines("\n", events...) }
	whole := func(status int, body string) http.Handler { return canned(status, "application/json", body) }
	usage := func(fields string) http.Handler { return whole(200, `{"usage":{`+fields+`}}`) }
	hangUp := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	})

	for name, c := range map[string]struct {
		options   string
		provider  http.Handler
		cost      domain.Money
		estimated bool
		errStatus int // of the ProviderError, if any
	}{
		"a stream":                    {"", stream(start, delta, stop), input + 50*20, false, 0},
		"with CRLF":                   {"", lines("\r\n", start, delta, stop), input + 50*20, false, 0},
		"text that looks like usage":  {"", stream(start, `{"delta":{"type":"message_stop"},"type":"content_block_delta"}`, delta, stop), input + 50*20, false, 0},
		"cut after the final usage":   {"", stream(start, delta), input + 50*20, false, 502},
		"cut midway":                  {"", stream(start), input + fullCap, true, 502},
		"cut midway through a search": {search, stream(start), worst, true, 502},
		"no final usage":              {"", stream(start, stop), input + fullCap, true, 0},
		"an error midway":             {"", stream(start, overload), input + fullCap, true, 529},
		"an error at the start":       {"", stream(overload), 0, false, 529},
		"a whole answer":              {"", usage(`"input_tokens":10,"output_tokens":5`), 140, false, 0},
		"more than was reserved":      {"", usage(`"input_tokens":1000000,"output_tokens":0`), 4 * dollar, false, 0},
		"searches":                    {search, usage(`"input_tokens":10,"output_tokens":0,"server_tool_use":{"web_search_requests":1}`), 40 + cent, false, 0},
		"writes of both lifetimes":    {hour, usage(`"output_tokens":0,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_5m_input_tokens":10,"ephemeral_1h_input_tokens":20}`), 10*5 + 20*8, false, 0},
		"writes of unknown lifetime":  {hour, usage(`"output_tokens":0,"cache_creation_input_tokens":30`), 30 * 8, false, 0},
		"usage of zero":               {"", usage(`"input_tokens":0,"output_tokens":0`), worst, true, 0},
		"negative usage":              {"", usage(`"input_tokens":10,"output_tokens":-5`), 40 + fullCap, true, 0},
		"not JSON":                    {"", whole(200, `<html>`), worst, true, 0},
		"a rejection":                 {"", whole(429, `slow down`), 0, false, 429},
		"the API's own 500":           {"", whole(500, `{"type":"error"}`), 0, false, 500},
		"a proxy's 503":               {"", whole(503, `upstream reset`), worst, true, 503},
		"a timeout":                   {"", whole(504, `{"type":"error"}`), worst, true, 504},
		"no answer":                   {"", hangUp, worst, true, 502},
	} {
		t.Run(name, func(t *testing.T) {
			ledger := capOf(100 * dollar)
			heldAtProvider := make(chan domain.Money, 1)
			f := newFixture(t, ledger, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				heldAtProvider <- ledger.Reserved().Cost
				c.provider.ServeHTTP(w, r)
			}), func(c *model.Config) { c.WebSearches = 1 })
			got := f.post(ask(c.options, `"x"`))
			held := <-heldAtProvider
			if c.cost == worst {
				c.cost = held
			}
			if charge := f.onlyCharge(); charge.Cost != c.cost || charge.Estimated != c.estimated || held <= fullCap {
				t.Errorf("held %d and booked %d %+v, want %d", held, charge.Cost, charge, c.cost)
			}
			var errStatus int
			for _, n := range f.heard(model.ProviderError) {
				errStatus += n.Status
			}
			if errStatus != c.errStatus || (got.err != nil) != strings.HasPrefix(name, "cut") {
				t.Errorf("got %+v, heard %+v", got, f.heard(model.ProviderError))
			}
		})
	}
}
