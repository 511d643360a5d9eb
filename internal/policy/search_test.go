package policy

import (
	"testing"

	"agentos/internal/domain"
)

func TestEveryLevelNarrowsWebSearch(t *testing.T) {
	granted := func(searches int) Subject {
		return Subject{Profile: domain.Profile{Agent: "a", WebSearches: searches, Inherits: true}, Mandate: &domain.Mandate{}}
	}
	for name, c := range map[string]struct {
		policy domain.Policy
		want   int
	}{
		"no limit":        {domain.Policy{}, 10},
		"fewer":           {domain.Policy{WebSearches: new(9)}, 9},
		"more":            {domain.Policy{WebSearches: new(11)}, 10},
		"none":            {domain.Policy{WebSearches: new(0)}, 0},
		"denied":          {domain.Policy{Deny: []string{networkSearch}}, 0},
		"no open network": {domain.Policy{Deny: []string{networkOpen}}, 0},
		"named hosts":     {domain.Policy{Hosts: []string{"*.example.com"}, WebSearches: new(9)}, 0},
		"any host":        {domain.Policy{Hosts: []string{Anything}}, 10},
	} {
		organization, project, task, delegate, ungranted := granted(10), granted(10), granted(10), granted(10), granted(0)
		organization.Organization, project.Project, task.Mandate.Authority.Policy, ungranted.Project = c.policy, c.policy, c.policy, c.policy
		delegate.Above = []domain.Manifest{task.Manifest()}
		for level, subject := range map[string]Subject{"organization": organization, "project": project, "task": task, "parent": delegate} {
			now := subject.Manifest()
			if got := now.WebSearches(); got != c.want {
				t.Errorf("%s, at the %s: %d searches, want %d", name, level, got, c.want)
			}
			if lost := Lost(granted(10).Manifest(), now); len(lost) > 0 != (c.want < 10) {
				t.Errorf("%s, at the %s: lost %v", name, level, lost)
			}
		}
		if got := ungranted.Manifest().WebSearches(); got != 0 {
			t.Errorf("%s: a policy granted %d searches", name, got)
		}
	}
}
