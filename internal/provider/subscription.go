package provider

// Subscription is a stock provider as a subscriber's own harness reaches it.
type Subscription struct {
	Title       string
	BaseURL     string
	URLVariable string
	// TakesNoCap says that it refuses a request with an output cap.
	TakesNoCap bool
	// Terms is where the provider says what a subscription may be used for.
	Terms string
	// Token is how the operator gets the token.
	Token string
}

// Subscriptions are by their providers' names.
var Subscriptions = map[string]Subscription{
	Anthropic: {
		Title: "Claude", BaseURL: "https://api.anthropic.com", URLVariable: "ANTHROPIC_BASE_URL",
		Terms: "https://code.claude.com/docs/en/legal-and-compliance", Token: "the token that `claude setup-token` prints",
	},
	// OPENAI_BASE_URL often names another company's server, which must not get the token.
	OpenAI: {
		Title: "ChatGPT", BaseURL: "https://chatgpt.com/backend-api/codex", URLVariable: "CHATGPT_BASE_URL", TakesNoCap: true,
		Terms: "https://openai.com/policies/terms-of-use", Token: "tokens.access_token from ~/.codex/auth.json, after `codex login`",
	},
}
