package pulls

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/github"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

// lookAtPull tells a run what has happened on its pull request. A failure to read it is news too, unless it will pass by itself.
func (w *Watcher) lookAtPull(ctx context.Context, runID string) (settled bool, _ error) {
	state, err := w.Store.RunState(ctx, runID)
	if err != nil || !state.Run.Outward.Open() {
		return true, err
	}
	news, settled, err := w.read(ctx, state.Run)
	if _, limited := github.Limited(err, w.Now()); limited || github.Passing(err) || ctx.Err() != nil {
		return true, err
	}
	if err != nil {
		news, settled = domain.PullNews{PullRequest: *state.Run.Outward.Pull}, true
		news.Trouble = inWords(err)
	}
	if !decide.IsNews(state, news) {
		return settled, nil
	}
	// The turn's first attempt starts from memory, and must see no more than later ones do.
	if news, err = store.Redacted(w.Store, news); err == nil {
		_, err = w.Engine.Do(ctx, runID, func(t *decide.Turn) error { t.Observe(news); return nil })
	}
	if err != nil && ctx.Err() == nil {
		slog.Error("cannot record what happened on a pull request", "run", runID, "error", err)
	}
	return settled, err
}

func inWords(err error) string {
	problem, _ := errors.AsType[*domain.Problem](github.Explain(err))
	if problem == nil {
		return err.Error()
	}
	return problem.Message + ". " + problem.Next
}

// maxIgnored bounds what a run records of strangers' comments.
const maxIgnored = 200

func (w *Watcher) read(ctx context.Context, run domain.Run) (news domain.PullNews, settled bool, _ error) {
	out, pushed := run.Outward, run.Proposed().Commit
	r, err := w.GitHub.OpenOf(ctx, run.Project, *run.Workspace.Proposing().Remote)
	if err != nil {
		return news, true, err
	}
	if news.PullRequest, settled, err = r.Pull(ctx, out.Pull.Number); err != nil || news.State != domain.PullOpen {
		return news, true, err
	}
	if !settled {
		news.Conflict = out.Pull.Conflict && news.Head == out.Pull.Head
	}
	checks, err := r.Checks(ctx, pushed)
	if err != nil {
		return news, true, err
	}
	if news.CI = github.Verdict(pushed, checks, r.Config.Checks); news.CI.Verdict == domain.Failed && news.CI != out.Pull.CI {
		if news.Log, err = r.Failures(ctx, checks); err != nil {
			return news, true, err
		}
	}
	news.Remarks, err = r.Remarks(ctx, news.Number, out.HasHeard)
	room := maxIgnored - len(out.Heard)
	news.Remarks = slices.DeleteFunc(news.Remarks, func(remark domain.Remark) bool { room--; return room < 0 && !remark.Allowed })
	return news, settled, err
}

// overlap is how far back each look at issues goes. It covers the difference of clocks, and what GitHub lists late.
const overlap = 5 * time.Minute

// lookAtIssues fires a trigger for each new label or mention by an allowed person.
func (w *Watcher) lookAtIssues(ctx context.Context, source domain.SourceID, issues catalog.Issues, config domain.RepoConfig, watch *watch) error {
	decline := func(id string, number int, why error) {
		if key := source.Name + id; !watch.declined[key] {
			if len(watch.declined) > 10_000 {
				clear(watch.declined)
			}
			watch.declined[key] = true
			w.triggers.Decline(ctx, source, id, number, why)
		}
	}
	err := w.fire(ctx, source, issues, config, watch, decline)
	if _, limited := github.Limited(err, w.Now()); err != nil && !limited && !github.Passing(err) && ctx.Err() == nil {
		decline("trouble:"+domain.Hash(inWords(err))[:12], 0, errors.New("the issues cannot be read: "+inWords(err)))
	}
	return err
}

func (w *Watcher) fire(ctx context.Context, source domain.SourceID, issues catalog.Issues, config domain.RepoConfig, watch *watch, decline func(string, int, error)) error {
	state, err := w.Store.Source(ctx, source)
	if err == nil && state.ReadUpTo.IsZero() {
		// A new trigger does not spend money on the backlog.
		state.ReadUpTo, err = w.triggers.ReadUpTo(ctx, source, w.Now().Add(-overlap).Truncate(time.Second))
	}
	if err != nil {
		return err
	}
	r, err := w.GitHub.Open(ctx, source.Project, config)
	if err != nil {
		return err
	}
	calls, newest, err := r.Calls(ctx, issues.Labelled(), issues.Mention, state.ReadUpTo)
	for _, call := range calls {
		if watch.declined[source.Name+call.ID] {
			continue
		}
		switch why, err := w.answer(ctx, source, config, r, call); {
		case domain.HasCode(err, domain.CodeTooMany):
			watch.declined[source.Name+call.ID] = true // the trigger has recorded it, for a replay
		case err != nil:
			return err
		case why != "":
			decline(call.ID, call.Number, errors.New(why))
		}
	}
	if err == nil && newest.Add(-overlap).After(state.ReadUpTo) {
		_, err = w.triggers.ReadUpTo(ctx, source, newest.Add(-overlap))
	}
	return err
}

// answer fires a trigger for a call, unless that has been done, or says why not.
func (w *Watcher) answer(ctx context.Context, source domain.SourceID, config domain.RepoConfig, r *github.Repo, call github.Call) (why string, _ error) {
	if fired, err := w.Store.Backlog(source).OfDelivery(ctx, call.ID); fired != nil || err != nil {
		return "", err
	}
	if allowed, err := r.Allowed(ctx, call.By); !allowed || err != nil {
		return fmt.Sprintf("%s is not among the repository's github.allow", domain.Headline(call.By, 60)), err
	}
	thread, err := r.Thread(ctx, call.Number)
	switch {
	case github.Gone(err):
		return "the issue is gone", nil
	case err != nil:
		return "", err
	case thread.Pull || thread.State != "open":
		return "it is not an open issue", nil
	}
	issue := domain.Issue{Config: config.Name, Repo: r.Config.Repo, Number: call.Number, URL: thread.URL}
	return "", w.triggers.Ask(ctx, source, call.ID, domain.Ask{Issue: issue, By: call.By, Title: thread.Title, Text: thread.Text})
}
