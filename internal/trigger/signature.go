package trigger

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // some senders sign with it, and an HMAC does not rest on its collisions
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"agentos/internal/project/catalog"
)

// GitHubHeader marks a delivery that may be as large as GitHub's.
const GitHubHeader = "X-Hub-Signature-256"

// tolerance is that of Standard Webhooks.
const tolerance = 5 * time.Minute

var (
	errUnsigned = errors.New("it is not signed in a way that the trigger takes")
	errMismatch = errors.New("its signature does not match the trigger's secret")
	errStale    = errors.New("its timestamp is missing, or over five minutes off")
)

// verify reports why a delivery does not prove that its sender has the secret, if it does not.
func verify(s catalog.Signature, secret string, header http.Header, body []byte, now time.Time) error {
	if s.Header != "" {
		return verifyHMAC(s, secret, header, body, now)
	}
	takes := func(scheme, name string) bool { return cmp.Or(s.Scheme, scheme) == scheme && header.Get(name) != "" }
	switch {
	case takes("standard", standardwebhooks.HeaderWebhookSignature):
		return verifyStandard(secret, header, body)
	case takes("github", GitHubHeader):
		return verifyHMAC(catalog.Signature{Header: GitHubHeader, Prefix: "sha256="}, secret, header, body, now)
	case !takes("bearer", "Authorization"):
		return errUnsigned
	}
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	// Hashes are compared, so that the time taken does not give the secret's length away.
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(secret))
	if !strings.EqualFold(scheme, "Bearer") || !hmac.Equal(given[:], wanted[:]) {
		return errMismatch
	}
	return nil
}

// verifyStandard takes the key as base64, as the standard has it, and as plain text, as senders do with a secret that is not.
func verifyStandard(secret string, header http.Header, body []byte) error {
	decoded, _ := standardwebhooks.NewWebhook(secret)
	plain, _ := standardwebhooks.NewWebhookRaw([]byte(secret))
	for _, key := range []*standardwebhooks.Webhook{decoded, plain} {
		if key == nil {
			continue
		}
		switch err := key.Verify(body, header); {
		case err == nil:
			return nil
		case errors.Is(err, standardwebhooks.ErrMessageTooOld) || errors.Is(err, standardwebhooks.ErrMessageTooNew):
			return errStale
		}
	}
	return errMismatch
}

var algorithms = map[string]func() hash.Hash{"": sha256.New, "sha256": sha256.New, "sha512": sha512.New, "sha1": sha1.New}

func verifyHMAC(s catalog.Signature, secret string, header http.Header, body []byte, now time.Time) error {
	text, signed := strings.CutPrefix(header.Get(s.Header), s.Prefix)
	if !signed || text == "" {
		return fmt.Errorf("it has no header %s of the form %sSIGNATURE", s.Header, s.Prefix)
	}
	layout, stamp := cmp.Or(s.Signs, "{body}"), header.Get(s.TimestampHeader)
	if s.TimestampHeader != "" {
		if layout = cmp.Or(s.Signs, "{timestamp}.{body}"); now.Sub(timeOf(stamp)).Abs() > tolerance {
			return errStale
		}
	}
	before, after, _ := strings.Cut(layout, "{body}")
	mac := hmac.New(algorithms[s.Algorithm], []byte(secret))
	mac.Write([]byte(strings.ReplaceAll(before, "{timestamp}", stamp)))
	mac.Write(body)
	mac.Write([]byte(strings.ReplaceAll(after, "{timestamp}", stamp)))
	decode := hex.DecodeString
	if s.Encoding == "base64" {
		decode = base64.StdEncoding.DecodeString
	}
	if given, err := decode(text); err != nil || !hmac.Equal(given, mac.Sum(nil)) {
		return errMismatch
	}
	return nil
}

// timeOf reads seconds or milliseconds since 1970, or RFC 3339. Anything else is the zero time.
func timeOf(stamp string) time.Time {
	switch number, err := strconv.ParseInt(stamp, 10, 64); {
	case err != nil:
		at, _ := time.Parse(time.RFC3339, stamp)
		return at
	case number > 1e11:
		return time.UnixMilli(number)
	default:
		return time.Unix(number, 0)
	}
}
