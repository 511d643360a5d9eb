package main

import (
	"fmt"
	"strings"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
)

// recovery kills the server under a working agent, and times the next server from its start to the first act of the agent that goes on.
func recovery(r *rig) {
	const agent = `if test -e half; then echo resumed $EPOCHREALTIME; touch whole; else touch half; echo working; sleep 600; fi`
	r.serve("home")
	repo, duplicates := r.repository(10, 1<<10), 0
	await := func(runID, word string) (rest string) {
		check(r.Follow(r.ctx, runID, 0, func(event domain.Event) bool {
			var found bool
			rest, found = strings.CutPrefix(event.Text, word)
			return !found || event.Type != domain.EventOutput
		}))
		return rest
	}
	resumed := median(9, func() time.Duration {
		request := intake.GoalRequest{Objective: "Bench", Repo: repo, Command: agent, Done: intake.Done{Checks: []string{"test -e whole"}}, Approve: true}
		goal := must(client.Post[api.GoalState](r.ctx, r.Client, "/goals", request))
		await(goal.RunID, "working")
		check(r.server.Process.Kill())
		_ = r.server.Wait() // it was killed

		began := time.Now()
		r.serve("home")
		took := until(began, await(goal.RunID, "resumed"))
		// One agent began the work, and one went on with it.
		output := r.finish(goal.RunStanding, domain.Completed)
		duplicates += strings.Count(output, "working") + strings.Count(output, "resumed") - 2
		return took
	})
	floor := ms(median(9, func() time.Duration { r.stop(); return timed(func() { r.serve("home") }) })) + ": a restart with no work"
	row("Kill during a run: restart to work resumed", resumed, floor, "2000 ms")
	row("  duplicate agents in ten kills", fmt.Sprint(duplicates), "", "0")
}
