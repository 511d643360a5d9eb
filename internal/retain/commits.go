package retain

import (
	"context"
	"encoding/json"
	"regexp"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// commits lets go of the due runs' commits that nothing else needs. With the logs goes the work that was left
// behind: earlier attempts, rivals that lost, stashes, checkpoints. With the run go its base and its result.
func (p *pass) commits(ctx context.Context, due map[string]bool, part store.Part, cutoff time.Time) error {
	left := map[string]map[string]bool{} // by mirror
	for id := range due {
		state, err := p.Store.RunState(ctx, id)
		if err != nil {
			return err
		}
		own, err := p.commitsOf(ctx, state, part)
		if err != nil {
			return err
		}
		for _, c := range state.Run.Workspace.Checkouts {
			if left[c.Repo.ID] == nil {
				left[c.Repo.ID] = map[string]bool{}
			}
			for _, commit := range own {
				left[c.Repo.ID][commit] = true
			}
		}
	}
	needed, err := p.neededCommits(ctx, due, part)
	if err != nil {
		return err
	}
	for mirror, commits := range left {
		var unneeded []string
		for commit := range commits {
			if !needed[commit] && !p.counted[mirror+commit] {
				unneeded, p.counted[mirror+commit] = append(unneeded, commit), p.dryRun
			}
		}
		expired, err := p.Mirrors.Get(mirror).Expire(ctx, unneeded, cutoff, p.dryRun)
		if p.Refs += expired; err != nil {
			return err
		}
	}
	return nil
}

// commitsOf returns those that go with a part of a run, unless they are needed.
func (p *pass) commitsOf(ctx context.Context, state *domain.RunState, part store.Part) ([]string, error) {
	checkpoints, err := p.Store.Checkpoints(ctx, state.Run.ID)
	if err != nil {
		return nil, err
	}
	var holders []any
	for _, c := range checkpoints {
		holders = append(holders, c.Commits)
	}
	for _, a := range state.Attempts {
		holders = append(holders, a.Commits, a.Aside)
	}
	if part == store.PartRecord {
		holders = append(holders, state)
	}
	return commitsIn(holders)
}

// neededCommits returns the bases, results and deliveries of every run that stays, and all commits of one that keeps its logs.
func (p *pass) neededCommits(ctx context.Context, due map[string]bool, part store.Part) (map[string]bool, error) {
	needed := map[string]bool{}
	return needed, p.eachRun(ctx, func(run domain.Run) error {
		if due[run.ID] && part == store.PartRecord {
			return nil
		}
		var kept any = run
		pruned, err := p.Store.Pruned(ctx, run.ID, store.PartLogs)
		if err == nil && !pruned && !due[run.ID] {
			kept, err = p.Store.RunState(ctx, run.ID)
		}
		if err != nil {
			return err
		}
		commits, err := commitsIn(kept)
		for _, commit := range commits {
			needed[commit] = true
		}
		return err
	})
}

var commitID = regexp.MustCompile(`"([0-9a-f]{40}|[0-9a-f]{64})"`)

// commitsIn goes by their shape, so that no field that holds one can be overlooked.
func commitsIn(value any) (commits []string, _ error) {
	text, err := json.Marshal(value)
	for _, found := range commitID.FindAllSubmatch(text, -1) {
		commits = append(commits, string(found[1]))
	}
	return commits, err
}
