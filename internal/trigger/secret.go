package trigger

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/secret"
)

// previousSuffix names the secret that holds a trigger's old one after a rotation.
const previousSuffix = ".previous"

func (j job) rotation() time.Duration { return cmp.Or(j.Rotation.Std(), 24*time.Hour) }

// authenticate tries the trigger's secret, and then the one before it while that still holds.
func (s *Service) authenticate(ctx context.Context, j job, header http.Header, body []byte) error {
	value, err := s.Vault.Value(ctx, j.id.Project, j.Secret)
	if err != nil {
		return err
	}
	if err = verify(j.Signature, value, header, body, s.Now()); !errors.Is(err, errMismatch) {
		return err
	}
	if _, until, _ := s.secrets(ctx, j); !until.IsZero() { // what cannot be read does not hold
		if previous, readErr := s.Vault.Value(ctx, j.id.Project, j.Secret+previousSuffix); readErr == nil {
			return verify(j.Signature, previous, header, body, s.Now())
		}
	}
	return err
}

// secrets reports whether a trigger has its secret, and until when the one before holds, if it still does.
func (s *Service) secrets(ctx context.Context, j job) (set bool, until time.Time, err error) {
	refs, err := s.Vault.List(ctx, j.id.Project)
	for _, ref := range refs {
		if end := ref.UpdatedAt.Add(j.rotation()); ref.Name == j.Secret+previousSuffix && end.After(s.Now()) {
			until = end
		}
	}
	return slices.ContainsFunc(refs, func(ref secret.Ref) bool { return ref.Name == j.Secret }), until, err
}

// Rotate gives a trigger a new secret, and returns it. An empty value is made up, in the form of Standard Webhooks.
// With overlap the old secret holds for a while, so that no delivery is lost before the sender has the new one.
func (s *Service) Rotate(ctx context.Context, id domain.SourceID, value string, overlap bool) (string, error) {
	j, err := s.define(ctx, id)
	if err != nil {
		return "", err
	}
	if on := j.catalog.Repos[j.GitHub.Repo].GitHub; on != nil {
		if j.Secret = cmp.Or(j.Secret, on.WebhookSecret); j.Secret == "" {
			return "", domain.Problemf(domain.CodeConflict, "the trigger has no webhook, and only polls").Then("Name a secret as github.webhookSecret of its repository.")
		}
	}
	if value == "" {
		key := make([]byte, 32)
		_, _ = rand.Read(key) // it never fails
		value = "whsec_" + base64.StdEncoding.EncodeToString(key)
	}
	set, until, err := s.secrets(ctx, j)
	switch {
	case err == nil && set && overlap:
		var old string
		if old, err = s.Vault.Value(ctx, id.Project, j.Secret); err == nil && old != value {
			_, err = s.Vault.Set(ctx, id.Project, j.Secret+previousSuffix, secret.Setting{Value: old, Purpose: "webhook"})
		}
	case err == nil && !until.IsZero():
		err = s.Vault.Delete(ctx, id.Project, j.Secret+previousSuffix)
	}
	if err == nil {
		_, err = s.Vault.Set(ctx, id.Project, j.Secret, secret.Setting{Value: value, Purpose: "webhook"})
	}
	return value, err
}
