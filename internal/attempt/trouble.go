package attempt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	// shortPause is a stated wait that a harness sits out in its sandbox. Its door lets no call through meanwhile.
	shortPause = 30 * time.Second
	// mendWithin is how long an account waits for the operator before it is tried again.
	mendWithin = 72 * time.Hour

	// Where no reset is stated, pauses grow fourfold from firstPause, and maxGuesses of them come to about an hour.
	firstPause   = 2 * time.Second
	longestPause = 10 * time.Minute
	maxGuesses   = 10
	// maxTroubles ends a task that no stated reset ever helps, such as one whose single call is over the rate.
	maxTroubles = 50
)

// needsOperator reports a trouble that no wait will end.
func needsOperator(t domain.Trouble) bool {
	return t.Kind == domain.TroubleCredential || t.Kind == domain.TroubleQuota && t.Until.IsZero()
}

// meet is told of each trouble that the model door sees, on the goroutine of the call that met it.
func (w *working) meet(trouble domain.Trouble) {
	// With no reset stated, the harness's own retries come first.
	if !needsOperator(trouble) && trouble.Until.IsZero() {
		return
	}
	if end := w.giveWay(trouble); needsOperator(trouble) || trouble.Until.Sub(w.job.Log.Now()) > shortPause {
		w.end((*Ending)(&end))
	}
}

// troubled returns the trouble that the attempt's last model call met, or nil.
func (w *working) troubled() *domain.Trouble {
	if notice := w.model.providerError.Load(); notice != nil {
		return notice.Trouble
	}
	return nil
}

// giveWay closes the account to new attempts, and returns the end of one that gives up its sandbox for the trouble.
func (w *working) giveWay(trouble domain.Trouble) domain.End {
	job, now, inARow := w.job, w.job.Log.Now(), troublesInARow(w.job)
	trouble.Message = domain.Clip(job.Log.Redactor.String(trouble.Message), 4<<10)
	closed := domain.AccountTrouble{Trouble: trouble, Provider: w.model.provider.Name, URL: job.Attempt.Route.Provider}
	var item *domain.InboxItem
	switch {
	case needsOperator(trouble):
		closed.Until = now.Add(mendWithin)
		run := job.State.Run
		item = &domain.InboxItem{
			ID: store.NewID("q"), RunID: run.ID, GoalID: run.GoalID, TaskID: job.State.Tasks[0].ID, Title: "The account at " + closed.Provider,
			Question: decide.AccountQuestion(closed, w.model.provider.KeyVariable), Status: domain.ItemOpen, CreatedAt: now,
		}
	case !trouble.Until.After(now):
		closed.Until, closed.Guessed = now.Add(min(firstPause<<min(2*inARow, 16), longestPause)), trouble.Until.IsZero()
		if !closed.Guessed {
			closed.Until = now // the stated reset has come already
		}
	}
	if err := w.Store.CloseAccount(context.Background(), closed, item); err != nil {
		return EndOf(context.Background(), job, err)
	}
	end := domain.End{Reason: domain.EndProvider, Cause: closed.Cause(), Output: trouble.Message, Trouble: &trouble}
	if inARow >= maxTroubles || closed.Guessed && inARow >= maxGuesses {
		end.Reason, end.Cause = domain.EndError, fmt.Sprintf("%s, and %d attempts in a row have met trouble", end.Cause, inARow+1)
		end.Remedy = ThenResume(job, "Check the provider's status, the account's limits, and the address "+closed.URL+".")
	}
	return end
}

// troublesInARow counts the task's latest attempts that their providers ended, since the last resume.
func troublesInARow(job Job) (n int) {
	for _, a := range slices.Backward(job.State.Attempts[job.State.Run.ResumedAfter:]) {
		switch {
		case a.Kind != domain.KindAgent || a.TaskID != job.Attempt.TaskID || a.Live():
		case a.End.Reason == domain.EndProvider:
			n++
		default:
			return n
		}
	}
	return n
}
