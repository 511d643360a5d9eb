package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	messagesPath = "/v1/messages"
	countPath    = "/v1/messages/count_tokens"

	statusOverloaded = 529
	countTimeout     = 20 * time.Second
)

func knownRoute(r *http.Request) bool {
	return r.Method == http.MethodPost &&
		(r.URL.Path == messagesPath || r.URL.Path == countPath) &&
		(r.URL.RawQuery == "" || r.URL.RawQuery == "beta=true")
}

// providerHeaders returns the client's headers that describe its request, and
// the real key. Any other header could choose whom the provider bills, or where
// a proxy in between sends the key.
func providerHeaders(inbound http.Header, provider Provider) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range inbound {
		switch name {
		case "Accept", "User-Agent", "X-App", "Anthropic-Version", "Anthropic-Beta", "Anthropic-Dangerous-Direct-Browser-Access":
			header[name] = values
		default:
			if strings.HasPrefix(name, "X-Stainless-") || strings.HasPrefix(name, "X-Claude-Code-") {
				header[name] = values
			}
		}
	}
	if provider.Bearer {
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
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	response, _, err := c.post(ctx, countPath, c.request.countBody())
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
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return 0, nil
	default:
		return 0, &failure{status: status, notice: ProviderError, message: c.errorMessage(status, body)}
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

// writeError answers in the provider's own format, which harnesses know how to show.
func writeError(w http.ResponseWriter, f *failure) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{
		"type":    cmp.Or(errorTypes[f.status], "api_error"),
		"message": "AgentOS: " + f.message,
	}})
}

// errorStatus returns the HTTP status that an error event stands for.
func errorStatus(event []byte) int {
	kind := gjson.GetBytes(event, "error.type").Str
	for status, name := range errorTypes {
		if name == kind {
			return status
		}
	}
	return http.StatusInternalServerError
}

func errorText(status int, body []byte) string {
	return cmp.Or(gjson.GetBytes(body, "error.message").Str, strings.TrimSpace(string(body)), http.StatusText(status))
}
