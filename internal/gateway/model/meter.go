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
	minuteWrite int64        // the part of the cache writes that is known to be for five minutes
	billed      domain.Money // what the provider says that the call cost, if it says
	inputKnown  bool
	outputKnown bool
	stopReason  string

	rejected bool   // the provider certainly did not run the call
	started  bool   // a stream has begun its message
	ended    bool   // a stream has sent its last event
	mayEnd   bool   // a stream is whole if it closes now, without its last event
	failure  []byte // the error event that ended a stream
}

// readWhole reads an answer that is not a stream. body is nil if it did not arrive.
func (m *meter) readWhole(api *dialect, status int, body []byte) {
	switch {
	case status/100 != 2:
		m.rejected = isRejection(status, body)
	case json.Valid(body):
		api.readAnswer(m, gjson.ParseBytes(body))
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
		return status < http.StatusInternalServerError || gjson.GetBytes(body, "type").Str == "error" || gjson.GetBytes(body, "error.type").Exists()
	}
}

// fail takes the error event that ends a stream.
func (m *meter) fail(data []byte) {
	m.ended, m.failure = true, data
	m.rejected = !m.started && !m.inputKnown && isRejection(errorStatus(data), data)
}

// counted notes what a usage report, which gave that figure for the output, has made known.
func (m *meter) counted(output gjson.Result, final bool) {
	// No call is without input, so a provider that reports none is not counting.
	m.inputKnown = m.used.Tokens() > m.used.OutputTokens
	m.outputKnown = m.outputKnown || (final && output.Type == gjson.Number && output.Num >= 0)
}

// tokenCount reads a reported figure, kept in a range where sums cannot overflow.
func tokenCount(figure gjson.Result) int64 { return int64(min(max(figure.Num, 0), 1e12)) }

func (m *meter) hitOutputCap() bool {
	return m.stopReason == "max_tokens" || m.stopReason == "max_output_tokens" || m.stopReason == "length"
}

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
	case m.inputKnown && m.outputKnown && m.billed > 0:
		return domain.Charge{Cost: m.billed, Usage: used.Usage}
	case m.inputKnown && m.outputKnown:
		return domain.Charge{Cost: bounds.Price.Cost(used), Usage: used.Usage}
	case m.inputKnown && bounds.Reruns == 0:
		_, output := bounds.Tokens()
		used.OutputTokens = max(used.OutputTokens, output)
		return domain.Charge{Cost: bounds.Price.Cost(used), Usage: used.Usage, Estimated: true}
	default:
		input, output := bounds.Tokens()
		return domain.Charge{Cost: bounds.Worst().Cost, Usage: domain.Usage{InputTokens: input, OutputTokens: output}, Estimated: true}
	}
}
