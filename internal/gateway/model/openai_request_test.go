package model

import (
	"encoding/json"
	"testing"
)

// FuzzAnOpenAIRequestLeavesWithItsCap reads what the door forwards with another parser.
func FuzzAnOpenAIRequestLeavesWithItsCap(f *testing.F) {
	for _, body := range []string{
		`{"model":"m"}`, ` {"max_output_tokens":null,"input":"x"} `, `{"max_tokens":9,"max_completion_tokens":90000}`,
		`{"stream":true,"stream_options":null,"max_completion_tokens":5}`, `{}`,
	} {
		f.Add(body, true)
		f.Add(body, false)
	}
	f.Fuzz(func(t *testing.T, body string, compatible bool) {
		for _, api := range []*dialect{responsesAPI, chatAPI} {
			r, err := parseRequest(api, body, &Config{Provider: Provider{Compatible: compatible}})
			if err != nil {
				continue
			}
			held := min(r.maxTokens, 2000)
			forwarded, err := r.withOutputCap(held)
			var other struct {
				Output     int64 `json:"max_output_tokens"`
				Completion int64 `json:"max_completion_tokens"`
				Tokens     int64 `json:"max_tokens"`
			}
			if err != nil || json.Unmarshal([]byte(forwarded), &other) != nil || held <= 0 || max(other.Output, other.Completion, other.Tokens) != held {
				t.Errorf("%s was forwarded as %s (%v)", body, forwarded, err)
			}
		}
	})
}
