package route_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/provider"
	"agentos/internal/route"
)

var (
	now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	haiku, sonnet, opus = claude("claude-haiku-5-5"), claude("claude-sonnet-5-6"), claude("claude-opus-5-6")
	llama               = domain.Route{Backend: "opencode", Model: "llama", ProviderName: "home", KeyID: "none"}
	hostedOpus          = domain.Route{Backend: "hosted", Hosted: true, Model: opus.Model, ProviderName: provider.Anthropic, KeyID: "a"}

	here    = route.Target{Name: "here", Runner: domain.RunnerLocal, Region: "eu", OnNode: true}
	cluster = route.Target{Name: "cluster", Runner: domain.RunnerCloud, Region: "us", Labels: []string{"gpu"}, Capacity: 2, PerHour: domain.Dollar}
	service = route.Target{Name: "service", Runner: domain.RunnerCloud, Capacity: 2, Hosts: "hosted", Lacks: []string{route.NeedServices}}
)

func claude(model string) domain.Route {
	return domain.Route{Backend: "claude-code", Model: model, ProviderName: provider.Anthropic, KeyID: "a"}
}

func world(targets ...route.Target) route.World {
	small := budget.Prices{"llama": {Free: true, ContextWindow: 32_000}}
	return route.World{
		Now: now, Targets: targets, OnAccount: map[string]int{}, OnTarget: map[string]int{}, Troubles: map[string]domain.AccountTrouble{},
		Providers: append(provider.Stock(budget.DefaultPrices()), provider.Provider{Name: "home", Local: true, Prices: small, Models: small}),
		Config:    route.Config{Accounts: map[string]route.AccountTerms{provider.Anthropic: {Concurrency: 3, Region: "us"}, "home": {Region: "eu"}}},
	}
}

func request(routes ...domain.Route) route.Request {
	return route.Request{
		Routes: routes, Policy: domain.CheapestCapable, Role: domain.RoleBuild, Risk: domain.Low,
		Left: budget.Amount{Cost: 100 * domain.Dollar, Tokens: budget.Unlimited},
	}
}

func closed(account string, d time.Duration) map[string]domain.AccountTrouble {
	return map[string]domain.AccountTrouble{account: {Provider: "it", Trouble: domain.Trouble{Kind: domain.TroubleQuota, Account: account, Until: now.Add(d)}}}
}

func limit(l domain.RouteLimit) []domain.RouteLimit {
	l.Level = "project"
	return []domain.RouteLimit{l}
}

