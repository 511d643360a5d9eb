package notify

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/SherClockHolmes/webpush-go"

	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

const keyName = "push"

var urlSafe = base64.RawURLEncoding

// refusal is an answer that another try would get again.
type refusal struct{ error }

// PublicKey is what browsers subscribe with. The pair is made on first use.
func (s *Service) PublicKey(ctx context.Context) (string, error) {
	_, public, err := s.keys(ctx)
	return public, err
}

func (s *Service) keys(ctx context.Context) (private, public string, err error) {
	s.makingKey.Lock()
	defer s.makingKey.Unlock()
	unlock, err := s.Vault.Exclusive(ctx, keyName)
	if err != nil {
		return "", "", err
	}
	defer unlock()
	private, err = s.Vault.Value(ctx, secret.Own, keyName)
	if domain.HasCode(err, domain.CodeNotFound) {
		var key *ecdh.PrivateKey
		if key, err = ecdh.P256().GenerateKey(rand.Reader); err == nil {
			private = urlSafe.EncodeToString(key.Bytes())
			err = s.Vault.Put(ctx, secret.Own, keyName, private)
		}
	}
	if err != nil {
		return "", "", err
	}
	key, err := ecdh.P256().NewPrivateKey(decoded(private))
	if err != nil {
		return "", "", err
	}
	return private, urlSafe.EncodeToString(key.PublicKey().Bytes()), nil
}

// decoded is empty for text that is not base64url.
func decoded(text string) []byte {
	raw, err := urlSafe.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return nil
	}
	return raw
}

// Subscribe checks a browser's subscription, and gives it to a device.
func (s *Service) Subscribe(ctx context.Context, deviceID string, to store.Subscription) error {
	const next = "Send what the browser's PushSubscription.toJSON() gives."
	if address, valid := domain.WebAddress(to.Endpoint); !valid || address.Scheme != "https" {
		return domain.Problemf(domain.CodeInvalid, "the endpoint is not an https address").Then(next)
	}
	if _, err := ecdh.P256().NewPublicKey(decoded(to.Key)); err != nil || len(decoded(to.Auth)) != 16 {
		return domain.Problemf(domain.CodeInvalid, "the subscription's keys are not valid").Then(next)
	}
	return s.Store.Subscribe(ctx, deviceID, to)
}

// push drops a subscription that its service no longer knows. No error holds the endpoint, which is a credential.
func (s *Service) push(ctx context.Context, to store.Subscription, m Message) error {
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	// The topic lets a service that still holds the message replace it, should a crash make us send it twice.
	options := &webpush.Options{HTTPClient: s.Client, Subscriber: s.PublicURL(), Topic: domain.Hash(m.Tag)[:32], TTL: int(lasts.Seconds()), Urgency: webpush.UrgencyNormal}
	if m.urgent {
		options.Urgency = webpush.UrgencyHigh
	}
	// Services want a contact, and some refuse one at localhost.
	if !strings.HasPrefix(options.Subscriber, "https:") {
		options.Subscriber = "agentos@example.com"
	}
	if options.VAPIDPrivateKey, options.VAPIDPublicKey, err = s.keys(ctx); err != nil {
		return err
	}
	answer, err := webpush.SendNotificationWithContext(ctx, payload, &webpush.Subscription{Endpoint: to.Endpoint, Keys: webpush.Keys{Auth: to.Auth, P256dh: to.Key}}, options)
	if request := (*url.Error)(nil); errors.As(err, &request) {
		return request.Err
	} else if err != nil {
		return refusal{err}
	}
	defer answer.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(answer.Body, 200)) // the status says enough
	err = fmt.Errorf("its push service answered %d %s", answer.StatusCode, strings.TrimSpace(string(said)))
	switch status := answer.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return refusal{errors.Join(errors.New("its subscription has ended; turn notifications on again there"), s.Store.Subscribe(ctx, "", to))}
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return err
	}
	return refusal{err}
}
