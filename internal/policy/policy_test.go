package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"agentos/internal/domain"
	"agentos/internal/policy"
)

// universe has, for some kinds, each pattern with the concrete things that it stands for, written out by hand.
var universe = map[domain.GrantKind]map[string]string{
	domain.GrantHost: {
		"*":              "a.com:80 a.com:443 a.com:22 x.a.com:80 x.a.com:443 x.a.com:22 y.x.a.com:443 xa.com:443",
		"*.a.com":        "x.a.com:80 x.a.com:443 y.x.a.com:443",
		"*.a.com:22":     "x.a.com:22",
		"*.x.a.com":      "y.x.a.com:443",
		"a.com":          "a.com:80 a.com:443 private/a.com:443",
		"X.a.com.":       "x.a.com:80 x.a.com:443 private/x.a.com:443",
		"x.a.com:443":    "x.a.com:443 private/x.a.com:443",
		"x.a.com:22":     "x.a.com:22",
		"xa.com":         "xa.com:443",
		"unrelated.test": "",
	},
	domain.GrantFolderWrite: {
		"/": "/ /wiki /wiki/a /wiki/a/b /wiki-private/a", "/wiki": "/wiki /wiki/a /wiki/a/b", "/wiki/a": "/wiki/a /wiki/a/b", "/wiki-private": "/wiki-private/a",
	},
	domain.GrantTool:   {"*": "s/a s/b s2/a", "s/*": "s/a s/b", "s/a": "s/a", "s2/*": "s2/a", "s2/a": "s2/a"},
	domain.GrantSecret: {"*": "a ab", "a": "a", "ab": "ab"},
}

var capabilityOf = map[domain.GrantKind]string{domain.GrantHost: "network.host", domain.GrantFolderWrite: "files.write", domain.GrantSecret: "secret.expose"}

var kinds = []domain.GrantKind{domain.GrantHost, domain.GrantFolderWrite, domain.GrantTool, domain.GrantSecret}

func patterns(kind domain.GrantKind) *rapid.Generator[[]string] {
	var all []string
	for pattern := range universe[kind] {
		all = append(all, pattern)
	}
	slices.Sort(all)
	return rapid.SliceOfN(rapid.SampledFrom(all), 0, 3)
}

func anyLevel(t *rapid.T) policy.Level {
	level := policy.Level{Limits: map[domain.GrantKind][]string{}}
	for _, kind := range kinds {
		for _, resource := range patterns(kind).Draw(t, "grants") {
			level.Grants = append(level.Grants, domain.Grant{Kind: kind, Resource: resource})
		}
		if rapid.IntRange(0, 2).Draw(t, "limited") == 0 {
			level.Limits[kind] = patterns(kind).Draw(t, "limits")
		}
		if capability, has := capabilityOf[kind]; has && rapid.IntRange(0, 15).Draw(t, "denied") == 0 {
			level.Deny = append(level.Deny, capability)
		}
	}
	return level
}

// naive allows a thing if some level grants it and every level lets it through.
func naive(levels []policy.Level, kind domain.GrantKind, thing string) bool {
	covers := func(pattern string) bool { return slices.Contains(strings.Fields(universe[kind][pattern]), thing) }
	granted := false
	for _, level := range levels {
		if limits, limited := level.Limits[kind]; limited && !slices.ContainsFunc(limits, covers) || slices.Contains(level.Deny, capabilityOf[kind]) {
			return false
		}
		granted = granted || slices.ContainsFunc(level.Grants, func(g domain.Grant) bool { return g.Kind == kind && covers(g.Resource) })
	}
	return granted
}

// allows reads "private/HOST" as that host at a private address.
func allows(m domain.Manifest, kind domain.GrantKind, thing string) bool {
	if host, private := strings.CutPrefix(thing, "private/"); private {
		m.Grants = slices.DeleteFunc(slices.Clone(m.Grants), func(g domain.Grant) bool { return g.PublicOnly || strings.HasPrefix(g.Resource, "*") })
		thing = host
	}
	return policy.Allows(m, kind, thing)
}

func eachThing(visit func(kind domain.GrantKind, thing string)) {
	for kind, byPattern := range universe {
		for _, things := range byPattern {
			for thing := range strings.FieldsSeq(things) {
				visit(kind, thing)
			}
		}
	}
}

func TestAManifestIsTheIntersectionOfItsLevels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		levels := rapid.SliceOfN(rapid.Custom(anyLevel), 1, 5).Draw(t, "levels")
		manifest := policy.Resolve(levels, nil)
		eachThing(func(kind domain.GrantKind, thing string) {
			if got, want := allows(manifest, kind, thing), naive(levels, kind, thing); got != want {
				t.Fatalf("%s %s: allowed is %v, want %v, in %+v", kind, thing, got, want, manifest.Grants)
			}
		})
		if lost := policy.Lost(manifest, manifest); len(lost) > 0 {
			t.Fatalf("an unchanged manifest has lost %+v", lost)
		}
	})
}

