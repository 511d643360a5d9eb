package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/backend/codex"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store"
)

const (
	haikuModel, sonnetModel, opusModel = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
)

func agentAttempts(w *world, goal api.GoalState) []*domain.Attempt {
	return slices.DeleteFunc(w.detail(goal).Attempts, func(a *domain.Attempt) bool { return a.Kind != domain.KindAgent })
}

func TestACheapRouteThatFailsClimbsAndAnotherModelReviews(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Step() > 0:
			return scripted.Say("Done.")
		case r.Model == haikuModel:
			return scripted.Bash("echo 43 >answer.txt")
		case r.Model == sonnetModel:
			// A migration raises the risk, and so calls for a review.
			return scripted.Bash(fix + "; mkdir migrations; echo -- >migrations/1.sql")
		}
		return scripted.Reply{Tool: "mcp__agentos__review_submit", Input: map[string]any{"verdict": "approve", "summary": "It is right.", "confidence": "high"}}
	})
	w.configure("routing:\n  routes:\n" +
		"    - {model: " + opusModel + ", quality: 0.9, cost: 2}\n    - {model: " + sonnetModel + ", quality: 0.8, cost: 0.5}\n    - {model: " + haikuModel + ", quality: 0.6, cost: 0.05}\n")
	file := []string{"run", "Find the answer", "--check", fixedCheck}

	out := w.agentos(0, append(file, "--dry-run")...)
	expectText(t, out.stdout, "cheapest-capable, among", "model "+haikuModel, "repo.write", "about $0.0833 and 8m20s, from estimates alone; at most $10.00", "a success costs more")
	expect(t, "what a dry run files and spends", fmt.Sprint(len(get[store.Page[api.ListedGoal]](w, "/goals").Items), len(w.provider.Requests())), "0 0")
	strongest := parse[api.DryRun](w, w.agentos(0, append(file, "--dry-run", "--json", "--routing", "strongest", "--risk", "moderate")...).stdout)
	var foreseen []string
	for _, each := range strongest.Routes {
		foreseen = append(foreseen, each.Agent+" "+each.Routing.Candidates[0].Model)
	}
	expect(t, "the strongest routes", strings.Join(foreseen, ", "), "planner "+opusModel+", builder "+opusModel+", reviewer "+sonnetModel)
	expectText(t, w.agentos(1, append(file, "--routing", "local-only")...).stderr, "the goal's policy is local-only, and the provider anthropic is not local")

	goal := w.goal(0, file...)
	attempts := agentAttempts(w, goal)
	var story []string
	for _, a := range attempts {
		story = append(story, fmt.Sprint(a.Agent, " ", a.Route.Model, " ", a.Fate))
		expect(t, "it reserved before it started", a.Reserved > 0, true)
		expect(t, "candidates", len(a.Routing.Candidates), 3)
	}
	expect(t, "the attempts", strings.Join(story, ", "), "builder "+haikuModel+" failed, builder "+sonnetModel+" succeeded, reviewer "+opusModel+" succeeded")
	expectText(t, attempts[1].Routing.Reason, "it climbs, as the task has failed on "+haikuModel)
	expectText(t, w.agentos(0, "routes", "show", goal.ID).stdout, "it climbs", "no stronger than "+haikuModel, "a review prefers a model other than the builder's")
	expect(t, "spend", goal.Spend, w.provider.Meter())
	w.expectClean(goal, "")

	report := parse[store.Costs](w, w.agentos(0, "costs", "--json").stdout)
	expect(t, "cost per proven goal", *report.Total.CostPerProven, goal.Spend)
	expect(t, "compute minutes are booked", report.Total.ComputeMinutes > 0, true)
	for _, r := range report.Routes {
		expect(t, r.Model+": failed, and proved nothing", fmt.Sprint(*r.SuccessRate == 0, r.CostPerProven == nil), fmt.Sprint(r.Model == haikuModel, r.Model == haikuModel))
	}
	expect(t, "routes and profiles", fmt.Sprint(len(report.Routes), len(report.Profiles)), "3 2")
	expectText(t, w.agentos(0, "costs").stdout, "1 of 1 goal proven", "50%", haikuModel)
	corrected := parse[api.DryRun](w, w.agentos(0, append(file, "--dry-run", "--json")...).stdout).Routes[0].Routing.Candidates
	seen := corrected[slices.IndexFunc(corrected, func(c domain.Candidate) bool { return c.Model == haikuModel })].Estimate
	expect(t, "the cheap route's quality, after one failure", fmt.Sprint(seen.Quality, seen.Observed), "0.5 1")
}

