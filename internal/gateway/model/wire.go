package model

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	statusOverloaded = 529
	countTimeout     = 20 * time.Second
)

// providerHeaders returns the client's headers that describe its request, and
// the real key. Any other header could choose whom the provider bills, or where
// a proxy in between sends the key.
func providerHeaders(inbound http.Header, api *dialect, provider Provider) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range inbound {
		switch name {
		case "Accept", "User-Agent", "X-App", "Anthropic-Version", "Anthropic-Beta", "Anthropic-Dangerous-Direct-Browser-Access",
			"Originator", "Session-Id", "Thread-Id", "X-Openai-Internal-Codex-Responses-Lite", "X-Codex-Beta-Features", "X-Grok-Conv-Id":
			header[name] = values
		default:
			if strings.HasPrefix(name, "X-Stainless-") || strings.HasPrefix(name, "X-Claude-Code-") || provider.Subscription && name == "Chatgpt-Account-Id" {
				header[name] = values
			}
		}
	}
	if provider.Subscription || api != messagesAPI {
		header.Set("Authorization", "Bearer "+provider.Key)
	} else {
		header.Set("X-Api-Key", provider.Key)
	}
	return header
}

// isAnswerHeader reports whether a client needs this header of the provider's.
// The others, such as cookies and the organization's id, stay outside the sandbox.
func isAnswerHeader(name string) bool {
	switch name {
	case "Content-Type", "Request-Id", "Retry-After", "Retry-After-Ms", "X-Should-Retry":
		return true
	default:
		return strings.HasPrefix(name, "Anthropic-Ratelimit-")
	}
}

// countTokens asks the provider for the size of the request's input. It returns
// 0 and no error if the provider cannot count it.
func (c *call) countTokens(ctx context.Context) (int64, error) {
	api := c.request.api
	if api.count == "" || api != messagesAPI && (c.request.compatible || c.door.config.Provider.Subscription) {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	response, _, err := c.post(ctx, api.count, c.request.countBody())
	if err != nil {
		return 0, brokenProvider("could not be reached", err)
	}
	defer response.Body.Close()
	body, err := readAnswer(response)
	if err != nil {
		return 0, err
	}
	switch status := response.StatusCode; status {
	case http.StatusOK:
		// Edits that the count applied need not apply to the call itself.
		return max(tokenCount(gjson.GetBytes(body, "input_tokens")), tokenCount(gjson.GetBytes(body, "context_management.original_input_tokens"))), nil
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return 0, nil
	default:
		return 0, c.providerError(status, response.Header, body)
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
	statusOverloaded:                 "overloaded_error",
}

// writeError answers in Anthropic's format, in which clients of the other APIs also find what they show.
func writeError(w http.ResponseWriter, f *failure) {
	w.Header().Set("Content-Type", "application/json")
	if f.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.retryAfter.Seconds()))))
	}
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{
		"type":    cmp.Or(errorTypes[f.status], "api_error"),
		"message": "AgentOS: " + f.message,
	}})
}

// errorCodes are OpenAI's, with the HTTP status that each comes with outside a stream.
var errorCodes = map[string]int{
	"context_length_exceeded": http.StatusBadRequest, "invalid_prompt": http.StatusBadRequest, "invalid_api_key": http.StatusUnauthorized,
	"rate_limit_exceeded": http.StatusTooManyRequests, "insufficient_quota": http.StatusTooManyRequests, "usage_limit_reached": http.StatusTooManyRequests,
	"server_is_overloaded": statusOverloaded, "slow_down": statusOverloaded,
}

// errorIn returns the error in an answer or an event, wherever its API puts it.
func errorIn(body []byte) gjson.Result {
	root := gjson.ParseBytes(body)
	for _, path := range []string{"error", "response.error"} {
		if found := root.Get(path); found.IsObject() {
			return found
		}
	}
	return root
}

// errorStatus returns the HTTP status that an error event stands for.
func errorStatus(event []byte) int {
	failure := errorIn(event)
	kind := failure.Get("type").Str
	if status := cmp.Or(errorCodes[failure.Get("code").Str], errorCodes[kind]); status != 0 {
		return status
	}
	for status, name := range errorTypes {
		if name == kind {
			return status
		}
	}
	return http.StatusInternalServerError
}

// errorText returns the provider's words. xAI and ChatGPT give them in place of an object.
func errorText(status int, body []byte) string {
	failure := errorIn(body)
	return cmp.Or(failure.Get("message").Str, failure.Get("error").Str, failure.Get("detail").Str, strings.TrimSpace(string(body)), http.StatusText(status))
}
