// Package notifytest is a push service and the browser behind it, written from RFC 8030, 8291 and 8292.
package notifytest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/notify"
	"agentos/internal/store"
)

var urlSafe = base64.RawURLEncoding

// Service holds one subscription.
type Service struct {
	*httptest.Server
	store.Subscription
	// Received has each push that was accepted, decrypted.
	Received chan notify.Message
	// Status, unless it is zero, answers every push in place of accepting it.
	Status atomic.Int64

	senderKey string
	key       *ecdh.PrivateKey
	auth      []byte
}

// New subscribes to the pushes of the sender with the public key. A push that breaks the protocol fails the test.
func New(t testing.TB, senderKey string) *Service {
	s := &Service{Received: make(chan notify.Message, 100), senderKey: senderKey, key: must(ecdh.P256().GenerateKey(rand.Reader)), auth: []byte(rand.Text()[:16])}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := s.Status.Load(); status != 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(int(status))
			return
		}
		message, err := s.accept(r)
		if err != nil {
			t.Errorf("the push service refuses: %v", err)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		s.Received <- message
		w.WriteHeader(http.StatusCreated)
	}))
	t.Cleanup(s.Close)
	s.Subscription = store.Subscription{Endpoint: s.URL + "/push/" + rand.Text(), Key: urlSafe.EncodeToString(s.key.PublicKey().Bytes()), Auth: urlSafe.EncodeToString(s.auth)}
	return s
}

var (
	vapid = regexp.MustCompile(`^vapid t=(([\w-]+)\.([\w-]+))\.([\w-]{86}), k=([\w-]+)$`)
	topic = regexp.MustCompile(`^[\w-]{0,32}$`)
)

func (s *Service) accept(r *http.Request) (message notify.Message, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil || len(body) > 4096 || r.Header.Get("Content-Encoding") != "aes128gcm" || r.Header.Get("TTL") == "" || !topic.MatchString(r.Header.Get("Topic")) {
		return message, errors.New("it is no push message")
	}
	if err := s.identify(r.Header.Get("Authorization")); err != nil {
		return message, err
	}
	// A salt, the record's size, and the sender's key for this message.
	salt, theirs, sealed := body[:16], body[21:21+body[20]], body[21+body[20]:]
	shared := must(s.key.ECDH(must(ecdh.P256().NewPublicKey(theirs))))
	secret := must(hkdf.Key(sha256.New, shared, s.auth, "WebPush: info\x00"+string(s.key.PublicKey().Bytes())+string(theirs), 32))
	key := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: aes128gcm\x00", 16))
	nonce := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: nonce\x00", 12))
	padded, err := must(cipher.NewGCM(must(aes.NewCipher(key)))).Open(nil, nonce, sealed, nil)
	if err != nil {
		return message, err
	}
	return message, json.Unmarshal(bytes.TrimSuffix(bytes.TrimRight(padded, "\x00"), []byte{2}), &message)
}

func (s *Service) identify(authorization string) error {
	parts := vapid.FindStringSubmatch(authorization)
	if parts == nil || parts[5] != s.senderKey {
		return errors.New("it is not from the sender that was subscribed to")
	}
	key := must(ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must(urlSafe.DecodeString(s.senderKey))))
	signed, signature := sha256.Sum256([]byte(parts[1])), must(urlSafe.DecodeString(parts[4]))
	if !ecdsa.Verify(key, signed[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
		return errors.New("its signature is wrong")
	}
	var claims struct {
		Aud, Sub string
		Exp      int64
	}
	err := json.Unmarshal(must(urlSafe.DecodeString(parts[3])), &claims)
	contact := strings.HasPrefix(claims.Sub, "https://") || strings.HasPrefix(claims.Sub, "mailto:") && strings.Count(claims.Sub, ":") == 1
	if left := time.Until(time.Unix(claims.Exp, 0)); err != nil || claims.Aud != s.URL || !contact || left <= 0 || left > 24*time.Hour {
		return errors.New("its claims are wrong")
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
