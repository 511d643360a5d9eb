package domain

import (
	"slices"
	"strings"
	"time"
)

// API is a wire format in which models are called.
type API string

// The APIs that the model door speaks.
const (
	Messages  API = "messages"  // Anthropic's
	Responses API = "responses" // OpenAI's
	Chat      API = "chat"      // OpenAI's Chat Completions
)

// APIs lists them all.
var APIs = []API{Messages, Responses, Chat}

// SubscriptionAccount starts the KeyID of a route that has a subscription.
const SubscriptionAccount = "subscription-"

// Subscribed reports whether the route's account is a subscription.
func (r Route) Subscribed() bool { return strings.HasPrefix(r.KeyID, SubscriptionAccount) }

// TroubleKind says why a provider will not serve an account.
type TroubleKind string

// The kinds of trouble.
const (
	TroubleRate       TroubleKind = "rate"       // too many calls or tokens in a short time
	TroubleQuota      TroubleKind = "quota"      // an allowance or a credit is used up
	TroubleOutage     TroubleKind = "outage"     // the provider is overloaded, failing or out of reach
	TroubleCredential TroubleKind = "credential" // the key or token was rejected
)

// Trouble is a failure on the provider's side, which says nothing about the agent or its work.
type Trouble struct {
	Kind TroubleKind `json:"kind"`
	// Account is the KeyID of the route that met it.
	Account string `json:"account"`
	// Until is the reset that the provider stated. It is zero if it stated none.
	Until   time.Time `json:"until,omitzero"`
	Status  int       `json:"status,omitempty"`
	Message string    `json:"message,omitempty"` // the provider's own words, without the key
}

// AboutAccount is a question about a provider account. It belongs to no run's state, as any number of runs may wait for it.
const AboutAccount QuestionKind = "account"

// AccountTrouble is the trouble for which an account is closed to new attempts until Until.
type AccountTrouble struct {
	Trouble
	Provider string `json:"provider"` // its name
	URL      string `json:"url"`
	// Guessed says that Until is ours, as the provider stated no reset.
	Guessed bool   `json:"guessed,omitempty"`
	ItemID  string `json:"itemId,omitempty"` // set if only the operator can mend it
}

// Cause says what is wrong.
func (t AccountTrouble) Cause() string {
	return t.Provider + " " + map[TroubleKind]string{
		TroubleRate: "has limited the account's rate", TroubleQuota: "says that the account's quota is used up",
		TroubleOutage: "is failing or out of reach", TroubleCredential: "rejected the API key",
	}[t.Kind]
}

// AwaitedItem returns the inbox item about an account, if all that is live in the run waits for one.
func (s *RunState) AwaitedItem() string {
	live := s.Live()
	if len(live) == 0 || slices.ContainsFunc(live, func(a *Attempt) bool { return a.Wait == nil || a.Wait.ItemID == "" }) {
		return ""
	}
	return live[0].Wait.ItemID
}
