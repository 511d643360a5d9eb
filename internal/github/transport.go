package github

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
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
