package attempt

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"agentos/internal/backend"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/outside"
	"agentos/internal/gateway/tools"
	"agentos/internal/keyed"
	"agentos/internal/learn"
	"agentos/internal/link"
	"agentos/internal/provider"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// Agents executes the attempts in which a harness works on a task.
type Agents struct {
	Store       *store.Store
	Blobs       *blob.Store
	Checkpoints Checkpoints
	Workspaces  *workspace.Manager
	Backends    map[string]backend.Backend
	Permits     Permits
	Files       *files.Service
	Lessons     *learn.Service
	Outside     *outside.Dialer
	Keys        *secret.Keys
	Client      *http.Client // for the model door
	Troubles    *model.Troubles
	Settings    func() Settings
	Disk        *Disk

	twins keyed.Mutex
}

// Settings are the server's, as they stand.
type Settings struct {
	Providers   []provider.Provider
	DailyCap    domain.Money
	Idle        time.Duration // how long an agent may show no sign of life
	Wait        time.Duration // how long its sandbox is kept while it waits for the operator
	Lifetime    time.Duration // how long it keeps one sandbox
	Checkpoint  time.Duration // between two checkpoints while it works
	OutputBytes int64         // how much it may print
	StoredBytes int64         // how much it may attach, and write to the project's files
}

// Run implements Executor.
func (a *Agents) Run(ctx context.Context, job Job) domain.Outcome {
	outcome := a.Disk.excuse(a.work(ctx, job))
	// If this fails, so does the Keep that guards the volume's removal.
	_ = job.Keep(outcome)
	return a.save(ctx, job, outcome)
}

// Recover implements Executor.
func (a *Agents) Recover(ctx context.Context, job Job) domain.Outcome {
	return a.save(ctx, job, domain.Outcome{End: *job.Attempt.End, Result: job.Attempt.Result})
}

func place(job Job) backend.Place {
	return backend.Place{RunID: job.State.Run.ID, Dir: workspace.Dir(job.State.Run.Workspace), Private: workspace.Private}
}

// work runs the harness, and returns once its sandbox is gone.
func (a *Agents) work(ctx context.Context, job Job) domain.Outcome {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	failure := func(err error) domain.Outcome { return domain.Outcome{End: EndOf(ctx, job, err)} }
	permit, err := a.Permits.Issue(ctx, job, end)
	if err != nil {
		return failure(err)
	}
	defer permit.Close()
	sandbox, err := a.open(ctx, job, permit)
	if err != nil {
		return failure(err)
	}
	defer sandbox.Close()

	w := &working{Agents: a, job: job, permit: permit, sandbox: sandbox, end: end, token: store.NewSecret()}
	w.followShare(job.State)
	w.watched = watch(sandbox, a.Settings(), end)
	defer w.watched.stop()
	session, err := w.prepare(ctx)
	if err != nil {
		return failure(err)
	}
	var beside sync.WaitGroup
	defer beside.Wait()
	defer end(nil)
	adapter := a.Backends[job.Attempt.Route.Backend]
	if _, deaf := adapter.(backend.Deaf); !deaf {
		beside.Go(func() { w.relay(ctx) })
	}
	running, exited := context.WithCancel(ctx)
	beside.Go(func() { w.checkpointPeriodically(running) })
	job.Log.Phase("the agent is working")
	result, err := adapter.Run(ctx, session)
	exited()
	sandbox.Close()

	finish := w.tools.Finished()
	summary := domain.Clip(job.Log.Redactor.String(cmp.Or(finish.Summary, result.Summary)), 4<<10)
	outcome := domain.Outcome{Result: domain.Result{Summary: summary}}
	exceeded := sandbox.Exceeded()
	switch failed := err != nil || result.Failure != ""; {
	case w.model.stopped() != nil:
		outcome.End = *w.model.stopped()
	case ctx.Err() != nil && (failed || !errors.Is(context.Cause(ctx), ErrInterrupted)):
		// A harness that was cut off from its doors may well exit with 0.
		outcome.End = EndOf(ctx, job, err)
	case w.troubled() != nil && exceeded == "" && finish == (tools.Finish{}):
		// So may one that got nothing but errors from its provider.
		outcome.End = w.giveWay(*w.troubled())
	case !failed && finish.Failed:
		outcome.End = domain.End{Reason: domain.EndFailed, Cause: "the agent says that it could not do the task", Output: summary}
	case !failed:
		outcome.End = domain.End{Reason: domain.EndFinished}
	case exceeded != "":
		outcome.End = domain.End{Reason: domain.EndLimit, Cause: "the agent passed the sandbox's limit on " + exceeded}
	case errors.Is(err, link.ErrLost):
		outcome.End = domain.End{Reason: domain.EndLost, Cause: "the sandbox died"}
	case err != nil:
		outcome.End = EndOf(ctx, job, err)
	default:
		outcome.End = w.model.explain(result)
	}
	return outcome
}

func (a *Agents) open(ctx context.Context, job Job, permit *Permit) (*workspace.Sandbox, error) {
	route, request := job.Attempt.Route, job.Request(permit.Access)
	request.Lenient, request.Aside = true, leftAside(job)
	switch p, known := a.providerOf(route); {
	case route.Model == "" || route.Subscription != "":
	case !known:
		return nil, domain.Problemf(domain.CodeSettings, "the provider %s is no longer in config.yml", route.ProviderName).Then("Put it back.")
	case a.Keys.Of(route) == "":
		return nil, p.NoKey()
	}
	var err error
	if request.Programs, err = backend.Programs(a.Backends[route.Backend], route); err != nil {
		return nil, err
	}
	// A cached checkout would hide the loss until the work is saved. A first attempt, whose
	// base was fetched a moment ago, is spared the time.
	if job.Attempt.Number > 1 {
		if err := a.requireCommits(ctx, job, job.Attempt.From); err != nil {
			return nil, err
		}
	}
	sandbox, err := a.Workspaces.Open(ctx, request)
	if err != nil && ctx.Err() == nil {
		err = cmp.Or(a.requireCommits(ctx, job, job.Attempt.From), err)
	}
	return sandbox, err
}

// providerOf returns a route's provider, at the address that the route's key belongs to.
func (a *Agents) providerOf(route domain.Route) (provider.Provider, bool) {
	p, known := provider.Named(a.Settings().Providers, cmp.Or(route.ProviderName, provider.Anthropic))
	p.BaseURL, p.Account = route.Provider, route.KeyID
	return p, known
}