// modelAPI is one of the three APIs, with a shell line that makes one call in it and exits with 0 whatever the answer.
type modelAPI struct{ name, model, call string }

func modelAPIs() []modelAPI {
	openAI := func(path, body string) string {
		return `curl -sSf -o /dev/null "$OPENAI_BASE_URL/` + path + `" -H "Authorization: Bearer $OPENAI_API_KEY" -H content-type:application/json -d '{"model":"gpt-6.1-terra","stream":true,` + body + `}'`
	}
	return []modelAPI{
		{"messages", haikuModel, callModel(haikuModel, 100)},
		{"responses", "gpt-6.1-terra", openAI("responses", `"store":false,"input":"Go on."`)},
		{"chat", "gpt-6.1-terra", openAI("chat/completions", `"messages":[{"role":"user","content":"Go on."}]`)},
	}
}

func (w *world) withOpenAI() *world {
	w.env["OPENAI_BASE_URL"], w.env["OPENAI_API_KEY"] = w.env["ANTHROPIC_BASE_URL"]+"/v1", key
	return w
}

func TestAQuotaIsWaitedOutWithNoCallAndNoAllowanceSpent(t *testing.T) {
	for _, on := range modelAPIs() {
		t.Run(on.name, func(t *testing.T) {
			const pause = 3 * time.Second
			var mu sync.Mutex
			var calls []time.Time
			w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply {
				mu.Lock()
				defer mu.Unlock()
				if calls = append(calls, time.Now()); len(calls) == 1 {
					return scripted.Reply{Status: http.StatusTooManyRequests, Quota: true, RetryAfter: pause}
				}
				return scripted.Say("Done.")
			}).withOpenAI()
			// It tries again at once, and then claims success.
			agent := fmt.Sprintf("{ %s || %[1]s || %[1]s; } && %s; exit 0", on.call, fix)
			first := w.run(0, agent, "--model", on.model, "--max-attempts", "1", "--detach")
			wait := w.await(first, func(e domain.Event) bool { return e.Type == domain.EventWait })
			expectText(t, wait.Text, "quota is used up, until")
			second := w.run(0, agent, "--model", on.model, "--max-attempts", "1")

			expect(t, "the first goal", w.rest(first).Status, domain.Completed)
			attempts := agentAttempts(w, first)
			expect(t, "its attempts", fmt.Sprint(len(attempts), " ", attempts[0].End.Reason, " ", attempts[0].Fate), "2 provider trouble")
			expect(t, "the second goal's attempts", len(agentAttempts(w, second)), 1)
			expect(t, "when it was to go on", dataOf[domain.Wait](w, wait).Until.Equal(attempts[0].End.Trouble.Until), true)
			mu.Lock()
			defer mu.Unlock()
			expect(t, "calls", len(calls), 3)
			expect(t, "no call came before the reset", calls[1].Sub(calls[0]) >= pause, true)
			expect(t, "the inbox", len(get[store.Page[domain.InboxItem]](w, "/inbox").Items), 0)
		})
	}
}

func dataOf[T any](w *world, event domain.Event) T { return parse[T](w, string(event.Data)) }

