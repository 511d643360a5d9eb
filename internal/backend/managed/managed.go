// Package managed is the backend for Claude Managed Agents, whose harness and sandbox are Anthropic's.
// The source goes there as git bundles, our tools are its custom tools, and the work comes back as patches.
// It has been tested against managedtest alone, and has not met the live service.
package managed

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"agentos/internal/backend"
	"agentos/internal/backend/claude"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/route"
	"agentos/internal/workspace"
)

// Name is what users call this backend, and its target.
const Name = "managed"

// Target describes the service to routing. Its hours are part of a session's list cost, so it has no price of its own.
var Target = route.Target{
	Name: Name, Runner: domain.RunnerCloud, Hosts: Name, Capacity: 20,
	Lacks: []string{route.NeedServices, "secret.expose", "network.forward", "network.registry"},
}

// Backend implements backend.Hosted.
type Backend struct {
	// Enabled says whether the operator has opted in.
	Enabled func() bool
}

// Resolve implements backend.Backend. It has Claude Code's models, by the same names.
func (b Backend) Resolve(r domain.Route, _ string) (domain.Route, error) {
	r, _ = claude.Backend{}.Resolve(r, "") // no harness is needed here
	r.Harness, r.Hosted = "", true
	switch {
	case r.Command != "":
		return r, domain.Problemf(domain.CodeInvalid, "the %s backend runs no command of yours", Name).Then("Leave out --command, or use --backend command.")
	case !b.Enabled():
		return r, domain.Problemf(domain.CodeSettings, "Claude Managed Agents is off, as it takes the source out of your own sandboxes").
			Then("Read about it in docs/backends.md. Then set routing: {managedAgents: true} in config.yml.")
	}
	return r, nil
}

// Speaks implements backend.Backend.
func (Backend) Speaks() []domain.API { return []domain.API{domain.Messages} }

// Conversation implements backend.Backend. A session is deleted with its attempt, so none can be resumed.
func (Backend) Conversation(backend.Place) string { return "" }

// Skills implements backend.Backend.
func (Backend) Skills(backend.Place) string { return workspace.Private + "/skills" }

// service is one attempt's way to the provider.
type service struct {
	backend.Outpost
	api anthropic.BetaService
}

func connect(o backend.Outpost) *service {
	client := anthropic.NewClient(
		option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(),
		option.WithBaseURL(o.BaseURL), option.WithAPIKey(o.Key), option.WithHTTPClient(o.Client),
	)
	return &service{Outpost: o, api: client.Beta}
}

// run is one attempt's session, while it works.
type run struct {
	*service
	backend.Session
	context int64 // the tokens of its conversation, as of its last model call
	warned  bool  // that its budget is nearly used up
}

// Run implements backend.Backend. What it makes at the provider stays there, and may still run, until Recall.
func (b Backend) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	r := &run{service: connect(*s.Outpost), Session: s, context: int64(len(s.System)+len(s.Brief)) / 2}
	result, err := r.work(ctx)
	failure, refused := errors.AsType[*anthropic.Error](err)
	switch {
	case errors.Is(err, errSpent):
		return backend.Result{Summary: result.Summary, Failure: err.Error()}, nil
	case err == nil || ctx.Err() != nil:
		return result, err
	case refused:
		if trouble := model.TroubleIn(failure.StatusCode, failure.Response.Header, []byte(failure.RawJSON()), time.Now()); trouble != nil {
			r.Trouble(*trouble)
			return backend.Result{Failure: "the service gave trouble"}, nil
		}
		return result, domain.Problemf(domain.CodeUnreachable, "Claude Managed Agents answered %d: %s", failure.StatusCode, s.Log.Redactor.String(domain.Headline(failure.Message, 500))).
			Then("Check that the account has access to it and to the model.")
	case unreachable(err):
		r.Trouble(domain.Trouble{Kind: domain.TroubleOutage, Status: http.StatusBadGateway, Message: err.Error()})
		return backend.Result{Failure: "the service is out of reach"}, nil
	}
	return result, err
}

func (r *run) work(ctx context.Context) (backend.Result, error) {
	// Nothing leaves before the money for it is held.
	limit, err := r.fund(ctx, 0)
	if err != nil {
		return backend.Result{}, err
	}
	r.Log.Phase("uploading the source to Claude Managed Agents")
	if err := r.provision(ctx, limit); err != nil {
		return backend.Result{}, err
	}
	r.Log.Phase("the agent is working in the session %s", r.Remote.Session)
	return r.converse(ctx)
}
