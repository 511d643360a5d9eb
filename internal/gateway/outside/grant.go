package outside

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"agentos/internal/domain"
	"agentos/internal/secret"
)

// A sign-in is kept in the vault in parts, so that the redactor learns each token by itself.
const (
	partGrant        = "grant" // written last and deleted first: the rest counts only with it
	partAccessToken  = "access"
	partRefreshToken = "refresh"
	partClientSecret = "client" // from dynamic registration
)

const (
	oauthTimeout = 30 * time.Second
	refreshEarly = 30 * time.Second
)

// grant is what a sign-in leaves beside its tokens.
type grant struct {
	Terms     string           `json:"terms"`
	Resource  string           `json:"resource"`
	TokenURL  string           `json:"tokenUrl"`
	ClientID  string           `json:"clientId"`
	AuthStyle oauth2.AuthStyle `json:"authStyle"`
	RefreshAt time.Time        `json:"refreshAt,omitzero"` // zero: when the server rejects the token
}

// termsOf identifies what the operator signed in to. A grant is void under other terms.
func termsOf(server domain.MCPServer) string {
	return domain.Hash(append([]string{server.URL, server.OAuth.ClientID}, slices.Sorted(slices.Values(server.OAuth.Scopes))...)...)
}

func grantKey(project, name string) string { return project + "/" + name }

// keeping is the place of one server's sign-in in the vault.
type keeping struct {
	vault           *secret.Vault
	project, server string
}

// keeping returns the place for the caller's sole use, until unlock.
func (d *Dialer) keeping(ctx context.Context, project, name string) (k keeping, unlock func(), err error) {
	here, err := d.grants.Lock(ctx, grantKey(project, name))
	if err != nil {
		return k, nil, err
	}
	everywhere, err := d.vault.Exclusive(ctx, grantKey(project, name))
	if err != nil {
		here()
		return k, nil, err
	}
	return keeping{d.vault, project, name}, func() { everywhere(); here() }, nil
}

func (k keeping) secretName(part string) string { return secret.OAuthPrefix + k.server + "." + part }

// get returns "" for a part that is not there.
func (k keeping) get(ctx context.Context, part string) (string, error) {
	value, err := k.vault.Value(ctx, k.project, k.secretName(part))
	return value, unlessMissing(err)
}

// put leaves a part as it is if value is empty.
func (k keeping) put(ctx context.Context, part, value string) error {
	if value == "" {
		return nil
	}
	return k.vault.Put(ctx, k.project, k.secretName(part), value)
}

func unlessMissing(err error) error {
	if domain.HasCode(err, domain.CodeNotFound) {
		return nil
	}
	return err
}

func (k keeping) forget(ctx context.Context) error {
	for _, part := range []string{partGrant, partAccessToken, partRefreshToken, partClientSecret} {
		if err := unlessMissing(k.vault.Delete(ctx, k.project, k.secretName(part))); err != nil {
			return err
		}
	}
	return nil
}

// save writes the refresh token first, as a server that rotates them has just voided the one before.
func (k keeping) save(ctx context.Context, g grant, token *oauth2.Token) error {
	if g.RefreshAt = token.Expiry; !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(refreshEarly, time.Until(token.Expiry)/2))
	}
	if err := k.put(ctx, partRefreshToken, token.RefreshToken); err != nil {
		return err
	}
	if err := k.put(ctx, partAccessToken, token.AccessToken); err != nil {
		return err
	}
	encoded, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return k.put(ctx, partGrant, string(encoded))
}

func (k keeping) load(ctx context.Context, server domain.MCPServer) (g grant, err error) {
	encoded, err := k.get(ctx, partGrant)
	switch {
	case err != nil:
		return g, err
	case json.Unmarshal([]byte(encoded), &g) != nil:
		return g, k.signInNeeded("nobody has signed in to it")
	case g.Terms != termsOf(server):
		return g, k.signInNeeded("its url, client or scopes have changed since the last one")
	}
	return g, nil
}

