package model

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const statusOverloaded = 529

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
