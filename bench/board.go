package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/api"
	"agentos/internal/blob"
	"agentos/internal/client"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/redact"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

func board(r *rig) {
	had := 0
	for _, cards := range []int{10_000, 100_000} {
		r.stop()
		r.seed("home", cards-had)
		had = cards
		r.serve("home")
		timeOf := func(n int, path string) time.Duration {
			return median(n, func() time.Duration { return timed(func() { check(r.Download(r.ctx, path, io.Discard)) }) })
		}
		floor := ms(timeOf(300, "/settings/budgets")) + ": the smallest request"
		row(fmt.Sprintf("List 50 of %d tasks", cards), timeOf(300, "/projects/default/tasks"), floor, "0.7 ms")
		row("  of one column", timeOf(300, "/projects/default/tasks?status=review"), floor, "0.7 ms")
		row("  search them all, for a phrase that none has", timeOf(20, "/projects/default/tasks?q=export+zebra"), floor, map[int]string{10_000: "20 ms"}[cards])
	}
}

// seed adds cards to a home whose server is not running. Each has a name of 6 words and a description of 50.
func (r *rig) seed(home string, cards int) {
	check(os.MkdirAll(r.path(home), 0o700))
	redactor, random := redact.New(), rand.New(rand.NewPCG(3, uint64(cards)))
	db := must(store.Open(r.ctx, store.Config{Path: r.path(home + "/agentos.db"), Blobs: must(blob.Open(r.path(home+"/blobs"), redactor)), Redactor: redactor}))
	defer db.Close()
	check(project.EnsureDefault(r.ctx, db, time.Now()))
	vocabulary := strings.Fields("add fix the a login page test when invoice export slow query user report crash on save with empty list cache update docs for release")
	words := func(n int) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(picked, " ")
	}
	check(db.Write(r.ctx, func(ctx context.Context, tx *store.Tx) error {
		for i := range cards {
			t := decide.Turn{NewID: store.NewID, Now: time.Now()}
			check(t.File(domain.Filing{Project: domain.DefaultProject, Mandate: domain.Mandate{Title: words(6), Objective: words(50)}}, "bench"))
			t.Advance()
			if i%100 == 0 {
				check(t.Move(t.State.Tasks[0].ID, domain.TaskReview, "bench"))
			}
			check(tx.Save(ctx, &store.Locked{State: t.State}, t.Now, time.Time{}))
		}
		return nil
	}))
}

func webhooks(r *rig) {
	const deliveries = 600
	r.serve("home")
	file := "project: default\nagents: {stub: {command: 'true'}}\ntriggers: {in: {secret: hook, agent: stub}}\n"
	must(client.Call[struct{}](r.ctx, r.Client, http.MethodPut, "/projects/default/yaml?force=true", strings.NewReader(file)))
	hook := must(client.Post[api.Rotated](r.ctx, r.Client, "/projects/default/triggers/in/rotate", nil))
	began := time.Now()
	var senders errgroup.Group
	senders.SetLimit(50)
	for i := range deliveries {
		senders.Go(func() error {
			request := must(http.NewRequestWithContext(r.ctx, http.MethodPost, hook.Hook.URL, strings.NewReader(fmt.Sprintf(`{"id":%d}`, i))))
			request.Header.Set("Authorization", "Bearer "+hook.Value)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusAccepted {
				return fmt.Errorf("a delivery got %s", response.Status)
			}
			return nil
		})
	}
	check(senders.Wait())
	row(fmt.Sprintf("%d webhooks, 50 at once, until all are stored", deliveries), time.Since(began), "", "")
	for state := (trigger.Routine{Load: store.Load{Queued: 1}}); state.Queued+state.Active > 0; time.Sleep(50 * time.Millisecond) {
		state = must(client.Get[trigger.Routine](r.ctx, r.Client, "/projects/default/triggers/in"))
	}
	row("  until all have run, 4 at once", time.Since(began), "", "")
}
