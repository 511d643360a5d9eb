package redact_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzNoSurroundingsOrSplitHideASecret(f *testing.F) {
	f.Add(`{"a":"\u00`, `\\","n":1}`, uint8(3))
	f.Add(`["`, `"]`, uint8(0))
	f.Add(strings.Repeat("A", 59), "\naos_"+strings.Repeat("A", 30), uint8(60))
	const value = "41made-up/Secret+9921"
	r := knowing(value)
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
			text := []byte(before + form + after)
			var streamed bytes.Buffer
			w := r.Writer(&streamed)
			for piece := range slices.Chunk(text, int(size)+1) {
				_, _ = w.Write(piece)
			}
			_ = w.Close()
			whole := r.Bytes(text)
			if bytes.Contains(whole, []byte(form)) || strings.Contains(streamed.String(), form) {
				t.Errorf("%q is kept as %q, and streamed as %q", text, whole, &streamed)
			}
			if json.Valid(text) && !json.Valid(whole) || !json.Valid(text) && streamed.String() != string(whole) {
				t.Errorf("%q is kept as %q, and streamed as %q", text, whole, &streamed)
			}
		}
	})
}