func TestNoLevelCanWidenTheLevelAbove(t *testing.T) {
	anyPolicy := rapid.Custom(func(t *rapid.T) (p domain.Policy) {
		for i, field := range []*[]string{&p.Hosts, &p.Folders, &p.Tools, &p.Secrets} {
			if rapid.Bool().Draw(t, "limited") {
				*field = append([]string{}, patterns(kinds[i]).Draw(t, "limits")...)
			}
		}
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		profile := domain.Profile{Agent: "a", Inherits: rapid.Bool().Draw(t, "inherits")}
		profile.Environment = domain.Environment{AllowedHosts: patterns(domain.GrantHost).Draw(t, "hosts"), Secrets: map[string]string{"V": "a"}}
		profile.MCP = []domain.ServerAccess{{Server: domain.MCPServer{Name: "s"}}}
		for _, path := range patterns(domain.GrantFolderWrite).Draw(t, "folders") {
			profile.Files = append(profile.Files, domain.FolderAccess{Path: path, Write: true})
		}
		goal := &domain.Mandate{Authority: domain.Authority{Hosts: patterns(domain.GrantHost).Draw(t, "the goal's hosts"), Policy: anyPolicy.Draw(t, "goal")}}
		subject := policy.Subject{Organization: anyPolicy.Draw(t, "organization"), Project: anyPolicy.Draw(t, "project"), Profile: profile, Mandate: goal, GoalID: "g"}
		manifest, levels := subject.Manifest(), subject.Levels()
		agentAlone := policy.Subject{Profile: profile, Mandate: &domain.Mandate{}}.Manifest()

		eachThing(func(kind domain.GrantKind, thing string) {
			if !allows(manifest, kind, thing) {
				return
			}
			everything := policy.Level{}
			for pattern := range universe[kind] {
				everything.Grants = append(everything.Grants, domain.Grant{Kind: kind, Resource: pattern})
			}
			for _, above := range levels[:2] {
				if !naive([]policy.Level{above, everything}, kind, thing) {
					t.Fatalf("%s %s is beyond the %s", kind, thing, above.Name)
				}
			}
			if left := profile.Inherits && kind == domain.GrantHost; !left && !allows(agentAlone, kind, thing) {
				t.Fatalf("%s %s is beyond the agent", kind, thing)
			}
		})
	})
}

func TestAManifestSaysWhichLevelGrantedAndWhichNarrowed(t *testing.T) {
	got := policy.Subject{
		Organization: domain.Policy{Deny: []string{"code.write", "tool.financial"}},
		Project:      domain.Policy{Hosts: []string{"api.example.com"}, Tools: []string{"crm/search"}, Folders: []string{}},
		Profile: domain.Profile{
			Agent: "a", Capabilities: []string{"plan.create", "files.delete"}, Environment: domain.Environment{Open: true},
			Repos: []domain.RepoAccess{{RepoConfig: domain.RepoConfig{Name: "app"}, Write: true}},
			MCP:   []domain.ServerAccess{{Server: domain.MCPServer{Name: "crm"}}},
		},
		Mandate: &domain.Mandate{Route: domain.Route{Model: "m"}},
	}.Manifest()
	want := domain.Manifest{
		Grants: []domain.Grant{
			{Kind: domain.GrantModel, Resource: "m", Level: "agent"},
			{Kind: domain.GrantRepoRead, Resource: "app", Level: "agent"},
			{Kind: domain.GrantTool, Resource: "crm/search", Level: "agent", NarrowedBy: "project"},
			{Kind: domain.GrantHost, Resource: "api.example.com", Level: "agent", NarrowedBy: "project", PublicOnly: true},
		},
		Withheld: []domain.Grant{
			{Kind: domain.GrantRepoWrite, Resource: "app", Level: "agent", NarrowedBy: "organization"},
			{Kind: domain.GrantFolderRead, Resource: "/agents/a", Level: "agent", NarrowedBy: "project"},
			{Kind: domain.GrantFolderWrite, Resource: "/agents/a", Level: "agent", NarrowedBy: "project"},
		},
		Capabilities: strings.Fields("code.read model.call network.host plan.create tool.destructive tool.external tool.privileged tool.read tool.reversible"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASlipInAPolicyIsRefused(t *testing.T) {
	for want, p := range map[string]domain.Policy{
		"code.wirte": {Deny: []string{"code.wirte"}}, "wiki/": {Folders: []string{"wiki/"}}, "https://": {Hosts: []string{"https://a.com"}},
	} {
		if err := policy.Validate(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
	if err := policy.Validate(domain.Policy{Deny: []string{"own"}, Hosts: []string{"*", "*.a.com:8"}, Folders: []string{"/"}}, domain.Capability{Name: "own"}); err != nil {
		t.Error(err)
	}
}

func TestAListOfHostsGivesBackNothingOfADeniedOpenNetwork(t *testing.T) {
	agent := policy.Level{Name: "agent", Grants: []domain.Grant{{Kind: domain.GrantHost, Resource: policy.Anything}}}
	for denied, want := range map[string]bool{"network.open": false, "code.write": true} {
		project := policy.Level{Name: "project", Limits: map[domain.GrantKind][]string{domain.GrantHost: {"a.example.com"}}, Deny: []string{denied}}
		if got := policy.Allows(policy.Resolve([]policy.Level{project, agent}, nil), domain.GrantHost, "a.example.com"); got != want {
			t.Errorf("with %s denied, the listed host is allowed: %v", denied, got)
		}
	}
}
