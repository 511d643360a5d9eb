package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// AccountQuestion asks the operator to mend an account. keyVariable holds its provider's key.
func AccountQuestion(trouble domain.AccountTrouble, keyVariable string) domain.Question {
	remedy := "Add credit to the account, or raise its limit. Then answer continue."
	if trouble.Kind == domain.TroubleCredential {
		remedy = "Export a valid " + cmp.Or(keyVariable, "key") + ", or store one in the app's settings. Then answer continue. " +
			"A server that you started yourself needs the variable in its own environment, and a restart."
	}
	if name, subscribed := strings.CutPrefix(trouble.Account, domain.SubscriptionAccount); subscribed && trouble.Kind == domain.TroubleCredential {
		remedy = "Sign in again, and store the new token with `agentos secret set " + name + "`. Then answer continue."
	}
	return domain.Question{
		Kind: domain.AboutAccount, Severity: domain.High, Question: trouble.Cause() + ". Try again?", Recommendation: remedy,
		Evidence: []domain.Doubt{{Kind: domain.DoubtProgress, Summary: fmt.Sprintf("Work on this account waits, or takes another route. %s answered %d:", trouble.URL, trouble.Status), Detail: trouble.Message}},
		Options: []domain.Option{
			{ID: domain.OptionContinue, Consequence: "go on with all that waits, on the key that is there now"},
			{ID: domain.OptionStop, Consequence: "stop all that waits, and keep its work"},
		},
		Default: domain.OptionContinue, DueAt: trouble.Until,
	}
}

// Rekey moves all of a run's routes from one account to another at the same provider.
func (t *Turn) Rekey(from, address, to string) {
	move := func(r domain.Route) domain.Route {
		if r.KeyID == from && !r.Subscribed() {
			r.Provider, r.KeyID = address, to
		}
		return r
	}
	m := &t.State.Run.Mandate
	m.Route, m.Crew, m.Routing.Agents = move(m.Route), maps.Clone(m.Crew), maps.Clone(m.Routing.Agents)
	for name, member := range m.Crew {
		member.Route = move(member.Route)
		m.Crew[name] = member
	}
	for name, leeway := range m.Routing.Agents {
		leeway.Routes = slices.Clone(leeway.Routes)
		for i, r := range leeway.Routes {
			leeway.Routes[i] = move(r)
		}
		m.Routing.Agents[name] = leeway
	}
}

// Abandon stops the run if any of its attempts waits for the inbox item.
func (t *Turn) Abandon(itemID, by string) {
	for _, a := range t.State.Live() {
		if a.Wait != nil && a.Wait.ItemID == itemID && t.State.Run.Ending == nil {
			t.end(domain.Stop, by, *stop(t.State, domain.StopError, a.Wait.Cause, "", "").Ending)
		}
	}
}
