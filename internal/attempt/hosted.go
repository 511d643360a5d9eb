package attempt

import (
	"context"
	"fmt"
	"maps"

	"agentos/internal/backend"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// outpost is what a hosted backend needs even when the attempt has no authority left.
func (a *Agents) outpost(job Job, purse store.Account) backend.Outpost {
	route := job.Attempt.Route
	served, _ := a.providerOf(route)
	price, _ := served.Prices.Lookup(route.Model)
	return backend.Outpost{
		BaseURL: route.Provider, Key: a.Keys.Of(route), Client: a.Client, Price: price,
		Checkouts: job.State.Run.Workspace.Checkouts, From: job.Attempt.From, Purse: purse,
	}
}

// newOutpost gives a hosted backend what a harness gets from the doors.
func (w *working) newOutpost() *backend.Outpost {
	job, account := w.job, w.account()
	o := w.outpost(job, account)
	o.Hosts, o.Tools, o.Heard = w.permit.Manifest.Resources(domain.GrantHost), w.tools, &meter{watched: w.watched}
	o.Variables = map[string]string{}
	for _, c := range o.Checkouts {
		maps.Copy(o.Variables, c.Env)
	}
	maps.Copy(o.Variables, w.permit.Access.Variables)
	o.Lodge = func(remote domain.Remote) error {
		return job.Turn(func(t *decide.Turn) error { return t.Lodge(job.Attempt.ID, job.Attempt.Fence, remote) })
	}
	o.Trouble = func(trouble domain.Trouble) {
		trouble.Account = job.Attempt.Route.KeyID
		w.model.providerError.Store(&model.Notice{Kind: model.ProviderError, Status: trouble.Status, Message: trouble.Message, Trouble: &trouble})
	}
	o.Spent = func(message string) {
		w.model.spendStop.CompareAndSwap(nil, new(SpendStop(context.Background(), job.State, account, message)))
	}
	return &o
}

// away is an attempt's work at a provider. Its zero value is that of an attempt that has none.
type away struct {
	hosted  backend.Hosted
	outpost backend.Outpost
}

// awayOf reads what the attempt has lodged, which is newer than the job's copy.
func (a *Agents) awayOf(ctx context.Context, job Job) (away, error) {
	hosted, is := a.Backends[job.Attempt.Route.Backend].(backend.Hosted)
	if !is {
		return away{}, nil
	}
	state, err := a.Store.RunState(ctx, job.Attempt.RunID)
	if err != nil {
		return away{}, err
	}
	none := func() domain.Money { return 0 } // settling needs no cap
	o := a.outpost(job, store.Account{Store: a.Store, Project: state.Run.Project, Source: state.Run.Source, Attempt: job.Attempt, Slice: none, Daily: none, Now: job.Log.Now})
	o.Remote = state.Attempt(job.Attempt.ID).Remote
	return away{hosted, o}, nil
}

// bringBack moves the work at a provider into the attempt's volume, from where it is saved like any other.
func (a *Agents) bringBack(ctx context.Context, job Job, w away) error {
	if w.hosted == nil {
		return nil
	}
	if w.outpost.Remote.Session == "" {
		return w.outpost.Purse.Book(ctx, domain.Charge{})
	}
	sandbox, err := a.Workspaces.Reopen(ctx, job.Request(workspace.Access{}))
	switch {
	case err != nil:
	case sandbox == nil:
		job.Log.Warn("the attempt's volume is gone, so its work at the provider cannot be brought back")
		w.outpost.Checkouts = nil
		err = w.hosted.Recall(ctx, w.outpost, nil, nil)
	default:
		defer sandbox.Close()
		err = w.hosted.Recall(ctx, w.outpost, sandbox, sandbox.Env)
	}
	if err != nil {
		return fmt.Errorf("the session %s, which is left at the provider: %s", w.outpost.Remote.Session, job.Log.Redactor.String(err.Error()))
	}
	return nil
}

// dismantle follows the saving of the work.
func (w away) dismantle(ctx context.Context, job Job) {
	if w.hosted == nil || w.outpost.Remote == (domain.Remote{}) {
		return
	}
	if err := w.hosted.Dismantle(ctx, w.outpost); err != nil {
		job.Log.Warn("not all of %+v could be deleted at the provider: %v", w.outpost.Remote, err)
		return
	}
	job.Log.Note(domain.EventCleanup, "the session, its files and its environment are deleted at the provider", nil)
}
