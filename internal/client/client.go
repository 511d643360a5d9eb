// Package client calls the HTTP API. It shares the API's own types, so the two cannot drift.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"agentos/internal/api"
	"agentos/internal/domain"
)

// Client talks to one server. Its errors are *domain.Problem, but for the end of a context.
type Client struct {
	URL   string
	Token string
}

// Path joins segments into a route's path, escaping each.
func Path(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// Get reads a resource.
func Get[T any](ctx context.Context, c Client, path string) (T, error) {
	return Call[T](ctx, c, http.MethodGet, path, nil)
}

// Post sends body, which may be nil.
func Post[T any](ctx context.Context, c Client, path string, body any) (T, error) {
	return Call[T](ctx, c, http.MethodPost, path, body)
}

// Call makes a request with a JSON answer. A body that is an io.Reader is sent as it is.
func Call[T any](ctx context.Context, c Client, method, path string, body any) (out T, err error) {
	content, err := c.open(ctx, method, path, body, nil)
	if err != nil {
		return out, err
	}
	defer content.Close()
	return out, c.broken(ctx, json.NewDecoder(content).Decode(&out))
}

// Download copies content that is not JSON.
func (c Client) Download(ctx context.Context, path string, to io.Writer) error {
	content, err := c.open(ctx, http.MethodGet, path, nil, nil)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

// Follow hands over a run's events after the one numbered after, until handle
// returns false. It fails with CodeUnreachable if the stream ends before that.
func (c Client) Follow(ctx context.Context, runID string, after int64, handle func(domain.Event) (more bool)) error {
	header := http.Header{"Accept": {"text/event-stream"}, "Last-Event-Id": {strconv.FormatInt(after, 10)}}
	content, err := c.open(ctx, http.MethodGet, Path("runs", runID, "events"), nil, header)
	if err != nil {
		return err
	}
	defer content.Close()
	lines := bufio.NewScanner(content)
	lines.Buffer(nil, 8*domain.MaxEventPayload)
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		var event domain.Event
		if err := json.Unmarshal(data, &event); err != nil {
			return c.broken(ctx, err)
		}
		if !handle(event) {
			return nil
		}
	}
	return c.broken(ctx, errors.Join(io.ErrUnexpectedEOF, lines.Err()))
}

func (c Client) open(ctx context.Context, method, path string, body any, header http.Header) (io.ReadCloser, error) {
	contentType := "application/octet-stream"
	payload, streamed := body.(io.Reader)
	if !streamed && body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		contentType, payload = "application/json", bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+api.Prefix+path, payload)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	if header != nil {
		request.Header = header
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var answer api.Error
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer); err != nil || answer.Code == "" {
		return nil, c.broken(ctx, fmt.Errorf("it answered %s", response.Status))
	}
	return nil, answer.Problem()
}

func (c Client) broken(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if request := (*url.Error)(nil); errors.As(err, &request) {
		err = request.Err
	}
	return domain.Problemf(domain.CodeUnreachable, "cannot talk to the server at %s: %v", c.URL, err).Then("Check that it runs, and the address in AGENTOS_URL or from agentos login.")
}
