package attempt

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/policy"
	"agentos/internal/provider"
	"agentos/internal/store"
)

// modelDoor is an attempt's model door, with what it has seen. The reason for a stop
// comes from here and never from the harness's account of it.
type modelDoor struct {
	*model.Door
	job      Job
	provider provider.Provider
	messages chan string // for the agent

	slice         atomic.Int64
	spendStop     atomic.Pointer[domain.End]
	providerError atomic.Pointer[model.Notice] // the latest
}

func (w *working) newModelDoor() *modelDoor {
	job, end := w.job, w.end
	d := &modelDoor{job: job, messages: make(chan string, 16)}
	d.slice.Store(int64(job.State.Task(job.Attempt.TaskID).Slice))
	route := job.Attempt.Route
	served, _ := w.providerOf(route)
	prices := served.Prices
	d.provider = served
	config := model.Config{
		Token: w.token, Prices: prices, Client: w.Client, Troubles: w.Troubles,
		Provider: model.Provider{BaseURL: route.Provider, Key: w.Keys.Of(route), Account: served.Account, APIs: served.APIs, Compatible: served.Configured()},
		Ledger: store.Account{
			Store: w.Store, Project: job.State.Run.Project, Attempt: job.Attempt, Slice: d.share,
			ProjectDaily: w.permit.Catalog.DailyBudget, Daily: func() domain.Money { return w.Settings().DailyCap }, Now: job.Log.Now,
		},
	}
	if config.Provider.Key != "" {
		config.Models = w.permit.Manifest.Resources(domain.GrantModel)
	}
	if slices.Contains(config.Models, policy.Anything) {
		config.Models = prices.Names()
	}
	config.Notify = func(notice model.Notice) {
		switch notice.Kind {
		case model.Activity:
			w.watched.touch()
		case model.Answered:
			d.providerError.Store(nil)
		case model.NearCap:
			job.Log.Warn("%s", notice.Message)
			d.messages <- backend.NearCap
		case model.Refused:
			job.Log.Refused(notice.Message)
		case model.ProviderError:
			d.providerError.Store(&notice)
			job.Log.Refused(fmt.Sprintf("the provider answered %d: %s", notice.Status, domain.Headline(job.Log.Redactor.String(notice.Message), 300)))
			if notice.Trouble != nil {
				w.meet(*notice.Trouble)
			}
		case model.SpendStop:
			stop := w.spendStop(notice.Message)
			d.spendStop.CompareAndSwap(nil, &stop)
			end((*Ending)(&stop))
		}
	}
	d.Door = model.New(config)
	return d
}

// spendStop names the task's share or a daily cap when that, and not the run's, has the least left.
func (w *working) spendStop(message string) domain.End {
	run, now := w.job.State.Run, w.job.Log.Now()
	spent := func(scope string) domain.Money {
		balance, _ := w.Store.Balance(context.Background(), scope) // unread, it only goes unnamed
		return balance.Spent.Cost
	}
	end, least := domain.End{Reason: domain.EndSpend, Cause: message}, run.Budget.Cost-spent(store.RunScope(run.ID))
	if slice := w.model.share(); slice > 0 && slice-spent(store.TaskScope(w.job.Attempt.TaskID)) < least {
		least, end.Reason = slice-spent(store.TaskScope(w.job.Attempt.TaskID)), domain.EndSlice
	}
	for _, daily := range []struct {
		cap               domain.Money
		scope, who, where string
	}{
		{w.Settings().DailyCap, store.DayScope(now), "all runs together have", "config.yml in AGENTOS_HOME"},
		{w.permit.Catalog.DailyBudget, store.ProjectScope(run.Project, now), "the project's runs have", "agentos.yml"},
	} {
		if used := spent(daily.scope); daily.cap > 0 && daily.cap-used < least {
			least, end.Cause = daily.cap-used, fmt.Sprintf("%s spent %s of the daily cap of %s", daily.who, used, daily.cap)
			end.Reason, end.Remedy = domain.EndSpend, ThenResume(w.job, "Raise dailyBudget in "+daily.where+", or wait for midnight UTC.")
		}
	}
	return end
}

func (d *modelDoor) share() domain.Money { return domain.Money(d.slice.Load()) }

// stopped returns the spend stop, if there was one. It outranks whatever the harness says.
func (d *modelDoor) stopped() *domain.End { return d.spendStop.Load() }

// explain ends an attempt whose harness failed. If the provider turned down the
// account or the model, another attempt would be turned down too.
func (d *modelDoor) explain(result backend.Result) domain.End {
	output := domain.Clip(d.job.Log.Redactor.String(result.Output), 4<<10)
	notice := d.providerError.Load()
	if notice == nil {
		return domain.End{Reason: domain.EndFailed, Cause: result.Failure, Output: output}
	}
	end := domain.End{Reason: domain.EndError, Trouble: notice.Trouble, Output: domain.Clip(d.job.Log.Redactor.String(notice.Message), 4<<10)}
	switch status := notice.Status; {
	case notice.Trouble != nil && notice.Trouble.Kind == domain.TroubleCredential:
		end.Cause, end.Remedy = "the provider rejected the API key", ThenResume(d.job, "Export a valid "+cmp.Or(d.provider.KeyVariable, "key, and name it in the provider's keyVariable")+".")
	case status == http.StatusPaymentRequired || status == http.StatusForbidden || status == http.StatusNotFound:
		end.Cause = fmt.Sprintf("the provider refused the call with status %d", notice.Status)
		end.Remedy = ThenResume(d.job, "Check the account's credit, its access to the model, and "+cmp.Or(d.provider.URLVariable, "the provider's url")+".")
	default:
		end.Reason, end.Cause = domain.EndFailed, fmt.Sprintf("%s, after status %d from the provider", result.Failure, notice.Status)
	}
	return end
}
