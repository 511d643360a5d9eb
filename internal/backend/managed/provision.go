package managed

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"agentos/internal/policy"
)

const (
	// sourceLife removes an upload even if this server never comes back for it.
	sourceLife = 7 * 24 * time.Hour
	// makeWithin bounds the making of one thing at the provider.
	makeWithin = 10 * time.Minute
)

// provision makes the attempt's upload, environment, agent and session. Each is lodged before the next is
// made, and the session before it gets any work, so nothing that could spend is ever unknown to Recall.
func (r *run) provision(ctx context.Context, limit anthropic.BetaManagedAgentsBudgetLimitParam) error {
	source, err := r.pack(ctx)
	if err != nil {
		return err
	}
	agent, err := r.agent(ctx)
	if err != nil {
		return err
	}
	for _, create := range []func(context.Context) error{
		func(ctx context.Context) error {
			file, err := r.api.Files.Upload(ctx, anthropic.BetaFileUploadParams{
				File: anthropic.File(source, "agentos-source.tar", "application/x-tar"), ExpiresInSeconds: anthropic.Int(int64(sourceLife.Seconds())),
			})
			if err == nil {
				r.Remote.Source = file.ID
			}
			return err
		},
		func(ctx context.Context) error {
			environment, err := r.api.Environments.New(ctx, anthropic.BetaEnvironmentNewParams{
				Name: r.name(), Config: anthropic.BetaEnvironmentNewParamsConfigUnion{OfCloud: &anthropic.BetaCloudConfigParams{Networking: networking(r.Hosts)}},
			})
			if err == nil {
				r.Remote.Environment = environment.ID
			}
			return err
		},
		func(ctx context.Context) error {
			made, err := r.api.Agents.New(ctx, agent)
			if err == nil {
				r.Remote.Agent = made.ID
			}
			return err
		},
		func(ctx context.Context) error {
			session, err := r.api.Sessions.New(ctx, anthropic.BetaSessionNewParams{
				Agent: anthropic.BetaSessionNewParamsAgentUnion{OfString: anthropic.String(r.Remote.Agent)}, EnvironmentID: r.Remote.Environment,
				Title: anthropic.String(r.name()), Budget: limit,
				Resources: []anthropic.BetaSessionNewParamsResourceUnion{{OfFile: &anthropic.BetaManagedAgentsFileResourceParams{FileID: r.Remote.Source}}},
			})
			if err == nil {
				r.Remote.Session = session.ID
			}
			return err
		},
	} {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A request that was cut off might make something whose name we never learn.
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), makeWithin)
		err := create(patient)
		if cancel(); err == nil {
			err = r.Lodge(r.Remote)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) name() string { return "agentos-" + r.Log.AttemptID }

// networking allows the granted hosts and no more. The service knows no ports, so a host that is granted for another port than HTTPS's is left out.
func networking(granted []string) anthropic.BetaCloudConfigParamsNetworkingUnion {
	if slices.Contains(granted, policy.Anything) {
		return anthropic.BetaCloudConfigParamsNetworkingUnion{OfUnrestricted: &anthropic.BetaUnrestrictedNetworkParam{}}
	}
	hosts := []string{}
	for _, host := range granted {
		if host = strings.TrimSuffix(host, ":443"); !strings.Contains(host, ":") {
			hosts = append(hosts, host)
		}
	}
	return anthropic.BetaCloudConfigParamsNetworkingUnion{OfLimited: &anthropic.BetaLimitedNetworkParams{
		AllowedHosts: hosts, AllowMCPServers: anthropic.Bool(false), AllowPackageManagers: anthropic.Bool(false),
	}}
}

// agent has the service's tools for files and the shell, and ours. It has no subagents, so one request at a time can pass the budget.
func (r *run) agent(ctx context.Context) (agent anthropic.BetaAgentNewParams, err error) {
	system, err := r.Instructions(ctx, "CLAUDE.md", "AGENTS.md")
	if err != nil {
		return agent, err
	}
	skills, err := r.SkillList(ctx, Backend{}.Skills(r.Place))
	if err != nil {
		return agent, err
	}
	tools, err := r.customTools(ctx)
	off := anthropic.Bool(false)
	own := &anthropic.BetaManagedAgentsAgentToolset20260401Params{Configs: []anthropic.BetaManagedAgentsAgentToolConfigParamsUnion{
		{OfWebFetch: &anthropic.BetaManagedAgentsWebFetchToolConfigParams{Enabled: off}}, {OfWebSearch: &anthropic.BetaManagedAgentsWebSearchToolConfigParams{Enabled: off}},
	}}
	return anthropic.BetaAgentNewParams{
		Name: r.name(), Model: anthropic.BetaManagedAgentsModelConfigParams{ID: r.Route.Model},
		System: anthropic.String(system + skills), Tools: append(tools, anthropic.BetaAgentNewParamsToolUnion{OfAgentToolset20260401: own}),
	}, err
}
