package outside

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"agentos/internal/domain"
)

// SignInTimeout is how long a sign-in waits for the operator.
const SignInTimeout = 10 * time.Minute

// signIn is the SDK's authorization code flow, run in the background so that it can span two requests.
type signIn struct {
	abandon context.CancelFunc
	answer  chan *auth.AuthorizationResult

	asking  chan struct{} // closed once address and query are set
	address string        // where the operator is to go
	query   url.Values

	done chan struct{} // closed once err is set
	err  error
}

// BeginSignIn returns the address at which the operator lets AgentOS use a server. Their browser
// is then sent to redirectURL, which must be on loopback. It replaces a sign-in that is unfinished.
func (d *Dialer) BeginSignIn(ctx context.Context, project string, server domain.MCPServer, redirectURL string) (string, error) {
	if server.OAuth == nil {
		return "", domain.Problemf(domain.CodeInvalid, "the MCP server %s has no sign-in", server.Name).Then("Give it oauth in agentos.yml, and run: agentos push")
	}
	if !onLoopback(redirectURL) {
		return "", domain.Problemf(domain.CodeInvalid, "the redirect is not an http address on loopback").Then("Give one such as http://127.0.0.1:8976/callback.")
	}
	life, abandon := context.WithTimeout(context.Background(), SignInTimeout)
	defer context.AfterFunc(ctx, abandon)()
	s := &signIn{abandon: abandon, answer: make(chan *auth.AuthorizationResult), asking: make(chan struct{}), done: make(chan struct{})}
	key := grantKey(project, server.Name)
	go func() {
		defer abandon()
		s.err = signInProblem(server, d.authorize(life, project, server, redirectURL, s))
		d.signIns.CompareAndDelete(key, s)
		close(s.done)
	}()
	select {
	case <-s.done:
		return "", s.err
	case <-s.asking:
	}
	if earlier, replaced := d.signIns.Swap(key, s); replaced {
		earlier.(*signIn).abandon()
	}
	if d.Relay == nil {
		return s.address, nil
	}
	return s.address, d.Relay.offer(life, key, s.query.Get("state"), func(answer url.Values) error {
		return d.finishHere(context.WithoutCancel(life), project, server.Name, answer)
	})
}

// FinishSignIn takes the query with which the browser was sent back, and keeps the tokens that its code buys.
func (d *Dialer) FinishSignIn(ctx context.Context, project, name string, redirect url.Values) error {
	if d.Relay != nil {
		if passed, err := d.Relay.pass(ctx, grantKey(project, name), redirect); passed {
			return err
		}
	}
	return d.finishHere(ctx, project, name, redirect)
}

func (d *Dialer) finishHere(ctx context.Context, project, name string, redirect url.Values) error {
	key := grantKey(project, name)
	found, _ := d.signIns.Load(key)
	s, waits := found.(*signIn)
	if !waits || redirect.Get("state") != s.query.Get("state") || !d.signIns.CompareAndDelete(key, s) {
		return domain.Problemf(domain.CodeConflict, "no sign-in to the MCP server %s waits for this answer", name).Then("Start again with: %s", connectCommand(project, name))
	}
	if redirect.Get("code") == "" {
		s.abandon()
		return domain.Problemf(domain.CodeNoKey, "the sign-in to the MCP server %s was refused: %s", name, domain.Headline(redirect.Get("error")+" "+redirect.Get("error_description"), 300)).
			Then("Start again with: %s", connectCommand(project, name))
	}
	select {
	case s.answer <- &auth.AuthorizationResult{Code: redirect.Get("code"), State: redirect.Get("state"), Iss: redirect.Get("iss")}:
	case <-s.done:
	}
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *Dialer) abandonSignIn(project, name string) {
	if s, waits := d.signIns.LoadAndDelete(grantKey(project, name)); waits {
		s.(*signIn).abandon()
	}
}

func onLoopback(redirectURL string) bool {
	address, err := url.Parse(redirectURL)
	if err != nil || address.Scheme != "http" {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}

// ask hands the address to BeginSignIn, and waits for FinishSignIn.
func (s *signIn) ask(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(args.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("its sign-in page is not a web address")
	}
	s.address, s.query = args.URL, address.Query()
	close(s.asking)
	select {
	case answer := <-s.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *Dialer) authorize(ctx context.Context, project string, server domain.MCPServer, redirectURL string, s *signIn) error {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirectURL, Client: d.oauthClient(server), AuthorizationCodeFetcher: s.ask,
		RequestRefreshToken: true, AcceptUnadvertisedIss: true, // an issuer that is given must still match
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), d.keep(ctx, project, server, s.query.Get("resource"), client, token)
		},
	}
	if scopes := server.OAuth.Scopes; len(scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return append([]string{}, scopes...) }
	}
	if err := d.identify(ctx, project, server, config); err != nil {
		return err
	}
	flow, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, challenge, err := d.challenge(ctx, server) //nolint:bodyclose // it has none
	if err != nil {
		return err
	}
	return flow.Authorize(ctx, request, challenge)
}

// identify names the client that the operator registered, or else has the flow register one.
func (d *Dialer) identify(ctx context.Context, project string, server domain.MCPServer, config *auth.AuthorizationCodeHandlerConfig) error {
	if server.OAuth.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "AgentOS", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return nil
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: server.OAuth.ClientID, Issuer: server.OAuth.Issuer}
	secret, err := d.clientSecret(ctx, project, server)
	if secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
	}
	return err
}

// challenge asks a server how to sign in. One that does not say is looked up at the well-known addresses.
func (d *Dialer) challenge(ctx context.Context, server domain.MCPServer) (*http.Request, *http.Response, error) {
	if _, err := addressOf(server); err != nil {
		return nil, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := d.oauthClient(server).Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	return request, &http.Response{StatusCode: http.StatusUnauthorized, Header: response.Header, Body: http.NoBody}, nil
}

// keep replaces a server's sign-in.
func (d *Dialer) keep(ctx context.Context, project string, server domain.MCPServer, resource string, client *oauth2.Config, token *oauth2.Token) error {
	kept, unlock, err := d.keeping(ctx, project, server.Name)
	if err != nil {
		return err
	}
	defer unlock()
	if err := kept.forget(ctx); err != nil {
		return err
	}
	if server.OAuth.ClientID == "" {
		if err := kept.put(ctx, partClientSecret, client.ClientSecret); err != nil {
			return err
		}
	}
	return kept.save(ctx, grant{
		Terms: termsOf(server), Resource: resource, TokenURL: client.Endpoint.TokenURL, ClientID: client.ClientID, AuthStyle: client.Endpoint.AuthStyle,
	}, token)
}

func signInProblem(server domain.MCPServer, err error) error {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*domain.Problem](err); ok {
		return problem
	}
	return domain.Problemf(domain.CodeUnreachable, "cannot sign in to the MCP server %s: %s", server.Name, oauthFailure(err)).
		Then("Check its url in agentos.yml. If it does not register clients by itself, register one and give its oauth.clientId.")
}
