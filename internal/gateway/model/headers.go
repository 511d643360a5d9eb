package model

import (
	"net/http"
	"strings"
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
