package model

import (
	"bufio"
	"bytes"
	"net/http"
	"testing"
	"testing/iotest"
	"time"

	"agentos/internal/budget"
)

func FuzzAStreamIsPassedOnWholeAndNeverEarnsMoney(f *testing.F) {
	for _, stream := range []string{
		"event: message_start\ndata: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":9,\"cache_creation\":{\"ephemeral_1h_input_tokens\":1e30}}}}\n\n" +
			"data: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"end_turn\"},\"usage\":{\"output_tokens\":-4}}\r\n\r\ndata: {\"type\":\"message_stop\"}\n\n",
		"data: {\"type\":\"response.completed\",\"response\":{\"usage\":{\"input_tokens\":5,\"output_tokens\":1,\"input_tokens_details\":{\"cached_tokens\":50}}}}\n\n",
		"data: {\"choices\":[{\"finish_reason\":\"stop\"}],\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":2,\"cost_in_usd_ticks\":-1e99}}\n\ndata: [DONE]\n\ncut",
		"data: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n",
	} {
		f.Add([]byte(stream))
	}
	bounds := budget.Call{Price: budget.DefaultPrices()["claude-opus-5-6"], HourCache: true}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, api := range dialects {
			var m meter
			var passed []byte
			events := bufio.NewScanner(iotest.HalfReader(bytes.NewReader(stream)))
			events.Buffer(nil, maxAnswerBytes)
			for events.Split(splitEvents); !m.ended && events.Scan(); passed = append(passed, events.Bytes()...) {
				api.readEvent(&m, eventData(events.Bytes()))
			}
			if rest, same := bytes.CutPrefix(stream, passed); !same || !m.ended && bytes.Contains(rest, []byte("\n\n")) {
				t.Errorf("%s passes %q on as %q", api.api, stream, passed)
			}
			charge := m.charge(bounds)
			if used := charge.Usage; charge.Cost < 0 || min(used.InputTokens, used.OutputTokens, used.CacheReadTokens, used.CacheWriteTokens) < 0 ||
				!charge.Estimated && !m.rejected && charge.Cost == 0 {
				t.Errorf("%s books %q as %+v", api.api, stream, charge)
			}
		}
	})
}

func FuzzAProvidersWaitIsBounded(f *testing.F) {
	f.Add(`{"error":{"message":"Try again in 6m0.5s","resets_at":9223372036854775807}}`, "Inf")
	f.Add(`{"error":{"type":"usage_limit_reached","resets_in_seconds":"-1"}}`, "Mon, 02 Jan 2006 15:04:05 GMT")
	now := time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, body, wait string) {
		header := http.Header{"Retry-After": {wait}, "X-Ratelimit-Remaining-Tokens": {"0"}, "X-Ratelimit-Reset-Tokens": {wait}}
		trouble := TroubleIn(http.StatusTooManyRequests, header, []byte(body), now)
		if trouble == nil || !trouble.Until.IsZero() && (trouble.Until.Before(now) || trouble.Until.After(now.Add(longestWait))) {
			t.Errorf("%q and %q give %+v", body, wait, trouble)
		}
	})
}
