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
)

// modelDoor is an attempt's model door, with what it has seen. The reason for a stop
// comes from here and never from the harness's account of it.
type modelDoor struct {
	*model.Door
	job      Job
	provider provider.Provider
	messages chan string // for the agent

	spendStop     atomic.Pointer[domain.End]
	providerError atomic.Pointer[model.Notice] // the latest
}

func (w *working) newModelDoor(subscription string) *modelDoor {
	job, end := w.job, w.end
	d := &modelDoor{job: job, messages: make(chan string, 16)}
	route := job.Attempt.Route
	served, _ := w.providerOf(route)
	prices := served.Prices
	d.provider = served
	config := model.Config{
		Token: w.token, Prices: prices, Client: w.Client, Troubles: w.Troubles,
		Provider: model.Provider{BaseURL: route.Provider, Key: w.Keys.Of(route), Account: served.Account, APIs: served.APIs, Compatible: served.Configured()},
		Ledger:   w.account(), WebSearches: w.permit.Manifest.WebSearches(),
	}
	if subscription != "" {
		config.Token, config.Provider.Key = subscription, subscription
		config.Provider.Subscription, config.Provider.TakesNoCap = true, provider.Subscriptions[served.Name].TakesNoCap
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
			stop := SpendStop(context.Background(), job.State, w.account(), notice.Message)
			d.spendStop.CompareAndSwap(nil, &stop)
			end((*Ending)(&stop))
		}
	}
	d.Door = model.New(config)
	return d
}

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
	end := domain.End{Reason: domain.EndError, Output: domain.Clip(d.job.Log.Redactor.String(notice.Message), 4<<10)}
	switch notice.Status {
	case http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound:
		end.Cause = fmt.Sprintf("the provider refused the call with status %d", notice.Status)
		end.Remedy = ThenResume(d.job, "Check the account's credit, its access to the model, and "+cmp.Or(d.provider.URLVariable, "the provider's url")+".")
	default:
		end.Reason, end.Cause = domain.EndFailed, fmt.Sprintf("%s, after status %d from the provider", result.Failure, notice.Status)
	}
	return end
}
