package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"agentos/internal/domain"
)

// maxAnswer bounds an engine's answer. It holds a list of many thousands of Pods.
const maxAnswer = 256 << 20

// API calls an engine's JSON API. The few calls that the targets make are not worth
// the engines' own clients, which would add 8 MB and 45 modules to the program.
type API struct {
	Client *http.Client
	URL    string
}

// Refusal is an engine's answer with a status of 400 or more.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refused reports whether err is a Refusal with the status.
func Refused(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

// Send returns the body of an answer that is no Refusal. A body to send is an io.Reader, or else JSON.
func (a API) Send(ctx context.Context, method, path string, body any, header http.Header) (io.ReadCloser, error) {
	content, raw := body.(io.Reader)
	if !raw && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content, header = bytes.NewReader(encoded), http.Header{"Content-Type": {"application/json"}}
	}
	request, err := http.NewRequestWithContext(ctx, method, a.URL+path, content)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := a.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusBadRequest {
		return response.Body, nil
	}
	return nil, ReadRefusal(response)
}

// ReadRefusal closes the response's body.
func ReadRefusal(response *http.Response) error {
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 8<<10))
	var answer struct{ Message string }
	_ = json.Unmarshal(text, &answer)
	return &Refusal{response.StatusCode, domain.Headline(cmp.Or(answer.Message, strings.TrimSpace(string(text)), response.Status), 1000)}
}

// Call is Send with the answer decoded into result, unless that is nil.
func (a API) Call(ctx context.Context, method, path string, body, result any) error {
	answer, err := a.Send(ctx, method, path, body, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	if result == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(answer, maxAnswer))
		return err
	}
	return json.NewDecoder(io.LimitReader(answer, maxAnswer)).Decode(result)
}

// Delete takes something that is missing for deleted.
func (a API) Delete(ctx context.Context, path string) error {
	if err := a.Call(ctx, http.MethodDelete, path, nil, nil); !Refused(err, http.StatusNotFound) {
		return err
	}
	return nil
}

// Explain gives an engine's failure a next step, unless it has one or ctx has ended.
func Explain(ctx context.Context, err error, doing, next string) error {
	if problem, ok := errors.AsType[*domain.Problem](err); ok {
		return problem
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	code := domain.CodeUnreachable
	if _, refused := errors.AsType[*Refusal](err); refused {
		code = domain.CodeNoIsolation
	}
	return domain.Problemf(code, "cannot %s: %v", doing, err).Then("%s", next)
}
