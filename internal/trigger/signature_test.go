package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"testing"
	"time"

	"agentos/internal/project/catalog"
)

func mac(algorithm func() hash.Hash, key, text string) []byte {
	signer := hmac.New(algorithm, []byte(key))
	signer.Write([]byte(text))
	return signer.Sum(nil)
}

func TestEachSchemeTakesItsOwnSignatureAndNoOther(t *testing.T) {
	const body, rawKey = `{"a":1}`, "made-up-key-bytes"
	now, secret := time.Now(), "whsec_"+base64.StdEncoding.EncodeToString([]byte(rawKey))
	standard := func(key string) func(time.Time) []string {
		return func(at time.Time) []string {
			signature := base64.StdEncoding.EncodeToString(mac(sha256.New, key, fmt.Sprint("m1.", at.Unix(), ".", body)))
			return []string{"webhook-id", "m1", "webhook-timestamp", fmt.Sprint(at.Unix()), "webhook-signature", "v1,old v1," + signature}
		}
	}
	for name, c := range map[string]struct {
		config      catalog.Signature
		sign        func(at time.Time) []string
		timed, body bool // the signature covers these
	}{
		"standard":                {sign: standard(rawKey), timed: true, body: true},
		"standard with plain key": {sign: standard(secret), timed: true, body: true},
		"github": {body: true, sign: func(time.Time) []string {
			return []string{GitHubHeader, "sha256=" + hex.EncodeToString(mac(sha256.New, secret, body))}
		}},
		"bearer": {sign: func(time.Time) []string { return []string{"Authorization", "Bearer " + secret} }},
		"base64": {body: true, config: catalog.Signature{Header: "X-Sig", Algorithm: "sha512", Encoding: "base64"}, sign: func(time.Time) []string {
			return []string{"X-Sig", base64.StdEncoding.EncodeToString(mac(sha512.New, secret, body))}
		}},
		"timestamped": {timed: true, body: true, config: catalog.Signature{Header: "X-Sig", Prefix: "v0=", TimestampHeader: "X-At", Signs: "v0:{timestamp}:{body}"}, sign: func(at time.Time) []string {
			return []string{"X-At", fmt.Sprint(at.Unix()), "X-Sig", "v0=" + hex.EncodeToString(mac(sha256.New, secret, fmt.Sprint("v0:", at.Unix(), ":", body)))}
		}},
	} {
		try := func(what string, passes bool, config catalog.Signature, secret, body string, pairs []string) {
			header := http.Header{}
			for i := 0; i < len(pairs); i += 2 {
				header.Set(pairs[i], pairs[i+1])
			}
			if err := verify(config, secret, header, []byte(body), now); (err == nil) != passes {
				t.Errorf("%s, %s: %v", name, what, err)
			}
		}
		try("as signed", true, c.config, secret, body, c.sign(now))
		try("another secret", false, c.config, "whsec_b3RoZXI=", body, c.sign(now))
		try("another body", !c.body, c.config, secret, body+" ", c.sign(now))
		try("an hour old", !c.timed, c.config, secret, body, c.sign(now.Add(-time.Hour)))
		try("unsigned", false, c.config, secret, body, nil)
		try("where only GitHub's is taken", name == "github", catalog.Signature{Scheme: "github"}, secret, body, c.sign(now))
	}
}
