package outsidetest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The client that an Authority knows without registration.
const (
	ClientID     = "registered-by-hand"
	ClientSecret = "made-up-client-secret-Xk29"
)

// Authority is an MCP server with the tool whoami, behind an authorization server that
// consents to everything. It follows RFCs 6749, 7591, 7636, 8414, 8707, 9207 and 9728. It
// rotates refresh tokens, and ends every grant when one is used twice.
type Authority struct {
	URL    string // of the MCP server
	issuer string

	mu        sync.Mutex // guards the rest
	redirects map[string][]string
	codes     map[string]url.Values // the request that each answers
	refresh   map[string]url.Values
	access    map[string]string // the scope of each
	issued    []string
	refreshes int
	lifetime  int
	down      bool
}

// NewAuthority runs both servers, on two ports of loopback, until the test ends.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{redirects: map[string][]string{}, codes: map[string]url.Values{}, refresh: map[string]url.Values{}, access: map[string]string{}, lifetime: 3600}
	issuing, serving := http.NewServeMux(), http.NewServeMux()
	issuer, resource := httptest.NewServer(issuing), httptest.NewServer(serving)
	t.Cleanup(func() { issuer.Close(); resource.Close() })
	a.issuer, a.URL = issuer.URL, resource.URL+"/mcp"

	issuing.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{
			"issuer": a.issuer, "authorization_endpoint": a.issuer + "/consent", "token_endpoint": a.issuer + "/tokens", "registration_endpoint": a.issuer + "/clients",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
			"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"}, "authorization_response_iss_parameter_supported": true,
		})
	})
	issuing.HandleFunc("POST /clients", a.register)
	issuing.HandleFunc("GET /consent", a.consent)
	issuing.HandleFunc("POST /tokens", a.token)
	serving.HandleFunc("GET /about", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"resource": a.URL, "authorization_servers": []string{a.issuer}, "scopes_supported": []string{"read"}})
	})
	tools := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "whoami", Description: "Tell the token's scope.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			scope, _ := a.scopeOf(request.Extra.Header)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: scope}}}, nil, nil
		})
	guarded := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true})
	serving.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if _, valid := a.scopeOf(r.Header); valid {
			guarded.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+resource.URL+`/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	return a
}

// Consent plays the browser at a sign-in page, and returns the address to which it is sent back.
func Consent(t testing.TB, page string) *url.URL {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, page, nil)
	must(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	back, err := response.Location()
	must(t, err)
	return back
}

func (a *Authority) lock() (unlock func()) { a.mu.Lock(); return a.mu.Unlock }

// Expire voids every access token.
func (a *Authority) Expire() { defer a.lock()(); clear(a.access) }

// Revoke ends every grant.
func (a *Authority) Revoke() { defer a.lock()(); clear(a.access); clear(a.refresh) }

// SetDown makes the token endpoint fail, or work again.
func (a *Authority) SetDown(down bool) { defer a.lock()(); a.down = down }

// SetLifetime sets the expires_in of new tokens. They stay valid regardless.
func (a *Authority) SetLifetime(seconds int) { defer a.lock()(); a.lifetime = seconds }

// Refreshes counts the refresh tokens that were redeemed.
func (a *Authority) Refreshes() int { defer a.lock()(); return a.refreshes }

// Issued returns every token so far.
func (a *Authority) Issued() []string { defer a.lock()(); return slices.Clone(a.issued) }

func (a *Authority) scopeOf(header http.Header) (scope string, valid bool) {
	defer a.lock()()
	scope, valid = a.access[strings.TrimPrefix(header.Get("Authorization"), "Bearer ")]
	return scope, valid
}

func (a *Authority) register(w http.ResponseWriter, r *http.Request) {
	defer a.lock()()
	var client struct {
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || !slices.Contains(client.Grants, "refresh_token") {
		answer(w, http.StatusBadRequest, object{"error": "invalid_client_metadata"})
		return
	}
	id := rand.Text()
	a.redirects[id] = client.Redirects
	answer(w, http.StatusCreated, object{"client_id": id, "redirect_uris": client.Redirects, "token_endpoint_auth_method": "none"})
}

func (a *Authority) consent(w http.ResponseWriter, r *http.Request) {
	defer a.lock()()
	asked := r.URL.Query()
	known := asked.Get("client_id") == ClientID || slices.Contains(a.redirects[asked.Get("client_id")], asked.Get("redirect_uri"))
	if !known || asked.Get("response_type") != "code" || asked.Get("code_challenge_method") != "S256" || asked.Get("resource") != a.URL || asked.Get("state") == "" {
		answer(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	code := rand.Text()
	a.codes[code] = asked
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {a.issuer}}.Encode(), http.StatusFound)
}

func (a *Authority) token(w http.ResponseWriter, r *http.Request) {
	defer a.lock()()
	client, secret, basic := r.BasicAuth()
	if !basic {
		client = r.PostFormValue("client_id")
	}
	switch {
	case a.down:
		answer(w, http.StatusServiceUnavailable, object{})
		return
	case client == ClientID && secret != ClientSecret:
		answer(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	case r.PostFormValue("resource") != a.URL:
		answer(w, http.StatusBadRequest, object{"error": "invalid_target"})
		return
	}
	asked := a.redeem(r.PostForm)
	if asked == nil || asked.Get("client_id") != client {
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	a.access[access], a.refresh[refresh], a.issued = asked.Get("scope"), asked, append(a.issued, access, refresh)
	answer(w, http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": a.lifetime})
}

// redeem uses up a code or a refresh token, and returns what was consented to, or nil.
func (a *Authority) redeem(form url.Values) url.Values {
	switch form.Get("grant_type") {
	case "authorization_code":
		asked, digest := a.codes[form.Get("code")], sha256.Sum256([]byte(form.Get("code_verifier")))
		delete(a.codes, form.Get("code"))
		if asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(digest[:]) && asked.Get("redirect_uri") == form.Get("redirect_uri") {
			return asked
		}
	case "refresh_token":
		if asked, valid := a.refresh[form.Get("refresh_token")]; valid {
			delete(a.refresh, form.Get("refresh_token"))
			a.refreshes++
			return asked
		}
		clear(a.access)
		clear(a.refresh)
	}
	return nil
}

type object map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may be gone
}
