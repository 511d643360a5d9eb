package pulls

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/github"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

// Watcher reads the repositories that have open pull requests or triggers. Several nodes may watch at once, as no news counts twice.
type Watcher struct {
	Store    *store.Store
	Engine   *engine.Engine
	Projects *project.Service
	GitHub   *github.Access
	Now      func() time.Time

	triggers *trigger.Service

	mu      sync.Mutex
	watches map[place]*watch
}

// place is one of a project's repositories. Those that it does not declare share the empty name.
type place struct{ project, repo string }

// watch is one place's goroutine.
type watch struct {
	ring chan struct{}
	end  context.CancelFunc
	// declined holds the calls and troubles that have been recorded, so that each poll does not record them again.
	declined map[string]bool
}

const (
	pollAlone    = time.Minute
	pollWithHook = 10 * time.Minute
	// soon is when to ask again about a conflict that GitHub is still working out, and soonTimes how often.
	soon      = 5 * time.Second
	soonTimes = 6
	// rest lets a burst of deliveries come to one look.
	rest = 500 * time.Millisecond
)

// Look has a repository read now, or as soon as its rate limit allows.
func (w *Watcher) Look(project, repo string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.watches[place{project, repo}]; watch != nil {
		watch.wake()
	}
}

func (watch *watch) wake() {
	select {
	case watch.ring <- struct{}{}:
	default:
	}
}

// Run watches until ctx ends, and fires triggers for what it finds on issues.
func (w *Watcher) Run(ctx context.Context, triggers *trigger.Service) {
	w.triggers = triggers
	var watching sync.WaitGroup
	defer watching.Wait()
	for ctx.Err() == nil {
		opened, pushed := w.Store.Next(store.TopicPulls), w.Store.Next(store.TopicProjects)
		wanted, err := w.places(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot list what to watch on GitHub", "error", err)
		}
		w.mu.Lock()
		if w.watches == nil {
			w.watches = map[place]*watch{}
		}
		for at, watch := range w.watches {
			if !wanted[at] && err == nil {
				watch.end()
				delete(w.watches, at)
			}
		}
		for at := range wanted {
			if w.watches[at] == nil {
				life, end := context.WithCancel(ctx)
				made := &watch{ring: make(chan struct{}, 1), end: end, declined: map[string]bool{}}
				w.watches[at] = made
				watching.Go(func() { w.follow(life, at, made) })
			}
		}
		w.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-opened:
			w.wakeAll()
		case <-pushed:
			w.wakeAll()
		case <-time.After(pollWithHook):
		}
	}
}

func (w *Watcher) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watch := range w.watches {
		watch.wake()
	}
}

func (w *Watcher) places(ctx context.Context) (map[place]bool, error) {
	wanted := map[place]bool{}
	open, err := w.Store.OpenPulls(ctx)
	for _, pull := range open {
		wanted[place{pull.Project, pull.Repo}] = true
	}
	projects, listErr := w.Store.Projects(ctx)
	for _, each := range projects {
		// A project that cannot be read says so wherever it is used.
		if current, err := w.Projects.Current(ctx, each.Slug); err == nil {
			for _, t := range current.File.Triggers {
				if t.GitHub.Repo != "" {
					wanted[place{each.Slug, t.GitHub.Repo}] = true
				}
			}
		}
	}
	return wanted, errors.Join(err, listErr)
}

// follow looks at a place at once, and then whenever it is time or its webhook rings.
func (w *Watcher) follow(ctx context.Context, at place, watch *watch) {
	sleep := func(d time.Duration, ring <-chan struct{}) {
		select {
		case <-ctx.Done():
		case <-ring:
		case <-time.After(d):
		}
	}
	for unsettled, failing := 0, false; ctx.Err() == nil; {
		wait, settled, err := w.look(ctx, at, watch)
		// No run or trigger hears of a failure that may pass, and a wrong address looks like one.
		if github.Passing(err) && !failing && ctx.Err() == nil {
			slog.Warn("cannot read from GitHub, and will keep trying", "project", at.project, "repo", at.repo, "error", inWords(err))
		}
		failing = github.Passing(err)
		if unsettled++; settled {
			unsettled = 0
		} else if unsettled <= soonTimes {
			wait = min(wait, soon)
		}
		pause := rest
		if until, limited := github.Limited(err, time.Now()); limited {
			pause = min(max(rest, time.Until(until)), longestWait)
			watch.wake()
		}
		sleep(pause, nil)
		sleep(wait-pause, watch.ring)
	}
}

// look reads all that is watched in a place, and returns how long it may be until the next look.
func (w *Watcher) look(ctx context.Context, at place, watch *watch) (wait time.Duration, settled bool, _ error) {
	current, err := w.Projects.Current(ctx, at.project)
	if err != nil {
		return pollAlone, true, err
	}
	wait, settled = pollAlone, true
	if on := current.Repos[at.repo].GitHub; on != nil && on.WebhookSecret != "" {
		wait = cmp.Or(on.Poll.Std(), pollWithHook)
	} else if on != nil {
		wait = cmp.Or(on.Poll.Std(), pollAlone)
	}
	open, err := w.Store.OpenPulls(ctx)
	for _, pull := range open {
		if pull.Project == at.project && pull.Repo == at.repo {
			known, pullErr := w.lookAtPull(ctx, pull.RunID)
			settled, err = settled && known, errors.Join(err, pullErr)
		}
	}
	for name, t := range current.File.Triggers {
		if t.GitHub.Repo == at.repo && at.repo != "" {
			source := domain.SourceID{Project: at.project, Kind: domain.FromTrigger, Name: name}
			err = errors.Join(err, w.lookAtIssues(ctx, source, t.GitHub, current.Repos[at.repo], watch))
		}
	}
	return wait, settled && !github.Passing(err), err
}
