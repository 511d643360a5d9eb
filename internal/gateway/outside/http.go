package outside

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

const maxRedirects = 5

// openHTTP tries streamable HTTP, and then the older transport over server-sent events.
func (d *Dialer) openHTTP(ctx context.Context, project string, server domain.MCPServer) (*session, error) {
	address, err := addressOf(server)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	client := &http.Client{Transport: &endpoint{dialer: d, project: project, server: server, address: address}}
	streamable := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 2, MaxEventSize: maxAnswer}
	s, err := handshake(ctx, streamable, "", func() {})
	if _, worded := errors.AsType[*domain.Problem](err); err == nil || worded {
		return s, err
	}
	older := &mcp.SSEClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxAnswer}
	if s, olderErr := handshake(ctx, watched{Transport: older}, lastWithHandshake, func() {}); olderErr == nil {
		return s, nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return nil, err
}

func addressOf(server domain.MCPServer) (*url.URL, error) {
	address, valid := domain.WebAddress(server.URL)
	if !valid {
		return nil, domain.Problemf(domain.CodeInvalid, "the url of the MCP server %s is not an http or https address without a user name", server.Name).
			Then("Correct it in agentos.yml.")
	}
	return address, nil
}

// endpoint carries a session's requests. It adds the credential, keeps them
// within the server's origin, and makes every decision to send one again.
type endpoint struct {
	dialer  *Dialer
	project string
	server  domain.MCPServer
	address *url.URL
	moved   atomic.Pointer[url.URL] // where address redirects to, such as itself with a slash
}

func (e *endpoint) RoundTrip(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	body, err := drain(request)
	if err != nil {
		return nil, err
	}
	var call *delivery
	if gjson.GetBytes(body, "method").Str == methodCall {
		call = deliveryOf(request.Context())
	}
	atAddress := request.URL.String() == e.address.String()
	if atAddress {
		request.URL = cmp.Or(e.moved.Load(), e.address)
	}
	for redirects := 0; ; redirects++ {
		if request.URL.Scheme != e.address.Scheme || !strings.EqualFold(request.URL.Host, e.address.Host) {
			return nil, domain.Problemf(domain.CodeUnreachable, "the MCP server %s points to another origin, %s://%s", e.server.Name, request.URL.Scheme, request.URL.Host).
				Then("If you trust that, make it the server's url in agentos.yml.")
		}
		response, err := e.authorized(request, body, call)
		if err != nil {
			return nil, err
		}
		if response.StatusCode/100 != 3 {
			if atAddress {
				e.moved.Store(request.URL)
			}
			return response, nil
		}
		_ = response.Body.Close()
		next, err := request.URL.Parse(response.Header.Get("Location"))
		if err != nil || call != nil || redirects == maxRedirects {
			return nil, fmt.Errorf("it answered with a redirect (%d) that cannot be followed", response.StatusCode)
		}
		request.URL = next
	}
}

func drain(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
}

// authorized sends a request with the credential as it is now. After a 401, it tries once more if there is a newer one.
func (e *endpoint) authorized(request *http.Request, body []byte, call *delivery) (*http.Response, error) {
	var rejected string
	for tries := range 2 {
		credential, err := e.dialer.credential(request.Context(), e.project, e.server, rejected)
		if err != nil {
			return nil, err
		}
		if tries > 0 && credential == rejected {
			break
		}
		response, err := e.send(request, body, credential, call)
		if err != nil {
			return nil, err
		}
		switch response.StatusCode {
		case http.StatusUnauthorized:
			_ = response.Body.Close()
			rejected = credential
		case http.StatusForbidden:
			return nil, notLetIn(e.project, e.server, complaint(response))
		default:
			if call != nil && response.StatusCode >= http.StatusBadRequest && !wantsHeaders(response) {
				return nil, errors.New("it answered " + complaint(response))
			}
			return response, nil
		}
	}
	return nil, notLetIn(e.project, e.server, "401 Unauthorized")
}

// failureBody reads the start of a response that is a failure, and leaves a copy that needs no closing.
func failureBody(response *http.Response) []byte {
	said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status alone will do
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(said))
	return said
}

// wantsHeaders reports whether a call was turned away for lack of headers that mirror
// its arguments. The SDK then reads the tool's definition, and adds them.
func wantsHeaders(response *http.Response) bool {
	return response.StatusCode == http.StatusBadRequest && gjson.GetBytes(failureBody(response), "error.code").Int() == mcp.CodeHeaderMismatch
}

// complaint consumes a response that is a failure, and describes it.
func complaint(response *http.Response) string {
	said := failureBody(response)
	text := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if reason := cmp.Or(gjson.GetBytes(said, "error.message").Str, gjson.GetBytes(said, "error_description").Str); reason != "" {
		text += ": " + domain.Headline(reason, 1000)
	}
	return text
}

// send sends a request once, and notes what became of it if it is a call.
func (e *endpoint) send(template *http.Request, body []byte, credential string, call *delivery) (*http.Response, error) {
	request, transmit := template.Clone(template.Context()), e.dialer.anywhere.RoundTrip
	if credential != "" {
		transmit = e.dialer.sendSecretly
		if e.server.Header != "" && e.server.OAuth == nil {
			request.Header.Set(e.server.Header, credential)
		} else {
			request.Header.Set("Authorization", "Bearer "+credential)
		}
	}
	payload := &payload{content: bytes.NewReader(body)}
	if len(body) > 0 {
		request.Body = io.NopCloser(payload)
	}
	if call != nil {
		request.GetBody = nil // with it, net/http repeats requests on its own
	}
	response, err := transmit(request)
	if err != nil {
		if call != nil && !payload.withdraw() {
			call.mayHaveRun.Store(true)
		}
		return nil, err
	}
	switch {
	case call == nil:
	case turnedAway(response.StatusCode):
		call.status.Store(int32(response.StatusCode))
	default:
		call.mayHaveRun.Store(true)
	}
	// A GET is a stream that may last for the session. The SDK bounds each of its events.
	if request.Method != http.MethodGet || response.StatusCode != http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, nil
}

// turnedAway reports whether a status says that a request took no effect. Proxies use 408 and 499 for giving up midway.
func turnedAway(status int) bool {
	return status/100 == 4 && status != http.StatusRequestTimeout && status != 499
}

// payload is a request's body that can be taken back until its first byte is read.
type payload struct {
	content io.Reader
	state   atomic.Int32
}

const (
	unread int32 = iota
	begun
	withdrawn
)

func (p *payload) Read(to []byte) (int, error) {
	if p.state.CompareAndSwap(unread, begun); p.state.Load() == withdrawn {
		return 0, io.ErrClosedPipe
	}
	return p.content.Read(to)
}

// withdraw reports whether it is certain that no byte was, or will be, sent.
func (p *payload) withdraw() bool { return p.state.CompareAndSwap(unread, withdrawn) }
