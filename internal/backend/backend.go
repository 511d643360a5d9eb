// Package backend is the seam between the control plane and agent harnesses. A
// backend knows how to start one, read its output as events, send it a message
// and resume it. Nothing specific to a harness leaves its backend.
package backend

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"agentos/internal/backend/harness"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/timeline"
)

// Harness is where a route's harness program is in the sandbox.
const Harness = "/opt/agentos/harness"

// ToolTimeout is what harnesses are given for a tool call. It leaves it to the door to end a wait for the operator.
const ToolTimeout = 24 * time.Hour

// ErrNoTools is the failure of a harness that would carry on without its tools.
var ErrNoTools = errors.New("the harness could not connect to its tools")

// Backend adapts one harness.
type Backend interface {
	// Resolve completes a route before any work starts: it chooses the default
	// model, and finds the harness on searchPath. Its errors are *domain.Problem.
	Resolve(route domain.Route, searchPath string) (domain.Route, error)
	// Speaks returns the APIs in which the harness can call a model, the best first.
	Speaks() []domain.API
	// Conversation returns the file in the sandbox that lets a later attempt
	// resume, or "" if the harness cannot.
	Conversation(place Place) string
	// Skills returns the folder in the sandbox where the harness looks for skills, each a folder with a SKILL.md.
	Skills(place Place) string
	// Run returns when the harness has exited. A harness that fails is a Result;
	// an error means that the sandbox was lost or that ctx has ended.
	Run(ctx context.Context, session Session) (Result, error)
}

// Installable is a Backend whose harness AgentOS can install.
type Installable interface {
	Backend
	Harness() harness.Harness
}

// Subscriber is a Backend whose harness can sign in with a subscription of the operator's.
type Subscriber interface {
	Backend
	// Subscribes returns a key of provider.Subscriptions.
	Subscribes() string
}

// Deaf is a Backend whose harness can be given no message while it works.
type Deaf interface {
	Backend
	TakesNoMessages()
}

// Programs returns the files on this machine that a route's harness consists of, by their paths in the sandbox.
func Programs(b Backend, route domain.Route) (map[string]string, error) {
	installable, ok := b.(Installable)
	if !ok {
		return nil, nil
	}
	h := installable.Harness()
	files, err := h.Files(route.Harness)
	if err != nil {
		files, err = h.Files(h.Pinned()) // the route may be from another node
	}
	if err != nil {
		return nil, domain.Problemf(domain.CodeNoHarness, "the harness is gone: %v", err).Then("Install it again with: %s", h.InstallCommand())
	}
	programs := map[string]string{Harness: files[0]}
	for i, name := range h.Companions {
		programs[path.Join(path.Dir(Harness), name)] = files[i+1]
	}
	return programs, nil
}

// Place is where in a sandbox a run's harness works. It is the same for all its attempts.
type Place struct {
	RunID   string
	Dir     string // the checkout
	Private string // a folder that is kept with it, for the harness's own files
}

// Sandbox is what a backend may do in one.
type Sandbox interface {
	Run(ctx context.Context, command link.Command) (exitCode int, err error)
	WriteFile(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error
}

// Session is one run of a harness.
type Session struct {
	Place
	Sandbox Sandbox
	// Env holds the doors' addresses, the attempt's token and AGENTOS_PROMPT_FILE. A harness
	// reaches its tools at $AGENTOS_MCP_URL, with $AGENTOS_TOKEN as a bearer token.
	Env    []string
	Route  domain.Route
	Window int64  // the most input tokens that the model takes
	System string // the agent's standing instructions
	Brief  string
	// Subscription is the token that a Subscriber signs in with, and the model door takes in place of the attempt's.
	Subscription string
	// WebSearch says that the model door lets the provider's web search through.
	WebSearch bool
	// Wary keeps the checkout's own instructions for agents from loading, as they are part of what is judged.
	Wary bool
	// Resumed says that the Conversation file of an earlier attempt is in place.
	Resumed bool
	// Messages are for the agent while it works. A Deaf backend leaves them unread.
	Messages <-chan string
	Log      *timeline.Log
	// Outpost is set for a Hosted backend.
	Outpost *Outpost
}

// Result is how a harness ended. Success is only the harness's claim.
type Result struct {
	Summary string // the agent's last words
	Failure string // empty on success
	Output  string // what the harness said about its failure
}
