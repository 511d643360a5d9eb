package github

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// maxAnswer bounds one answer of the API, and maxCached all that are kept of one repository.
const (
	maxAnswer = 16 << 20
	maxCached = 16 << 20
)

// transport adds the token to requests for the API's own host, and makes every GET a conditional one.
// GitHub does not count an answer of 304 against the rate limit, which is what makes polling cheap.
type transport struct {
	base  *url.URL
	token func(context.Context) (string, error)

	mu     sync.Mutex
	cache  map[string]cached
	weight int
}

type cached struct {
	header http.Header
	body   []byte
}

func newTransport(base string, token func(context.Context) (string, error)) (*transport, error) {
	parsed, err := url.Parse(base)
	return &transport{base: parsed, token: token, cache: map[string]cached{}}, err
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.base.Scheme || request.URL.Host != t.base.Host {
		return nil, errors.New("the API leads to another host")
	}
	token, err := t.token(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	key := request.Method + request.URL.String() + request.Header.Get("Accept")
	t.mu.Lock()
	known, found := t.cache[key]
	t.mu.Unlock()
	if found {
		request.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	switch {
	case found && response.StatusCode == http.StatusNotModified:
		header := known.header.Clone()
		maps.Copy(header, response.Header)
		response.StatusCode, response.Header, body = http.StatusOK, header, known.body
	case request.Method == http.MethodGet && response.StatusCode == http.StatusOK && response.Header.Get("ETag") != "":
		t.keep(key, cached{response.Header.Clone(), body})
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t *transport) keep(key string, answer cached) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.weight += len(answer.body) - len(t.cache[key].body); t.weight > maxCached {
		clear(t.cache)
		t.weight = len(answer.body)
	}
	t.cache[key] = answer
}

// Limited returns when a rate limit that err reports is lifted.
func Limited(err error, now time.Time) (until time.Time, limited bool) {
	if primary, is := errors.AsType[*gh.RateLimitError](err); is {
		return primary.Rate.Reset.Add(time.Second), true
	}
	secondary, is := errors.AsType[*gh.AbuseRateLimitError](err)
	if is && secondary.RetryAfter != nil {
		return now.Add(*secondary.RetryAfter), true
	}
	return now.Add(time.Minute), is || statusOf(err) == http.StatusTooManyRequests
}

// Passing reports a failure that may be gone in a moment.
func Passing(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	return statusOf(err) >= http.StatusInternalServerError || unanswered && statusOf(err) == 0
}

func statusOf(err error) int {
	if answer, is := errors.AsType[*gh.ErrorResponse](err); is && answer.Response != nil {
		return answer.Response.StatusCode
	}
	return 0
}

// said returns GitHub's own words in an error.
func said(err error) string {
	answer, is := errors.AsType[*gh.ErrorResponse](err)
	if !is {
		return ""
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		words = append(words, strings.TrimSpace(detail.Message+" "+detail.Field))
	}
	return domain.Headline(strings.Join(words, ": "), 300)
}

// Explain makes a Problem of a failure of the API.
func Explain(err error) error {
	until, limited := Limited(err, time.Now())
	switch status := statusOf(err); {
	case err == nil || errors.As(err, new(*domain.Problem)) || errors.Is(err, context.Canceled):
		return err
	case limited:
		return domain.Problemf(domain.CodeTooMany, "GitHub's rate limit is used up").Then("Try again after %s.", until.UTC().Format(time.RFC3339))
	case status == http.StatusUnauthorized:
		return domain.Problemf(domain.CodeRepository, "GitHub does not take the credential: %s", said(err)).Then("Store a new one with: agentos secret set NAME")
	case status == http.StatusForbidden || status == http.StatusNotFound:
		request := errorRequest(err)
		return domain.Problemf(domain.CodeRepository, "GitHub answers %s with %d: %s", request, status, said(err)).
			Then("Check that it exists, and that the credential has the permissions in docs/github.md.")
	case status != 0:
		return domain.Problemf(domain.CodeRepository, "GitHub answers %s with %d: %s", errorRequest(err), status, said(err)).Then("Look at the repository on GitHub.")
	}
	// The address would differ from one failure to the next.
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	return domain.Problemf(domain.CodeUnreachable, "GitHub gave no usable answer: %v", err).Then("Check the network, and the repository's github.api.")
}

func errorRequest(err error) string {
	answer, _ := errors.AsType[*gh.ErrorResponse](err)
	if request := answer.Response.Request; request != nil {
		return request.Method + " " + request.URL.Path
	}
	return "a request"
}

// Gone reports that what was asked for has been deleted, or never was.
func Gone(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}
