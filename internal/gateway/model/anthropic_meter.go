package model

import (
	"github.com/tidwall/gjson"
)

func (m *meter) readMessage(answer gjson.Result) {
	m.readUsage(answer.Get("usage"), true)
	m.stopReason = answer.Get("stop_reason").Str
}

func (m *meter) readMessageEvent(data []byte) {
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
		m.fail(data)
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
	m.counted(usage.Get("output_tokens"), final)
}
