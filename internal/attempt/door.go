package attempt

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

const nearCapWarning = "AgentOS: the budget for this goal is nearly used up. Leave the files in their best working state now, and finish."

// door is an attempt's model door, with what it has seen. The reason for a stop
// comes from here and never from the harness's account of it.
type door struct {
	*model.Door
	job      Job
	token    string
	warnings chan string

	spendStop     atomic.Pointer[domain.End]
	providerError atomic.Pointer[model.Notice] // the latest
}

func (a *Agents) newDoor(job Job, watched *watched, end context.CancelCauseFunc) *door {
	d := &door{job: job, token: store.NewSecret(), warnings: make(chan string, 1)}
	route, prices := job.Attempt.Route, a.Settings().Prices
	config := model.Config{
		Token: d.token, Prices: prices, Client: a.Client,
		Provider: model.Provider{BaseURL: route.Provider, Key: a.Keys.Get(route.Provider)},
		Ledger: store.Account{
			Store: a.Store, Project: job.State.Run.Project, Attempt: job.Attempt, Slice: job.State.Task(job.Attempt.TaskID).Slice,
			Daily: func() domain.Money { return a.Settings().DailyCap }, Now: job.Log.Now,
		},
	}
	switch {
	case route.Model != "":
		config.Models = []string{route.Model}
	case config.Provider.Key != "":
		config.Models = prices.Names()
	}
	config.Notify = func(notice model.Notice) {
		switch notice.Kind {
		case model.Activity:
			watched.touch()
		case model.NearCap:
			job.Log.Warn("%s", notice.Message)
			d.warnings <- nearCapWarning
		case model.Refused:
			job.Log.Refused(notice.Message)
		case model.ProviderError:
			d.providerError.Store(&notice)
			job.Log.Refused(fmt.Sprintf("the provider answered %d: %s", notice.Status, domain.Headline(job.Log.Redactor.String(notice.Message), 300)))
			// A harness would try a dead key again for minutes.
			if notice.Status == http.StatusUnauthorized {
				end((*Ending)(new(d.explain(backend.Result{}))))
			}
		case model.SpendStop:
			stop := a.spendStop(job, notice.Message)
			d.spendStop.CompareAndSwap(nil, &stop)
			end((*Ending)(&stop))
		}
	}
	d.Door = model.New(config)
	return d
}

// spendStop names the daily cap when that, and not the run's, has less left.
func (a *Agents) spendStop(job Job, message string) domain.End {
	ctx, daily := context.Background(), a.Settings().DailyCap
	end := domain.End{Reason: domain.EndSpend, Cause: message}
	day, dayErr := a.Store.Balance(ctx, store.DayScope(job.Log.Now()))
	run, runErr := a.Store.Balance(ctx, store.RunScope(job.Attempt.RunID))
	if dayErr == nil && runErr == nil && daily-day.Spent.Cost < job.State.Run.Budget.Cost-run.Spent.Cost {
		end.Cause = fmt.Sprintf("all goals together have spent %s of the daily cap of %s", day.Spent.Cost, daily)
		end.Remedy = ThenResume(job, "Raise dailyBudget in config.yml in AGENTOS_HOME, or wait for midnight UTC.")
	}
	return end
}

func (d *door) env() []string {
	return []string{
		fmt.Sprintf("ANTHROPIC_BASE_URL=http://127.0.0.1:%d", workspace.ModelPort),
		"ANTHROPIC_API_KEY=" + d.token, "AGENTOS_TOKEN=" + d.token,
	}
}

// stopped returns the spend stop, if there was one. It outranks whatever the harness says.
func (d *door) stopped() *domain.End { return d.spendStop.Load() }

// explain ends an attempt whose harness failed. If the provider turned down the
// account or the model, another attempt would be turned down too.
func (d *door) explain(result backend.Result) domain.End {
	output := domain.Clip(d.job.Log.Redactor.String(result.Output), 4<<10)
	notice := d.providerError.Load()
	if notice == nil {
		return domain.End{Reason: domain.EndFailed, Cause: result.Failure, Output: output}
	}
	end := domain.End{Reason: domain.EndError, Output: domain.Clip(d.job.Log.Redactor.String(notice.Message), 4<<10)}
	switch notice.Status {
	case http.StatusUnauthorized:
		end.Cause, end.Remedy = "the provider rejected the API key", ThenResume(d.job, "Export a valid ANTHROPIC_API_KEY.")
	case http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound:
		end.Cause = fmt.Sprintf("the provider refused the call with status %d", notice.Status)
		end.Remedy = ThenResume(d.job, "Check the account's credit, its access to the model, and ANTHROPIC_BASE_URL.")
	default:
		end.Reason, end.Cause = domain.EndFailed, fmt.Sprintf("%s, after status %d from the provider", result.Failure, notice.Status)
	}
	return end
}
