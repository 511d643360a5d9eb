package attempt

import (
	"context"
	"fmt"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// account is the attempt's way to the ledger.
func (w *working) account() store.Account {
	return store.Account{
		Store: w.Store, Project: w.job.State.Run.Project, Attempt: w.job.Attempt, Slice: func() domain.Money { return domain.Money(w.share.Load()) },
		ProjectDaily: w.permit.Catalog.DailyBudget, Daily: func() domain.Money { return w.Settings().DailyCap }, Now: w.job.Log.Now,
		Source: w.job.State.Run.Source, SourceDaily: w.permit.Catalog.DailyBudgetOf(w.job.State.Run.Source),
	}
}

// followShare takes the task's share of the budget from its run's state. The share shrinks as the agent delegates.
func (w *working) followShare(state *domain.RunState) {
	w.share.Store(int64(state.Share(state.Task(w.job.Attempt.TaskID))))
}

// SpendStop ends an attempt for lack of money. It names the task's share or a daily cap when that, and not the run's, has the least left.
func SpendStop(ctx context.Context, state *domain.RunState, account store.Account, message string) domain.End {
	run, now, task := state.Run, account.Now(), store.TaskScope(account.Attempt.TaskID)
	spent := func(scope string) domain.Money {
		balance, _ := account.Store.Balance(ctx, scope) // unread, it only goes unnamed
		return balance.Spent.Cost
	}
	end, least := domain.End{Reason: domain.EndSpend, Cause: message}, run.Budget.Cost-spent(store.RunScope(run.ID))
	if slice := account.Slice(); slice > 0 && slice-spent(task) < least {
		least, end.Reason = slice-spent(task), domain.EndSlice
	}
	var source domain.SourceID
	if run.Source != nil {
		source = run.Source.SourceID
	}
	for _, daily := range []struct {
		cap               domain.Money
		scope, who, where string
	}{
		{account.Daily(), store.DayScope(now), "all runs together have", "config.yml in AGENTOS_HOME"},
		{account.ProjectDaily, store.ProjectScope(run.Project, now), "the project's runs have", "agentos.yml"},
		{account.SourceDaily, store.SourceScope(source, now), "the trigger's runs have", "the trigger's entry of agentos.yml"},
	} {
		if used := spent(daily.scope); daily.cap > 0 && daily.cap-used < least {
			least, end.Cause = daily.cap-used, fmt.Sprintf("%s spent %s of the daily cap of %s", daily.who, used, daily.cap)
			end.Reason, end.Remedy = domain.EndSpend, ThenResume(Job{State: state}, "Raise dailyBudget in "+daily.where+", or wait for midnight UTC.")
		}
	}
	return end
}
