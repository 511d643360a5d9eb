package model_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"agentos/internal/budget"
	"agentos/internal/gateway/model"
)

// BenchmarkFirstByte reports the median time to the first byte of the answer to a
// 50 kB request over loopback: direct, and what a door with an in-memory ledger adds.
func BenchmarkFirstByte(b *testing.B) {
	provider := httptest.NewServer(canned(200, "text/event-stream",
		`data: {"type":"message_start","message":{"usage":{"input_tokens":1}}}`+"\n\n"+
			`data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}`+"\n\n"+
			`data: {"type":"message_stop"}`+"\n\n"))
	defer provider.Close()
	door := httptest.NewServer(model.New(model.Config{
		Token: token, Provider: model.Provider{BaseURL: provider.URL, Key: key}, Client: model.NewClient(),
		Prices: budget.DefaultPrices(), Models: []string{opus}, Ledger: capOf(budget.Unlimited),
	}))
	defer door.Close()

	body := harnessRequest(0)
	firstByte := func(server *httptest.Server) time.Duration {
		request, _ := http.NewRequest(http.MethodPost, server.URL+messages, strings.NewReader(body))
		request.Header.Set("X-Api-Key", token)
		start := time.Now()
		response, err := server.Client().Do(request)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response, err)
		}
		defer response.Body.Close()
		_, _ = io.CopyN(io.Discard, response.Body, 1)
		elapsed := time.Since(start)
		_, _ = io.Copy(io.Discard, response.Body)
		return elapsed
	}
	var direct, through []time.Duration
	for b.Loop() {
		direct, through = append(direct, firstByte(provider)), append(through, firstByte(door))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(float64(len(body)), "request-bytes")
	b.ReportMetric(median(direct), "direct-ms")
	b.ReportMetric(median(through)-median(direct), "added-ms")
}
