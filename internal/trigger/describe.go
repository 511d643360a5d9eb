package trigger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/schedule"
	"agentos/internal/store"
)

// Routine is where a trigger, an automation or a scheduled card stands.
type Routine struct {
	domain.SourceID
	Agent    string       `json:"agent,omitempty"`
	Template string       `json:"template,omitempty"`
	Goal     string       `json:"goal,omitempty"`
	Budget   domain.Money `json:"budgetUsd" doc:"The cap of each run."`
	Paused   string       `json:"paused,omitempty" doc:"Why, if it is."`
	store.Load
	Held     string           `json:"held,omitempty" doc:"Why its queue does not move."`
	Last     *domain.Fire     `json:"last,omitempty"`
	Schedule *domain.Schedule `json:"schedule,omitempty"`
	Upcoming []time.Time      `json:"upcoming,omitempty" doc:"Its next slots, in its zone."`
	Hook     *Hook            `json:"hook,omitempty"`
}

// Hook is what a trigger has besides.
type Hook struct {
	URL           string       `json:"url"`
	Scheme        string       `json:"scheme"`
	Secret        string       `json:"secret" doc:"Its name."`
	SecretSet     bool         `json:"secretSet"`
	PreviousUntil time.Time    `json:"previousUntil,omitzero" doc:"Until when the secret from before a rotation holds."`
	Issues        string       `json:"issues,omitempty" doc:"What fires it, if that is a repository's issues."`
	Rate          int          `json:"rate"`
	Daily         int          `json:"daily"`
	DailyBudget   domain.Money `json:"dailyBudgetUsd"`
	Concurrency   int          `json:"concurrency"`
}

// List describes a project's sources of one kind, by name.
func (s *Service) List(ctx context.Context, slug string, kind domain.SourceKind) (routines []Routine, err error) {
	catalog, err := s.Projects.Current(ctx, slug)
	if err != nil {
		return nil, err
	}
	var names []string
	switch kind {
	case domain.FromTrigger:
		names = slices.Sorted(maps.Keys(catalog.File.Triggers))
	case domain.FromAutomation:
		names, err = slices.Sorted(maps.Keys(catalog.File.Automations)), s.Sync(ctx, slug)
	case domain.FromTask:
		var sources []domain.SourceState
		sources, err = s.Store.Sources(ctx, slug)
		for _, source := range sources {
			if source.Kind == kind && source.Schedule != nil {
				names = append(names, source.Name)
			}
		}
	}
	for i := 0; err == nil && i < len(names); i++ {
		var routine Routine
		routine, err = s.describe(ctx, domain.SourceID{Project: slug, Kind: kind, Name: names[i]})
		routines = append(routines, routine)
	}
	return routines, err
}

// Describe says where one source stands.
func (s *Service) Describe(ctx context.Context, id domain.SourceID) (Routine, error) {
	if id.Kind == domain.FromAutomation {
		if err := s.Sync(ctx, id.Project); err != nil {
			return Routine{}, err
		}
	}
	return s.describe(ctx, id)
}

func (s *Service) describe(ctx context.Context, id domain.SourceID) (r Routine, err error) {
	j, err := s.define(ctx, id)
	if err != nil {
		return r, err
	}
	source, err := s.Store.Source(ctx, id)
	load, loadErr := s.Store.Backlog(id).Load(ctx, s.Now())
	fires, listErr := s.Store.Fires(ctx, id, store.Filter{Limit: 1})
	if err = errors.Join(err, loadErr, listErr); err != nil {
		return r, err
	}
	r = Routine{SourceID: id, Agent: j.Agent, Template: j.Template, Goal: j.Goal, Budget: j.limits.Cost, Paused: source.Paused, Load: load, Schedule: source.Schedule}
	if len(fires.Items) > 0 {
		r.Last = &fires.Items[0]
	}
	if why := held(""); load.Queued > 0 && errors.As(s.room(ctx, j, s.Store.Backlog(id), false), &why) {
		r.Held = string(why)
	}
	if !source.DueAt.IsZero() {
		r.Upcoming = []time.Time{source.DueAt}
		if cron, err := schedule.Parse(j.when.Cron, j.when.Timezone); err == nil {
			r.Upcoming = cron.Upcoming(source.DueAt.Add(-time.Nanosecond), 5)
		}
	}
	if id.Kind == domain.FromTrigger {
		r.Hook = &Hook{
			URL: s.Address() + "/hooks/" + id.Project + "/" + id.Name, Scheme: cmp.Or(j.Signature.Scheme, "standard, github or bearer"), Secret: j.Secret,
			Rate: cmp.Or(j.Rate, defaultRate), Daily: cmp.Or(j.Daily, defaultDaily), DailyBudget: s.dailyBudget(j), Concurrency: j.concurrency(),
		}
		if j.Signature.Header != "" {
			r.Hook.Scheme = "hmac"
		}
		if j.fromIssues() {
			on := j.catalog.Repos[j.GitHub.Repo].GitHub
			j.Secret = cmp.Or(j.Secret, on.WebhookSecret)
			r.Hook.Scheme, r.Hook.Secret, r.Hook.Issues = "github", j.Secret, j.GitHub.String()+" on "+on.Repo
		}
		r.Hook.SecretSet, r.Hook.PreviousUntil, err = s.secrets(ctx, j)
	}
	return r, err
}
