package secret

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"agentos/internal/domain"
)

const (
	googleScope   = "https://www.googleapis.com/auth/cloud-platform"
	googleTimeout = 20 * time.Second
)

var googleResource = regexp.MustCompile(`^projects/\w[\w.:-]*(?:/locations/([a-z0-9-]+))?/secrets/[\w-]+(/versions/[\w-]+)?$`)

// secretManager reads from Google Secret Manager.
type secretManager struct {
	endpoint func(location string) string
	signIn   func() (oauth2.TokenSource, error)

	mu     sync.Mutex
	tokens oauth2.TokenSource // nil until signIn succeeds
}

// newSecretManager uses Application Default Credentials, and looks for them only at the first read.
func newSecretManager() *secretManager {
	return &secretManager{endpoint: googleEndpoint, signIn: func() (oauth2.TokenSource, error) {
		// The source keeps this context for every later refresh.
		return google.DefaultTokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: googleTimeout}), googleScope)
	}}
}

func googleEndpoint(location string) string {
	if location == "" {
		return "https://secretmanager.googleapis.com"
	}
	return "https://secretmanager." + location + ".rep.googleapis.com"
}

func (m *secretManager) read(ctx context.Context, resource string) (string, error) {
	parts := googleResource.FindStringSubmatch(resource)
	if parts == nil {
		return "", domain.Problemf(domain.CodeInvalid, "that is not the name of a Google secret").
			Then("Write projects/PROJECT/secrets/NAME, with /versions/N after it to pin a version.")
	}
	location, version := parts[1], parts[2]
	if version == "" {
		resource += "/versions/latest"
	}
	ctx, cancel := context.WithTimeout(ctx, googleTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.endpoint(location)+"/v1/"+resource+":access", nil)
	if err != nil {
		return "", err
	}
	token, err := m.token()
	if err != nil {
		return "", domain.Problemf(domain.CodeSettings, "the server cannot sign in to Google: %v", err).
			Then("Start it with GOOGLE_APPLICATION_CREDENTIALS set, or run: gcloud auth application-default login.")
	}
	token.SetAuthHeader(request)
	response, err := http.DefaultClient.Do(request)
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	if err != nil {
		return "", domain.Problemf(domain.CodeSettings, "cannot reach Google Secret Manager: %v", err).Then("Check the server's network.")
	}
	defer response.Body.Close()
	return googlePayload(response)
}

func (m *secretManager) token() (*oauth2.Token, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tokens == nil {
		tokens, err := m.signIn()
		if err != nil {
			return nil, err
		}
		m.tokens = tokens
	}
	return m.tokens.Token()
}

func googlePayload(response *http.Response) (string, error) {
	if response.StatusCode != http.StatusOK {
		return "", domain.Problemf(domain.CodeSettings, "Google Secret Manager answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)).
			Then("Check that the secret has an enabled version, and that the server's account has roles/secretmanager.secretAccessor on it.")
	}
	var answer struct {
		Payload struct {
			Data     []byte  `json:"data"`
			Checksum *uint32 `json:"dataCrc32c,string"`
		} `json:"payload"`
	}
	err := json.NewDecoder(io.LimitReader(response.Body, 4*MaxValue)).Decode(&answer)
	data, checksum := answer.Payload.Data, answer.Payload.Checksum
	if err != nil || checksum != nil && *checksum != crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) {
		return "", domain.Problemf(domain.CodeSettings, "the answer of Google Secret Manager is damaged").Then("Try again.")
	}
	return ReadValue(strings.NewReader(string(data)))
}
