package model

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// meter reads what a call used from the provider's answer.
type meter struct {
	used        budget.Metered
	minuteWrite int64 // the part of the cache writes that is known to be for five minutes
	inputKnown  bool
	outputKnown bool
	stopReason  string

	rejected bool   // the provider certainly did not run the call
	started  bool   // a stream has begun its message
	ended    bool   // a stream has sent its last event
	failure  []byte // the error event that ended a stream
}

// readWhole reads an answer that is not a stream. body is nil if it did not arrive.
func (m *meter) readWhole(status int, body []byte) {
	switch {
	case status/100 != 2:
		m.rejected = isRejection(status, body)
	case json.Valid(body):
		m.readUsage(gjson.GetBytes(body, "usage"), true)
		m.stopReason = gjson.GetBytes(body, "stop_reason").Str
	}
}

// isRejection tells a refusal to run the call from an error that leaves its outcome
// open: a timeout, or the failure of a proxy that may have passed it on.
func isRejection(status int, body []byte) bool {
	const clientClosedRequest = 499
	switch status {
	case http.StatusRequestTimeout, clientClosedRequest, http.StatusBadGateway, http.StatusGatewayTimeout:
		return false
	case statusOverloaded:
		return true
	default:
		return status < http.StatusInternalServerError || gjson.GetBytes(body, "type").Str == "error"
	}
}

// readEvent reads the data of one event of a stream.
func (m *meter) readEvent(data []byte) {
	switch gjson.GetBytes(data, "type").Str {
	case "message_start":
		m.started = true
		m.readUsage(gjson.GetBytes(data, "message.usage"), false)
	case "message_delta":
		if reason := gjson.GetBytes(data, "delta.stop_reason").Str; reason != "" {
			m.stopReason = reason
		}
		m.started = true
		m.readUsage(gjson.GetBytes(data, "usage"), m.stopReason != "")
	case "message_stop":
		m.ended = true
	case "error":
		m.ended, m.failure = true, data
		m.rejected = !m.started && isRejection(errorStatus(data), data)
	}
}

// readUsage takes in a usage report. Its figures are totals so far, and a later
// report may leave some out.
func (m *meter) readUsage(usage gjson.Result, final bool) {
	for path, total := range map[string]*int64{
		"input_tokens":                             &m.used.InputTokens,
		"output_tokens":                            &m.used.OutputTokens,
		"cache_creation_input_tokens":              &m.used.CacheWriteTokens,
		"cache_read_input_tokens":                  &m.used.CacheReadTokens,
		"cache_creation.ephemeral_5m_input_tokens": &m.minuteWrite,
		"cache_creation.ephemeral_1h_input_tokens": &m.used.HourWriteTokens,
		"server_tool_use.web_search_requests":      &m.used.Searches,
	} {
		*total = max(*total, tokenCount(usage.Get(path)))
	}
	// No call is without input, so a provider that reports none is not counting.
	m.inputKnown = m.used.Tokens() > m.used.OutputTokens
	output := usage.Get("output_tokens")
	m.outputKnown = m.outputKnown || (final && output.Type == gjson.Number && output.Num >= 0)
}

// tokenCount reads a reported figure, kept in a range where sums cannot overflow.
func tokenCount(figure gjson.Result) int64 { return int64(min(max(figure.Num, 0), 1e12)) }

func (m *meter) hitOutputCap() bool { return m.stopReason == "max_tokens" }

// charge returns what the call is booked at. Whatever the provider did not
// report is taken at the most that the call's bounds allow.
func (m *meter) charge(bounds budget.Call) domain.Charge {
	if m.rejected {
		return domain.Charge{}
	}
	used := m.used
	used.CacheWriteTokens = max(used.CacheWriteTokens, m.minuteWrite+used.HourWriteTokens)
	if bounds.HourCache {
		used.HourWriteTokens = used.CacheWriteTokens - m.minuteWrite
	}
	switch {
	case m.inputKnown && m.outputKnown:
		return domain.Charge{Cost: bounds.Price.Cost(used), Usage: used.Usage}
	case m.inputKnown && bounds.Reruns == 0:
		used.OutputTokens = max(used.OutputTokens, bounds.Output)
		return domain.Charge{Cost: bounds.Price.Cost(used), Usage: used.Usage, Estimated: true}
	default:
		input, output := bounds.Tokens()
		return domain.Charge{Cost: bounds.Worst().Cost, Usage: domain.Usage{InputTokens: input, OutputTokens: output}, Estimated: true}
	}
}
