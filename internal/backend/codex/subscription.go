package codex

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"agentos/internal/backend/rpc"
	"agentos/internal/provider"
)

// Subscribes implements backend.Subscriber.
func (Backend) Subscribes() string { return provider.OpenAI }

// signIn gives Codex the access token, which it then keeps in memory alone. It has no means to
// renew the token, as that would sign the operator's own Codex out.
func signIn(ctx context.Context, peer *rpc.Peer, token string) error {
	// A token that is no JWT has no claims, and Codex says so.
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(encoded)
	account := gjson.GetBytes(claims, gjson.Escape("https://api.openai.com/auth")+".chatgpt_account_id").Str
	_, err := peer.Call(ctx, "account/login/start", rpc.Object{"type": "chatgptAuthTokens", "accessToken": token, "chatgptAccountId": account})
	return err
}