func TestAWeeklyLimitOutlastsARestartUntilTheOperatorLiftsIt(t *testing.T) {
	var raised atomic.Bool
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case !raised.Load():
			return scripted.Reply{Status: http.StatusTooManyRequests, Quota: true, RetryAfter: 7 * 24 * time.Hour}
		case r.Step() == 0:
			return scripted.Bash(fix)
		}
		return scripted.Say("Done.")
	})
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--max-attempts", "1", "--detach")
	w.await(goal, func(e domain.Event) bool { return e.Type == domain.EventWait })
	w.kill()

	state := parse[api.RoutingState](w, w.agentos(0, "routes", "--json").stdout)
	expect(t, "the account's trouble", state.Accounts[0].Trouble.Kind, domain.TroubleQuota)
	expectText(t, w.agentos(0, "routes", "show", goal.ID).stdout, "attempt 2 of builder waits: anthropic says that the account's quota is used up, until")
	expect(t, "calls", len(w.provider.Requests()), 1)
	raised.Store(true)
	w.agentos(0, "routes", "retry", state.Accounts[0].ID)
	expect(t, "status", w.rest(goal).Status, domain.Completed)
	expectText(t, w.agentos(1, "routes", "retry", state.Accounts[0].ID).stderr, "is in trouble")
}

func TestADeadKeyRaisesOneItemHoweverManyRunsMeetIt(t *testing.T) {
	for _, on := range modelAPIs() {
		t.Run(on.name, func(t *testing.T) {
			w := newWorld(t, broken).script(scripted.Sequence()).withOpenAI()
			variable := map[bool]string{true: "ANTHROPIC_API_KEY", false: "OPENAI_API_KEY"}[on.model == haikuModel]
			w.env[variable] = "sk-made-up-and-revoked-7Hq2"
			w.agentos(0, "routes")
			var waits []func() output
			for range 4 {
				waits = append(waits, w.start("run", "Find the answer", "--check", fixedCheck, "--command", on.call+" && "+fix, "--model", on.model, "--max-attempts", "1", "--json"))
			}
			var goals []api.GoalState
			for _, wait := range waits {
				out := wait()
				expect(t, "exit status", out.status, 4)
				goals = append(goals, parse[api.GoalState](w, out.stdout))
			}
			inbox := get[store.Page[domain.InboxItem]](w, "/inbox").Items
			if len(inbox) != 1 {
				t.Fatalf("the inbox: %+v", inbox)
			}
			item := inbox[0]
			expectText(t, w.agentos(0, "inbox").stdout, "rejected the API key", variable)
			// The item outlives the run that raised it.
			w.agentos(0, "goal", "cancel", item.GoalID)
			goals = slices.DeleteFunc(goals, func(goal api.GoalState) bool { return goal.ID == item.GoalID })
			for _, goal := range goals {
				expect(t, "what a goal waits for", w.goal(0, "goal", "show", goal.ID).Question.ID, item.ID)
			}

			want := domain.Stopped
			if on.name == "chat" {
				w.agentos(0, "inbox", "answer", item.ID, "stop")
			} else {
				w.env[variable], want = key, domain.Completed
				w.agentos(0, "inbox", "answer", item.ID, "continue")
			}
			for _, goal := range goals {
				expect(t, "status", w.rest(goal).Status, want)
			}
			expect(t, "open and answered items", fmt.Sprint(len(get[store.Page[domain.InboxItem]](w, "/inbox").Items), len(get[store.Page[domain.InboxItem]](w, "/inbox?status=answered").Items)), "0 1")
		})
	}
}

func TestWorkFailsOverToAnotherProvider(t *testing.T) {
	w := newWorld(t, broken).withClaude().with(codex.Release).script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == haikuModel:
			return scripted.Reply{Status: http.StatusTooManyRequests, Quota: true, RetryAfter: time.Hour}
		case r.Step() == 0:
			return scripted.Bash(fix)
		}
		return scripted.Say("Done.")
	}).withOpenAI()
	w.configure("routing: {routes: [{model: " + haikuModel + "}, {model: gpt-6.1-terra}]}\n")
	attempts := agentAttempts(w, w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--max-attempts", "1"))
	expect(t, "the attempts", fmt.Sprint(len(attempts), " ", attempts[0].Route.Backend, " ", attempts[1].Route.Backend), "2 claude-code codex")
	expectText(t, attempts[1].Routing.Reason, "it fails over, as anthropic says that the account's quota is used up")
}
