package intake

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"agentos/internal/attempt"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/command"
	"agentos/internal/domain"
	"agentos/internal/toolchain"
)

const (
	keyVariable     = "ANTHROPIC_API_KEY"
	baseURLVariable = "ANTHROPIC_BASE_URL"
	defaultProvider = "https://api.anthropic.com"
)

// Local is the part of an environment that says where its toolchains, its harness and its provider are.
type Local map[string]string

// Here returns this process's Local.
func Here() Local {
	local := Local{}
	for _, name := range append([]string{keyVariable, baseURLVariable}, toolchain.Variables...) {
		if value := os.Getenv(name); value != "" {
			local[name] = value
		}
	}
	return local
}

func (in *Intake) environment(brought Local) Local {
	if in.Automatic && len(brought) > 0 {
		return brought
	}
	return in.Own
}

// Provider learns the key in an environment, and returns the base URL that it belongs to and its id.
func (in *Intake) Provider(brought Local) (baseURL, keyID string, err error) {
	env := in.environment(brought)
	if baseURL, err = env.provider(); err != nil {
		return "", "", err
	}
	return baseURL, in.Keys.Add(baseURL, strings.TrimSpace(env[keyVariable])), nil
}

func (env Local) provider() (string, error) {
	provider := strings.TrimRight(cmp.Or(strings.TrimSpace(env[baseURLVariable]), defaultProvider), "/")
	parsed, err := url.Parse(provider)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.User != nil || parsed.RawQuery != "" {
		return "", domain.Problemf(domain.CodeSettings, "%s is not an http or https URL without a password or query", baseURLVariable).
			Then("Set it to one such as %s, or unset it.", defaultProvider)
	}
	return provider, nil
}

func backendOf(route domain.Route) string {
	if route.Command != "" {
		return cmp.Or(route.Backend, command.Name)
	}
	return cmp.Or(route.Backend, claude.Name)
}

// RouteOf returns an agent's route with its backend's defaults, whether or not it could be taken now.
func (in *Intake) RouteOf(profile domain.Profile) domain.Route {
	route := domain.Route{Backend: profile.Backend, Model: profile.Model, Asked: profile.Model, Command: profile.Command, Target: profile.Target}
	if adapter, known := in.Backends[backendOf(route)]; known {
		route, _ = adapter.Resolve(route, "") // Route reports what is missing
	}
	return route
}

// Reroute finds a run's harness, provider and crew anew, for a resume. A lone task also takes up its agent's current route.
func (in *Intake) Reroute(ctx context.Context, state domain.RunState, brought Local) (domain.Route, map[string]domain.Member, error) {
	route := state.Run.Route
	if state.Goal == nil {
		subject, _, err := in.Issuer.Subject(ctx, state.Run.Project, state.Tasks[0].Agent)
		if err != nil {
			return route, nil, err
		}
		route = in.RouteOf(subject.Profile)
		route.Provider, route.KeyID = state.Run.Route.Provider, state.Run.Route.KeyID
	}
	route, err := in.Route(route, brought)
	crew, crewErr := in.Crew(ctx, state.Run.Project, state.Tasks[0].Agent, route, state.Goal != nil, brought)
	// A member that cannot be routed now keeps its place, so that its tasks stop with the cause.
	return route, over(state.Run.Crew, crew), cmp.Or(err, crewErr)
}

// Route completes a route and makes sure that it can be taken.
func (in *Intake) Route(route domain.Route, brought Local) (domain.Route, error) {
	current, err := in.Settings.Read()
	if err != nil {
		return route, err
	}
	route.Policy, route.Target = "explicit", cmp.Or(route.Target, in.TargetName)
	if route.Target != in.TargetName {
		return route, invalid("there is no target %q", route.Target).Then("Use --target %s.", in.TargetName)
	}
	route.Backend = backendOf(route)
	adapter, known := in.Backends[route.Backend]
	if !known {
		return route, invalid("there is no backend %q", route.Backend).Then("Use --backend %s.", strings.Join(slices.Sorted(maps.Keys(in.Backends)), " or "))
	}
	provider, keyID, err := in.Provider(brought)
	if err != nil {
		return route, err
	}
	// A run leaves its provider only for one that has a key.
	if route.Provider == "" || keyID != "" {
		route.Provider, route.KeyID = provider, keyID
	}
	route, harnessErr := adapter.Resolve(route, in.environment(brought)["PATH"])
	if route.Model == "" {
		return route, harnessErr
	}
	if _, priced := current.Prices.Lookup(route.Model); !priced {
		return route, domain.Problemf(domain.CodeUnknownModel, "the model %q has no price, so no budget could hold it", route.Model).
			Then("Use one of %s, or add it under prices in %s.", strings.Join(current.Prices.Names(), ", "), in.Home.Path("config.yml"))
	}
	if in.Keys.Of(route) == "" {
		return route, attempt.NoKey(route.Provider)
	}
	return route, harnessErr
}
