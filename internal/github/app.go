package github

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// app mints a GitHub App's tokens, each for one repository.
type app struct {
	api         *gh.Client // signed with the App's key
	owner, name string
	redactor    *redact.Redactor

	mu      sync.Mutex
	current *gh.InstallationToken
}

func (r *Repo) appID() string { return strconv.FormatInt(r.Config.App, 10) }

func (r *Repo) newApp(privateKey string, redactor *redact.Redactor) (*app, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(privateKey))
	if err != nil {
		return nil, domain.Problemf(domain.CodeRepository, "the secret %s is not an App's private key", r.Config.AppKey).
			Then("Store the .pem file from the App's settings, with: agentos secret set %s <FILE", r.Config.AppKey)
	}
	issuer := r.appID()
	api, err := r.client(func(context.Context) (string, error) {
		// GitHub takes ten minutes at most, by a clock that may differ from ours.
		now := time.Now()
		return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer: issuer, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
		}).SignedString(key)
	})
	return &app{api: api, owner: r.owner, name: r.name, redactor: redactor}, err
}

// tokenMargin leaves a token time enough for the longest push.
const tokenMargin = 15 * time.Minute

func (a *app) token(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Until(a.current.GetExpiresAt().Time) < tokenMargin {
		installation, _, err := a.api.Apps.GetRepositoryInstallation(ctx, a.owner, a.name)
		if err != nil {
			return "", err
		}
		if a.current, _, err = a.api.Apps.CreateInstallationToken(ctx, installation.GetID(), &gh.InstallationTokenOptions{Repositories: []string{a.name}}); err != nil {
			return "", err
		}
		a.redactor.Add(a.current.GetToken())
	}
	return a.current.GetToken(), nil
}

func (a *app) login(ctx context.Context) (string, error) {
	self, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return "", err
	}
	return self.GetSlug() + "[bot]", nil
}