func TestChoose(t *testing.T) {
	type R = *route.Request
	type W = *route.World
	ladder := []domain.Route{opus, haiku, sonnet}
	for name, c := range map[string]struct {
		routes  []domain.Route
		arrange func(R, W)
		verdict route.Verdict
		want    string // model@target
		says    string // in the reason of the choice or of a candidate
	}{
		"one route":       {[]domain.Route{opus}, func(r R, w W) { r.Policy, w.Targets = "", []route.Target{here} }, route.Start, "opus@here", "named, or the default"},
		"cheapest":        {ladder, func(R, W) {}, route.Start, "haiku@here", "a success costs more"},
		"strongest":       {ladder, func(r R, _ W) { r.Policy = domain.Strongest }, route.Start, "opus@here", "most likely to succeed"},
		"moderate risk":   {ladder, func(r R, _ W) { r.Risk = domain.Moderate }, route.Start, "sonnet@here", "below the 0.70"},
		"high risk":       {ladder, func(r R, _ W) { r.Risk = domain.High }, route.Start, "opus@here", "below the 0.80"},
		"nothing capable": {[]domain.Route{haiku, llama}, func(r R, _ W) { r.Risk = domain.High }, route.Start, "haiku@here", ""},
		"configured estimates": {ladder, func(_ R, w W) {
			w.Config.Routes = []route.Listed{{Model: haiku.Model, Time: domain.Duration(2 * time.Hour)}}
		}, route.Start, "sonnet@here", ""},
		"observed failures": {ladder, func(_ R, w W) {
			w.Observed = map[route.Kind]route.Record{{Backend: haiku.Backend, Model: haiku.Model, Role: domain.RoleBuild}: {Failed: 3}}
		}, route.Start, "sonnet@here", "below the 0.40"},
		"observed costs": {[]domain.Route{sonnet, opus}, func(_ R, w W) {
			w.Observed = map[route.Kind]route.Record{{Backend: sonnet.Backend, Model: sonnet.Model, Role: domain.RoleBuild}: {Succeeded: 5, Cost: 20 * domain.Dollar}}
		}, route.Start, "opus@here", ""},
		"observed trouble": {[]domain.Route{sonnet, opus}, func(_ R, w W) {
			w.Observed = map[route.Kind]route.Record{{Backend: sonnet.Backend, Model: sonnet.Model, Role: domain.RoleBuild}: {Troubled: 20}}
		}, route.Start, "opus@here", ""},
		"one rung up":       {ladder, func(r R, _ W) { r.Failed = []domain.Route{haiku} }, route.Start, "sonnet@here", "it climbs, as the task has failed on claude-haiku-5-5"},
		"two rungs up":      {ladder, func(r R, _ W) { r.Failed = []domain.Route{haiku, sonnet} }, route.Start, "opus@here", "climbs"},
		"never back down":   {ladder, func(r R, _ W) { r.Failed = []domain.Route{opus} }, route.Start, "opus@here", "no stronger route"},
		"another reviewer":  {ladder, func(r R, _ W) { r.Role, r.Builders = domain.RoleReview, []string{sonnet.Model} }, route.Start, "opus@here", "other than the builder's"},
		"the only reviewer": {[]domain.Route{opus}, func(r R, _ W) { r.Role, r.Builders = domain.RoleReview, []string{opus.Model} }, route.Start, "opus@here", ""},
		"a conversation":    {ladder, func(r R, _ W) { r.Last = opus }, route.Start, "opus@here", "carries on"},
		"context":           {[]domain.Route{llama, opus}, func(r R, _ W) { r.Tokens = 20_000 }, route.Start, "opus@here", "no room in its context"},
		"worst case":        {ladder, func(r R, _ W) { r.Policy, r.Left.Cost = domain.Strongest, 150*domain.Cent }, route.Start, "sonnet@here", "at worst it costs"},
		"deadline": {ladder, func(r R, w W) {
			r.Policy, r.Deadline = domain.Strongest, new(now.Add(10*time.Minute))
			w.Config.Routes = []route.Listed{{Model: opus.Model, Time: domain.Duration(time.Hour)}}
		}, route.Start, "sonnet@here", "miss the deadline"},
		"capability": {ladder, func(r R, w W) {
			r.Needs, w.Config.Routes = []string{"design.visual"}, []route.Listed{{Model: haiku.Model, Lacks: []string{"design.visual"}}}
		}, route.Start, "sonnet@here", "lacks design.visual"},
		"models": {ladder, func(r R, _ W) { r.Limits = limit(domain.RouteLimit{Models: []string{opus.Model}}) }, route.Start, "opus@here", "the project's policy does not allow model"},
		"residency": {[]domain.Route{haiku, llama}, func(r R, _ W) {
			r.Policy, r.Limits = domain.Strongest, limit(domain.RouteLimit{Regions: []string{"eu"}})
		}, route.Start, "llama@here", "anthropic is in us"},
		"no such region": {ladder, func(r R, _ W) { r.Limits = limit(domain.RouteLimit{Regions: []string{"ap"}}) }, route.Forbidden, "", "here is in eu"},
		"local-only":     {[]domain.Route{opus, llama}, func(r R, _ W) { r.Risk, r.Limits = domain.High, limit(domain.RouteLimit{Policy: domain.LocalOnly}) }, route.Start, "llama@here", "not local"},
		"nothing local":  {ladder, func(r R, _ W) { r.Limits = limit(domain.RouteLimit{Policy: domain.LocalOnly}) }, route.Forbidden, "", "local-only"},
		"privacy waits": {[]domain.Route{opus, llama}, func(r R, w W) {
			r.Limits, w.Troubles = limit(domain.RouteLimit{Policy: domain.PrivacyFirst}), closed("none", time.Hour)
		}, route.Wait, "llama@here", "a local model comes first"},
		"privacy with a long brief": {[]domain.Route{opus, llama}, func(r R, _ W) {
			r.Limits, r.Tokens = limit(domain.RouteLimit{Policy: domain.PrivacyFirst}), 20_000
		}, route.Start, "llama@here", "a local model comes first"},
		"privacy makes do": {[]domain.Route{opus, hostedOpus}, func(r R, _ W) {
			r.Runner, r.Limits = domain.RunnerCloud, limit(domain.RouteLimit{Policy: domain.PrivacyFirst})
		}, route.Start, "opus@here", "keeps the source"},

		"failover":        {[]domain.Route{opus, llama}, func(r R, w W) { r.Policy, w.Troubles = domain.Strongest, closed("a", time.Hour) }, route.Start, "llama@here", "it fails over"},
		"a short pause":   {[]domain.Route{opus, llama}, func(r R, w W) { r.Policy, w.Troubles = domain.Strongest, closed("a", 20*time.Second) }, route.Wait, "opus@here", ""},
		"a past reset":    {[]domain.Route{opus}, func(_ R, w W) { w.Troubles = closed("a", 0) }, route.Start, "opus@here", ""},
		"a full account":  {[]domain.Route{opus}, func(_ R, w W) { w.OnAccount["a"] = 3 }, route.Wait, "opus@here", ""},
		"prefers cloud":   {[]domain.Route{opus}, func(r R, _ W) { r.Runner = domain.RunnerCloud }, route.Start, "opus@cluster", "prefers cloud"},
		"cloud is full":   {[]domain.Route{opus}, func(r R, w W) { r.Runner, w.OnTarget["cluster"] = domain.RunnerCloud, 2 }, route.Start, "opus@here", "overflows"},
		"cloud is absent": {[]domain.Route{opus}, func(r R, w W) { r.Runner, w.Targets = domain.RunnerCloud, []route.Target{here} }, route.Start, "opus@here", "none can take it"},
		"local is full":   {[]domain.Route{opus}, func(r R, w W) { r.Runner, w.NodeFull = domain.RunnerLocal, true }, route.Start, "opus@cluster", "overflows"},
		"both are full":   {[]domain.Route{opus}, func(r R, w W) { r.Runner, w.NodeFull, w.OnTarget["cluster"] = domain.RunnerCloud, true, 2 }, route.Wait, "opus@cluster", ""},
		"bound and full":  {[]domain.Route{opus}, func(r R, w W) { r.Runner, r.Bound, w.NodeFull = domain.RunnerLocal, true, true }, route.Queue, "opus@here", "bound to local"},
		"bound, absent":   {[]domain.Route{opus}, func(r R, w W) { r.Runner, r.Bound, w.Targets = domain.RunnerCloud, true, []route.Target{here} }, route.Forbidden, "", "bound to cloud"},
		"a missing program": {[]domain.Route{opus}, func(r R, w W) {
			r.Programs, r.Missing, w.Targets[0].OwnTools = []string{"go"}, []string{"go", "java"}, true
		}, route.Start, "opus@cluster", "here has no go"},
		"waits for its programs": {[]domain.Route{opus}, func(r R, w W) {
			r.Programs, w.Targets[1].Missing, w.NodeFull = []string{"go"}, []string{"go"}, true
		}, route.Queue, "opus@here", "cluster has no go"},
		"a program that all lack": {[]domain.Route{opus}, func(r R, w W) {
			r.Programs, w.Targets[0].Missing, w.Targets[1].Missing = []string{"go"}, []string{"go"}, []string{"go"}
		}, route.Start, "opus@here", ""},
		"a label":         {[]domain.Route{opus}, func(r R, _ W) { r.Target = "gpu" }, route.Start, "opus@cluster", "must be gpu"},
		"a worker away":   {[]domain.Route{opus}, func(r R, w W) { r.Target, w.Targets[1].Away = "gpu", true }, route.Wait, "opus@cluster", ""},
		"hosted, asked":   {[]domain.Route{opus, hostedOpus}, func(r R, _ W) { r.Runner = domain.RunnerCloud }, route.Start, "opus@service", ""},
		"hosted, lacking": {[]domain.Route{opus, hostedOpus}, func(r R, _ W) { r.Runner, r.Needs = domain.RunnerCloud, []string{route.NeedServices} }, route.Start, "opus@cluster", "service lacks services"},
		"no overflow to hosted": {[]domain.Route{opus, hostedOpus}, func(r R, w W) {
			r.Runner, w.NodeFull, w.Targets = domain.RunnerLocal, true, []route.Target{here, service}
		}, route.Queue, "opus@here", "asks for the cloud"},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := request(c.routes...), world(here, cluster, service)
			c.arrange(&r, &w)
			result, got := route.Choose(r, w), ""
			if result.Verdict != route.Forbidden {
				got = strings.Split(strings.TrimPrefix(result.Route.Model, "claude-"), "-")[0] + "@" + result.Route.Target
			}
			said := result.Choice.Reason
			for _, candidate := range result.Choice.Candidates {
				said += "\n" + candidate.Name() + ": " + candidate.Reason
			}
			if result.Verdict != c.verdict || got != c.want || !strings.Contains(said, c.says) {
				t.Errorf("got %s with verdict %d, want %s with %d and %q:\n%s", got, result.Verdict, c.want, c.verdict, c.says, said)
			}
		})
	}
}

