package secret

import (
	"testing"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

func TestARunKeepsTheKeyThatItWasFiledWith(t *testing.T) {
	const provider = "https://models.test"
	for rotating, unknown := range map[bool]string{false: "", true: "made-up-personal"} {
		keys := NewKeys(redact.New(), rotating)
		work := keys.Add(provider, "made-up-work")
		keys.Add(provider, "made-up-personal")
		for route, want := range map[domain.Route]string{
			{Provider: provider, KeyID: work}:   "made-up-work",
			{Provider: provider, KeyID: "lost"}: unknown,
			{Provider: "https://other.test"}:    "",
		} {
			if got := keys.Of(route); got != want {
				t.Errorf("rotating %t, %+v: got %q, want %q", rotating, route, got, want)
			}
		}
	}
}
