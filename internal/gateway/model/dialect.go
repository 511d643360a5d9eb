package model

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// dialect is all that differs between the APIs. Reserving, relaying and settling do not.
type dialect struct {
	api  domain.API
	path string // at the door
	// upstream and count follow the provider's base URL. count is empty if the API cannot count input.
	upstream, count string
	countFields     []string // of a request, those that count takes

	readField func(r *request, name string, value gjson.Result) error
	// complete runs once all fields are read. It may be nil.
	complete   func(r *request)
	readAnswer func(m *meter, answer gjson.Result)
	readEvent  func(m *meter, data []byte)
}

var dialects = []*dialect{messagesAPI, responsesAPI, chatAPI}

// dialectOf returns the API that a request is in, or nil if it is no known part of one that the provider speaks.
func (d *Door) dialectOf(r *http.Request) *dialect {
	for _, api := range dialects {
		known := r.URL.Path == api.path && r.URL.RawQuery == ""
		if api == messagesAPI {
			known = (r.URL.Path == messagesPath || r.URL.Path == countPath) && (r.URL.RawQuery == "" || r.URL.RawQuery == "beta=true")
		}
		if known && r.Method == http.MethodPost && slices.Contains(d.config.Provider.APIs, api.api) {
			return api
		}
	}
	return nil
}
