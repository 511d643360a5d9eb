package retain

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"time"

	"agentos/internal/store"
)

// commits lets go of the due runs' work that was left behind: earlier attempts, rivals that lost, stashes.
func (p *pass) commits(ctx context.Context, due map[string]bool, cutoff time.Time) error {
	left := map[string]map[string]bool{} // by mirror
	for id := range due {
		state, err := p.Store.RunState(ctx, id)
		if err != nil {
			return err
		}
		for _, c := range state.Run.Workspace.Checkouts {
			if left[c.Repo.ID] == nil {
				left[c.Repo.ID] = map[string]bool{}
			}
			for _, a := range state.Attempts {
				left[c.Repo.ID][a.Commits[c.Repo.Name]] = true
				for _, aside := range a.Aside {
					left[c.Repo.ID][aside.Commit] = true
				}
			}
			delete(left[c.Repo.ID], "")
		}
	}
	err := p.eachNeeded(ctx, due, func(commit string) {
		for _, commits := range left {
			delete(commits, commit)
		}
	})
	for mirror, commits := range left {
		if err != nil {
			break
		}
		var expired int
		expired, err = p.Mirrors.Get(mirror).Expire(ctx, slices.Collect(maps.Keys(commits)), cutoff, p.dryRun)
		p.Refs += expired
	}
	return err
}

var commitID = regexp.MustCompile(`"([0-9a-f]{40}|[0-9a-f]{64})"`)

// eachNeeded hands over every run's bases, results and deliveries, and all commits of a run that keeps its logs.
// It goes by their shape, so that no field that holds one can be overlooked.
func (p *pass) eachNeeded(ctx context.Context, due map[string]bool, each func(commit string)) error {
	for filter := (store.Filter{Limit: 200}); ; {
		page, err := p.Store.Runs(ctx, filter)
		if err != nil {
			return err
		}
		for _, run := range page.Items {
			var kept any = run
			pruned, err := p.Store.Pruned(ctx, run.ID, store.PartLogs)
			if err == nil && !pruned && !due[run.ID] {
				kept, err = p.Store.RunState(ctx, run.ID)
			}
			if err != nil {
				return err
			}
			text, err := json.Marshal(kept)
			if err != nil {
				return err
			}
			for _, found := range commitID.FindAllSubmatch(text, -1) {
				each(string(found[1]))
			}
		}
		if filter.Cursor = page.Next; filter.Cursor == "" {
			return nil
		}
	}
}
