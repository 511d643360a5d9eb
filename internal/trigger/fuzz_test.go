package trigger

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
)

func FuzzOnlyTheSecretSigns(f *testing.F) {
	f.Add([]byte(`{"a":1}`), "sha256=00", "1800000000")
	f.Add([]byte{}, "v1, v1,AAAA", "9223372036854775807")
	f.Add([]byte("{timestamp}"), "Bearer ", "2027-01-15T08:00:00Z")
	const secret = "made-up-secret-of-a-trigger"
	now, timed := time.Unix(1_800_000_000, 0), catalog.Signature{Header: "Signature", TimestampHeader: "Webhook-Timestamp"}
	f.Fuzz(func(t *testing.T, body []byte, forged, stamp string) {
		header := http.Header{"Webhook-Id": {"1"}, "Webhook-Timestamp": {stamp}}
		for _, name := range []string{"Authorization", GitHubHeader, "Webhook-Signature", "Signature"} {
			header.Set(name, forged)
			for _, config := range []catalog.Signature{{}, timed, {Header: "Signature", Encoding: "base64"}} {
				if verify(config, secret, header, body, now) == nil && !strings.HasSuffix(forged, " "+secret) {
					t.Fatalf("%s: %q passes under %+v", name, forged, config)
				}
			}
		}
		header.Set("Signature", hex.EncodeToString(mac(sha256.New, secret, stamp+"."+string(body))))
		passes := verify(timed, secret, header, body, now) == nil
		if seconds, err := strconv.ParseInt(stamp, 10, 36); err == nil && passes != (max(seconds-now.Unix(), now.Unix()-seconds) <= 300) {
			t.Errorf("signed at %s, it passes: %t", stamp, passes)
		}
		if verify(timed, secret, header, append(body, ' '), now) == nil {
			t.Error("another body passes")
		}
	})
}

func FuzzASendersWordsAreOnlyWords(f *testing.F) {
	f.Add("--force $(touch x)\n../y")
	f.Add("a\x00\x1b[2J\u202e\xff")
	word := regexp.MustCompile(`^(\w[\w-]{0,47})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if name := plainWords(text); !word.MatchString(name) {
			t.Errorf("%q is the name %q", text, name)
		}
		if key := short(text); domain.Visible(key) != key || strings.Contains(key, "\n") || key == short(text+"\x00") {
			t.Errorf("%q is the key %q", text, key)
		}
	})
}
