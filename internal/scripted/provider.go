package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// Provider serves the three APIs under /v1, with their token counts.
type Provider struct {
	key    string
	script Script

	mu       sync.Mutex // guards the fields below
	requests []Request
	cache    promptCache
	billed   domain.Money
}

// New returns a provider that accepts key and answers from script.
func New(key string, script Script) *Provider {
	return &Provider{key: key, script: script, cache: promptCache{}}
}

// Meter returns what the provider has billed. A call is on it before the client sees its end.
func (p *Provider) Meter() domain.Money {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.billed
}

// Requests returns the calls that reached the script, in order of arrival.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

var routes = map[string]struct {
	api    domain.API
	counts bool
}{
	"POST /v1/messages": {domain.Messages, false}, "POST /v1/messages/count_tokens": {domain.Messages, true},
	"POST /v1/responses": {domain.Responses, false}, "POST /v1/responses/input_tokens": {domain.Responses, true},
	"POST /v1/chat/completions": {domain.Chat, false},
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	route, known := routes[r.Method+" "+r.URL.Path]
	fields := gjson.GetManyBytes(body, "model", "max_tokens", "max_completion_tokens", "max_output_tokens", "stream", "metadata")
	request := Request{
		API: route.api, Model: fields[0].Str, MaxTokens: cmp.Or(fields[3].Int(), fields[2].Int(), fields[1].Int()), Stream: fields[4].Bool(),
		Header: r.Header.Clone(), Body: body,
	}
	hasKey := r.Header.Get("Authorization") == "Bearer "+p.key || route.api == domain.Messages && r.Header.Get("X-Api-Key") == p.key
	switch {
	case !known || route.counts && isGrok(request.Model):
		writeError(w, route.api, Reply{Status: http.StatusNotFound})
	case !hasKey:
		writeError(w, route.api, Reply{Status: http.StatusUnauthorized, Text: "invalid x-api-key"})
	case err != nil || !json.Valid(body) || len(request.items()) == 0 && !gjson.GetBytes(body, "messages").IsArray():
		writeError(w, route.api, Reply{Status: http.StatusBadRequest, Text: "the body must be a JSON object with messages or input"})
	case !route.counts:
		p.message(w, r, request)
	case request.MaxTokens != 0 || fields[4].Exists() || fields[5].Exists():
		writeError(w, route.api, Reply{Status: http.StatusBadRequest, Text: "Extra inputs are not permitted"})
	default:
		prefixes := prefixesOf(request)
		writeJSON(w, http.StatusOK, object{"input_tokens": prefixes[len(prefixes)-1].tokens})
	}
}

func (p *Provider) message(w http.ResponseWriter, r *http.Request, request Request) {
	if thinking := gjson.GetBytes(request.Body, "thinking.budget_tokens"); thinking.Exists() && (thinking.Int() < 1024 || thinking.Int() >= request.MaxTokens) {
		writeError(w, request.API, Reply{Status: http.StatusBadRequest, Text: "thinking.budget_tokens must be at least 1024 and less than max_tokens"})
		return
	}
	reply := Say("A title") // billed like any answer, but no step of the script
	if !request.asksForTitle() {
		p.mu.Lock()
		p.requests = append(p.requests, request)
		p.mu.Unlock()
		reply = p.script(request)
	}
	if reply.Status != 0 {
		writeError(w, request.API, reply)
		return
	}
	a, err := newAnswer(request, reply)
	if err != nil {
		writeError(w, request.API, Reply{Status: http.StatusBadRequest, Text: "the script's tool input is not JSON: " + err.Error()})
		return
	}

	// The input is billed at once, and the output when it has been generated.
	prefixes := prefixesOf(request)
	p.mu.Lock()
	a.usage = p.cache.read(prefixes, request)
	a.usage.ServerTools.Searches = reply.Searches
	inputCost := a.usage.cost(request.Model)
	p.billed += inputCost
	p.mu.Unlock()

	if request.Stream {
		w.Header().Set("Content-Type", "text/event-stream")
		a.wire().startStream(w)
	}
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	a.usage.Output = a.output
	p.mu.Lock()
	p.billed += a.usage.cost(request.Model) - inputCost
	p.mu.Unlock()

	switch {
	case reply.Cut:
		a.breakOff(w)
	case request.Stream:
		a.wire().finishStream(w)
	default:
		writeJSON(w, http.StatusOK, a.wire().whole())
	}
}

var errorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	529:                              "overloaded_error",
}

func writeError(w http.ResponseWriter, api domain.API, reply Reply) {
	failure := object{"type": cmp.Or(errorTypes[reply.Status], "api_error"), "message": cmp.Or(reply.Text, http.StatusText(reply.Status), "Overloaded")}
	body := object{"error": failure}
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(reply.RetryAfter.Seconds())))
	}
	switch {
	case api == domain.Messages && reply.Quota:
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		fallthrough
	case api == domain.Messages:
		body["type"] = "error"
	case reply.Quota:
		failure["type"], failure["code"] = "insufficient_quota", "insufficient_quota"
	}
	writeJSON(w, reply.Status, body)
}

func writeJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // a client that left needs no answer
}
