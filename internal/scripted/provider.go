package scripted

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// Provider serves /v1/messages and /v1/messages/count_tokens.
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

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("X-Api-Key") != p.key && r.Header.Get("Authorization") != "Bearer "+p.key:
		writeError(w, http.StatusUnauthorized, "invalid x-api-key")
	case route != "POST /v1/messages" && route != "POST /v1/messages/count_tokens":
		writeError(w, http.StatusNotFound, "")
	case err != nil || !json.Valid(body) || !gjson.GetBytes(body, "messages").IsArray():
		writeError(w, http.StatusBadRequest, "the body must be a JSON object with messages")
	case route == "POST /v1/messages":
		p.message(w, r, body)
	case gjson.GetBytes(body, "max_tokens").Exists() || gjson.GetBytes(body, "stream").Exists() || gjson.GetBytes(body, "metadata").Exists():
		writeError(w, http.StatusBadRequest, "Extra inputs are not permitted")
	default:
		prefixes := prefixesOf(body)
		writeJSON(w, http.StatusOK, object{"input_tokens": prefixes[len(prefixes)-1].tokens})
	}
}

func (p *Provider) message(w http.ResponseWriter, r *http.Request, body []byte) {
	fields := gjson.GetManyBytes(body, "model", "max_tokens", "stream", "thinking.budget_tokens")
	request := Request{Model: fields[0].Str, MaxTokens: fields[1].Int(), Stream: fields[2].Bool(), Header: r.Header.Clone(), Body: body}
	if thinking := fields[3]; thinking.Exists() && (thinking.Int() < 1024 || thinking.Int() >= request.MaxTokens) {
		writeError(w, http.StatusBadRequest, "thinking.budget_tokens must be at least 1024 and less than max_tokens")
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	p.mu.Unlock()

	reply := p.script(request)
	if reply.Status != 0 {
		writeError(w, reply.Status, reply.Text)
		return
	}
	a, err := newAnswer(request, reply)
	if err != nil {
		writeError(w, http.StatusBadRequest, "the script's tool input is not JSON: "+err.Error())
		return
	}

	// The input is billed at once, and the output when it has been generated.
	prefixes := prefixesOf(body)
	p.mu.Lock()
	a.usage = p.cache.read(prefixes)
	inputCost := a.usage.cost(request.Model)
	p.billed += inputCost
	p.mu.Unlock()

	if request.Stream {
		a.startStream(w)
	}
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	a.usage.Output = a.outputTokens
	p.mu.Lock()
	p.billed += a.usage.cost(request.Model) - inputCost
	p.mu.Unlock()

	switch {
	case reply.Cut:
		a.breakOff(w, request.Stream)
	case request.Stream:
		a.finishStream(w)
	default:
		writeJSON(w, http.StatusOK, a.whole())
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

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"type": "error", "error": object{
		"type":    cmp.Or(errorTypes[status], "api_error"),
		"message": cmp.Or(message, http.StatusText(status), "Overloaded"),
	}})
}

func writeJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // a client that left needs no answer
}
