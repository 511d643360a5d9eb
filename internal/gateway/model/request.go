package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

const (
	// minOutput is the lowest output cap that is worth a call, and also the
	// provider's lowest thinking budget.
	minOutput = 1024
	// framingTokens covers what the provider adds to any request, such as its
	// instructions on using tools.
	framingTokens = 2048
)

// request is one that holds nothing but what the door can bound.
type request struct {
	api            *dialect
	compatible     bool // see Provider
	body           string
	fields         object
	model          string
	maxTokens      int64    // -1 if it is missing
	capFields      []string // where the output cap goes
	wantsUsage     bool     // the door must ask for the usage at the end of the stream
	thinkingBudget int64    // 0 unless it is set by hand

	tokens    int64 // a bound on the input, unless opaque
	opaque    bool  // it has content whose size does not bound its tokens
	hourCache bool

	searchesGranted int
	searches        int64  // the most that the provider may run
	searchesPath    string // where that goes in the body
	largestTool     int64  // in bytes
	toolReferences  int64
}

// parseRequest refuses whatever it does not know, since a new option may be a new
// way to spend or to reach something.
func parseRequest(api *dialect, body string, config *Config) (*request, error) {
	root, tokens, err := parseJSON(body)
	if err != nil {
		return nil, err
	}
	r := &request{api: api, compatible: config.Provider.Compatible, body: body, maxTokens: -1, tokens: tokens + framingTokens, searchesGranted: config.WebSearches}
	if r.fields, err = readObject(root, "the request"); err != nil {
		return nil, err
	}
	for _, f := range r.fields {
		if isSet(f.value) {
			if err := api.readField(r, f.name, f.value); err != nil {
				return nil, err
			}
		}
	}
	if api.complete != nil {
		api.complete(r)
	}
	// The provider replaces each reference with the tool's definition.
	r.tokens += r.toolReferences * r.largestTool
	return r, nil
}

func checkPriced(name string, value gjson.Result, priced ...string) error {
	if !slices.Contains(priced, value.Str) {
		return badRequest("%s %.100s has no price; only %q can be used", name, value.Raw, priced)
	}
	return nil
}

func checkFields(value gjson.Result, what string, known ...string) error {
	fields, err := readObject(value, what)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if !slices.Contains(known, f.name) {
			return badRequest("the field %.100q of %s is not known, so its cost cannot be bounded", f.name, what)
		}
	}
	return nil
}

// unknownField refuses a field that no case has allowed.
func unknownField(name string) error {
	return badRequest("the field %.100q is not known, so its cost cannot be bounded", name)
}

// readCap reads an output cap. Of several, the highest counts.
func (r *request) readCap(name string, value gjson.Result) error {
	tokens, err := readCount(value, name)
	if err == nil && tokens == 0 && r.api.api != domain.Messages {
		return badRequest("%s must be above zero", name) // some servers take 0 for no cap
	}
	r.maxTokens, r.capFields = max(r.maxTokens, tokens), append(r.capFields, name)
	return err
}

// bounds returns the most that the request can use.
func (r *request) bounds(price budget.Price) budget.Call {
	call := budget.Call{Price: price, Input: r.tokens, Output: r.maxTokens, MinOutput: minOutput, HourCache: r.hourCache}
	if r.opaque {
		call.Input = max(call.Input, price.Window())
	}
	if r.thinkingBudget > 0 {
		call.MinOutput = 2 * minOutput
	}
	if r.searches > 0 {
		// The model also reads the refusal of one search too many.
		call.Searches, call.Reruns, call.ResultTokens = r.searches, r.searches+1, searchResultTokens
	}
	return call
}

// withOutputCap returns the body to forward. It is the one that came, but for an
// output cap that was missing or is lower than asked, the request for usage, and the
// bound on web searches.
func (r *request) withOutputCap(output int64) (body string, err error) {
	body = r.body
	set := func(path string, value any) {
		if err == nil {
			body, err = sjson.Set(body, path, value)
		}
	}
	for _, name := range r.capFields {
		if asked := r.fields.get(name); !isSet(asked) || asked.Int() > output {
			set(name, output)
		}
	}
	// Thinking counts towards the cap, and must leave room for the answer.
	if output < r.maxTokens && r.thinkingBudget > max(output-minOutput, 0) {
		set("thinking.budget_tokens", max(output/2, minOutput))
	}
	if r.wantsUsage {
		set("stream_options.include_usage", true)
	}
	if r.searches > 0 {
		set(r.searchesPath, r.searches)
	}
	return body, err
}

// countBody returns the request with only the fields that a count takes.
func (r *request) countBody() string {
	parts := []string{"{"}
	for _, f := range r.fields {
		if slices.Contains(r.api.countFields, f.name) {
			parts = append(parts, `"`+f.name+`":`, f.value.Raw, ",")
		}
	}
	parts[len(parts)-1] = "}" // there is always a model, so this is a comma
	return strings.Join(parts, "")
}