func TestEachBackendGoesWithEachTarget(t *testing.T) {
	for _, wanted := range []domain.Route{opus, llama} {
		for _, target := range []route.Target{here, cluster} {
			r := request(wanted)
			r.Target = target.Name
			got := route.Choose(r, world(here, cluster, service))
			if got.Verdict != route.Start || got.Route.Backend != wanted.Backend || got.Route.Model != wanted.Model || got.Route.Target != target.Name {
				t.Errorf("%s on %s gave %+v", wanted.Model, target.Name, got)
			}
		}
	}
}

func TestAShellLineLosesAProviderThatIsOutOfBounds(t *testing.T) {
	r := request(domain.Route{Backend: "command", Command: "true", ProviderName: provider.Anthropic, Provider: "https://p.example", KeyID: "a"})
	if got := route.Choose(r, world(here)); got.Route.KeyID != "a" {
		t.Errorf("with no limit: %+v", got.Route)
	}
	r.Limits = limit(domain.RouteLimit{Policy: domain.LocalOnly})
	if got := route.Choose(r, world(here)); got.Verdict != route.Start || got.Route.KeyID+got.Route.Provider != "" {
		t.Errorf("under local-only: %+v", got.Route)
	}
}

// TestNoChoiceBreaksABound holds any result against the rules, stated a second time and naively.
func TestNoChoiceBreaksABound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := func(label string, all ...domain.Route) []domain.Route {
			return rapid.SliceOfDistinct(rapid.SampledFrom(all), rapid.ID).Draw(t, label)
		}
		r, w := request(append(some("routes", haiku, sonnet, llama, hostedOpus), opus)...), world(here, cluster, service)
		bound := domain.RouteLimit{
			Policy:  rapid.SampledFrom(domain.RoutingPolicies).Draw(t, "limit"),
			Regions: rapid.SampledFrom([][]string{nil, nil, {"eu"}, {"eu", "us"}}).Draw(t, "regions"),
			Models:  rapid.SampledFrom([][]string{nil, nil, {haiku.Model, llama.Model}, {}}).Draw(t, "models"),
		}
		r.Limits, r.Policy = limit(bound), rapid.SampledFrom(domain.RoutingPolicies).Draw(t, "policy")
		r.Runner = rapid.SampledFrom([]string{"", domain.RunnerCloud, domain.RunnerLocal}).Draw(t, "runner")
		r.Bound, r.Failed = r.Runner != "" && rapid.Bool().Draw(t, "bound"), some("failed", haiku, opus)
		r.Risk, r.Left.Cost = rapid.SampledFrom(domain.Levels).Draw(t, "risk"), domain.Money(rapid.Int64Range(0, 5e6).Draw(t, "left"))
		w.Troubles = closed(rapid.SampledFrom([]string{"a", "none"}).Draw(t, "account"), time.Duration(rapid.IntRange(-100, 100).Draw(t, "reset"))*time.Second)
		w.NodeFull, w.OnAccount["a"] = rapid.Bool().Draw(t, "full"), rapid.IntRange(0, 3).Draw(t, "onAccount")
		w.OnTarget["cluster"], w.OnTarget["service"] = rapid.IntRange(0, 2).Draw(t, "onCluster"), rapid.IntRange(0, 2).Draw(t, "onService")

		result := route.Choose(r, w)
		for i, c := range result.Choice.Candidates {
			if c.Chosen != (i == 0 && result.Verdict != route.Forbidden) || c.Chosen == (c.Reason != "") || result.Choice.Reason == "" {
				t.Fatalf("a candidate without its reason: %+v", result.Choice)
			}
		}
		if result.Verdict == route.Forbidden {
			return
		}
		got, on, starts := result.Route, result.Target, result.Verdict == route.Start
		for rule, broken := range map[string]bool{
			"the mandate": !slices.ContainsFunc(r.Routes, func(o domain.Route) bool { return o.Backend == got.Backend && o.Model == got.Model }),
			"models":      bound.Models != nil && !slices.Contains(bound.Models, got.Model),
			"regions":     bound.Regions != nil && (!slices.Contains(bound.Regions, on.Region) || !slices.Contains(bound.Regions, w.Config.Accounts[got.ProviderName].Region)),
			"local-only":  bound.Policy == domain.LocalOnly && (got.Model != llama.Model || on.Name != here.Name),
			"privacy":     bound.Policy == domain.PrivacyFirst && on.Hosts != "",
			"binding":     r.Bound && on.Runner != r.Runner,
			"opt-in":      on.Hosts != "" && r.Runner != domain.RunnerCloud,
			"hosting":     (on.Hosts != "") != (got.Backend == "hosted"),
			"the reset":   starts && w.Troubles[got.KeyID].Until.After(now),
			"the account": starts && got.KeyID == "a" && w.OnAccount["a"] >= 3,
			"capacity":    starts && (on.OnNode && w.NodeFull || w.OnTarget[on.Name] >= 2),
			"the opening": result.Opening.Tokens == 0,
		} {
			if broken {
				t.Fatalf("%s: %+v", rule, result)
			}
		}
	})
}

func TestConfigRefusesSlips(t *testing.T) {
	providers := world().Providers
	if err := (route.Config{Routes: []route.Listed{{Model: opus.Model, Quality: 1}, {Model: "llama", Provider: "home"}}}).Validate(providers); err != nil {
		t.Error(err)
	}
	for want, config := range map[string]route.Config{
		"whole name":  {Routes: []route.Listed{{Model: "opus"}}},
		"at home":     {Routes: []route.Listed{{Model: opus.Model, Provider: "home"}}},
		"from 0 to 1": {Routes: []route.Listed{{Model: opus.Model, Quality: 80}}},
		"no provider": {Accounts: map[string]route.AccountTerms{"antropic": {Concurrency: 1}}},
		"minuteValue": {MinuteValue: new(-1.0)},
	} {
		if err := config.Validate(providers); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