func (k keeping) signInNeeded(why string) *domain.Problem {
	return domain.Problemf(domain.CodeNoKey, "the MCP server %s needs a sign-in: %s", k.server, why).Then("Sign in with: %s", connectCommand(k.project, k.server))
}

func connectCommand(project, name string) string {
	return "agentos connect " + name + " --project " + project
}

// SignOut forgets the tokens of a server, which need not be in the project any more.
func (d *Dialer) SignOut(ctx context.Context, project, name string) error {
	d.abandonSignIn(project, name)
	kept, unlock, err := d.keeping(ctx, project, name)
	if err != nil {
		return err
	}
	defer unlock()
	return kept.forget(ctx)
}

// accessToken refreshes a token that is due or rejected. Those who wait meanwhile find the new one.
func (d *Dialer) accessToken(ctx context.Context, project string, server domain.MCPServer, rejected string) (string, error) {
	kept, unlock, err := d.keeping(ctx, project, server.Name)
	if err != nil {
		return "", err
	}
	defer unlock()
	g, err := kept.load(ctx, server)
	if err != nil {
		return "", err
	}
	access, err := kept.get(ctx, partAccessToken)
	usable := access != "" && access != rejected
	if err != nil || usable && (g.RefreshAt.IsZero() || time.Now().Before(g.RefreshAt)) {
		return access, err
	}
	// Were it given up midway, a rotated refresh token would be lost.
	ctx = context.WithoutCancel(ctx)
	token, err := d.refresh(ctx, kept, server, g)
	switch {
	case err == nil:
		return token.AccessToken, kept.save(ctx, g, token)
	case usable:
		return access, nil // it may still hold, and the failure shows once it does not
	}
	return "", err
}

func (d *Dialer) refresh(ctx context.Context, kept keeping, server domain.MCPServer, g grant) (*oauth2.Token, error) {
	refreshToken, err := kept.get(ctx, partRefreshToken)
	if err != nil {
		return nil, err
	}
	if refreshToken == "" {
		return nil, kept.signInNeeded("its token has expired, and it gave none to renew it with")
	}
	// oauth2.Config cannot name the resource in a refresh. This can, with its grant type replaced.
	request := clientcredentials.Config{
		ClientID: g.ClientID, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "resource": {g.Resource}},
	}
	if server.OAuth.ClientID != "" {
		request.ClientSecret, err = d.clientSecret(ctx, kept.project, server)
	} else {
		request.ClientSecret, err = kept.get(ctx, partClientSecret)
	}
	if err != nil {
		return nil, err
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, d.oauthClient(server)))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && final(answer) {
		return nil, kept.signInNeeded("the last one was ended or has expired (" + oauthFailure(err) + ")")
	}
	if err != nil {
		return nil, domain.Problemf(domain.CodeUnreachable, "cannot renew the token of the MCP server %s: %s", server.Name, oauthFailure(err)).
			Then("Try again. If it lasts, sign in with: %s --again", connectCommand(kept.project, server.Name))
	}
	return token, nil
}

// final reports whether an authorization server's refusal will stand.
func final(answer *oauth2.RetrieveError) bool {
	status := answer.Response.StatusCode
	return answer.ErrorCode != "temporarily_unavailable" && (status < http.StatusMultipleChoices || status == http.StatusBadRequest || status == http.StatusUnauthorized)
}

// oauthFailure leaves out the body of a token endpoint's answer, which may hold tokens that the redactor has not met.
func oauthFailure(err error) string {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return brief(err)
	case answer.ErrorCode != "":
		return domain.Headline(answer.ErrorCode+" "+answer.ErrorDescription, 300)
	}
	return "the authorization server answered " + answer.Response.Status
}

// clientSecret returns the secret of a client that the operator registered, or "".
func (d *Dialer) clientSecret(ctx context.Context, project string, server domain.MCPServer) (string, error) {
	if server.OAuth.ClientSecret == "" {
		return "", nil
	}
	return d.vault.Value(ctx, project, server.OAuth.ClientSecret)
}
