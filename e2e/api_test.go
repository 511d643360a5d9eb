package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

type response struct {
	status int
	kind   string
	body   string
}

// request makes a call as any program would. headers are pairs of name and value.
func (w *world) request(method, path, token, body string, headers ...string) response {
	request, err := http.NewRequestWithContext(w.ctx, method, w.server().URL+path, strings.NewReader(body))
	w.must(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(request)
	w.must(err)
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	w.must(err)
	return response{answer.StatusCode, answer.Header.Get("Content-Type"), string(content)}
}

func (w *world) goalRequest(agent string) string {
	body, err := json.Marshal(map[string]any{"objective": "Find the answer", "repo": w.repo.Dir, "checks": []string{fixedCheck}, "command": agent, "approve": true})
	w.must(err)
	return string(body)
}

func TestEveryRouteRefusesAllButAnOperatorsToken(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	valid := strings.TrimSuffix(w.agentos(0, "token", "create").stdout, "\n")
	expired := parse[api.NewToken](w, w.agentos(0, "token", "create", "--expires-in", "1us", "--json").stdout)
	revoked := parse[api.NewToken](w, w.agentos(0, "token", "create", "--json").stdout)
	w.agentos(0, "token", "revoke", revoked.ID)
	// Reversed, to get past the redactor. Its attempt stays alive.
	goal := w.run(0, `echo "token $(echo "$AGENTOS_TOKEN" | rev)"; sleep `+marker, "--detach")
	var attempts []rune
	for _, r := range strings.TrimPrefix(w.await(goal, printed("token ")).Text, "token ") {
		attempts = append([]rune{r}, attempts...)
	}
	expectText(t, string(attempts), "aos_")

	public := w.request(http.MethodGet, "/api/v1/openapi.json", "", "")
	expect(t, "health, with no token", w.request(http.MethodGet, "/healthz", "", "").status, http.StatusOK)
	routes := 0
	for path, methods := range parse[struct{ Paths map[string]map[string]any }](w, public.body).Paths {
		for method := range methods {
			if path == api.Prefix+"/sign-in" {
				continue // it takes a code
			}
			routes++
			for name, token := range map[string]string{"no": "", "a wrong": "aos_WRONG", "an expired": expired.Secret, "a revoked": revoked.Secret, "an attempt's": string(attempts)} {
				answer := w.request(strings.ToUpper(method), strings.ReplaceAll(path, "{id}", goal.ID), token, "{}")
				expect(t, method+" "+path+" with "+name+" token", answer.status, http.StatusUnauthorized)
			}
		}
	}
	if routes < 25 {
		t.Errorf("only %d routes were tried", routes)
	}
	expect(t, "the goal", get[api.GoalState](w, "/goals/"+goal.ID).Status, domain.Active)
	expect(t, "a cancel with a valid token", w.request(http.MethodPost, "/api/v1/goals/"+goal.ID+"/cancel", valid, "").status, http.StatusOK)
	expect(t, "the list of tokens shows a secret", strings.Contains(w.agentos(0, "token", "list", "--json").stdout, "aos_"), false)
}

func TestErrorsHaveACodeAndANextStep(t *testing.T) {
	w := newWorld(t, broken)
	w.agentos(0, "goal", "list")
	for name, c := range map[string]struct {
		method, path, body string
		status             int
		code               domain.Code
	}{
		"an unknown goal":  {"GET", "/goals/g-none", "", 404, domain.CodeNotFound},
		"an unknown route": {"GET", "/nothing", "", 404, domain.CodeNotFound},
		"a bad cursor":     {"GET", "/goals?cursor=x", "", 422, domain.CodeInvalid},
		"a bad status":     {"GET", "/goals?status=sleepy", "", 422, domain.CodeInvalid},
		"broken JSON":      {"POST", "/goals", `{"objective":`, 400, domain.CodeInvalid},
		"an unknown field": {"POST", "/goals", `{"objective":"x","repo":"/x","bugdet":"` + key + `"}`, 422, domain.CodeInvalid},
		"a budget of 0":    {"POST", "/goals", `{"objective":"x","repo":"/x","budgetUsd":0}`, 422, domain.CodeInvalid},
		"a relative path":  {"POST", "/goals", `{"objective":"x","repo":"--upload-pack=x"}`, 422, domain.CodeRepository},
		"at the limit":     {"POST", "/goals", `{"repo":"/x","objective":""}` + strings.Repeat(" ", api.MaxBody-28), 422, domain.CodeInvalid},
		"past the limit":   {"POST", "/goals", strings.Repeat(" ", api.MaxBody+1), 413, domain.CodeTooLarge},
	} {
		answer := w.request(c.method, api.Prefix+c.path, w.server().Token, c.body)
		problem := parse[api.Error](w, answer.body)
		expect(t, name, response{answer.status, answer.kind, string(problem.Code)}, response{c.status, "application/problem+json", string(c.code)})
		expect(t, name+" has a next step and no value", problem.Next != "" && !strings.Contains(answer.body, key), true)
	}
}

func TestARepeatedRequestFilesOneGoal(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.agentos(0, "goal", "list")
		post := func(key, agent string) response {
			return w.request(http.MethodPost, "/api/v1/projects/default/goals", w.server().Token, w.goalRequest(agent), "Idempotency-Key", key)
		}
		answers := make([]response, 12)
		var sending sync.WaitGroup
		for i := range answers {
			sending.Go(func() { answers[i] = post("one", fix) })
		}
		sending.Wait()
		w.kill()
		w.agentos(0, "goal", "list")
		goals := get[store.Page[api.ListedGoal]](w, "/goals").Items
		expect(t, "goals", len(goals), 1)
		for _, answer := range append(answers, post("one", fix)) {
			expect(t, "status", answer.status, http.StatusCreated)
			expect(t, "goal", parse[api.GoalState](w, answer.body).ID, goals[0].ID)
		}
		expect(t, "the key, for another request", post("one", "true").status, http.StatusConflict)
		expect(t, "another key", parse[api.GoalState](w, post("two", fix).body).ID != goals[0].ID, true)
	})
}

func TestAStreamResumesWithNoEventLostOrRepeated(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.run(0, "for i in $(seq 40); do echo $i; sleep 0.01; done; "+fix, "--detach")
	var seen []domain.Event
	// A client that hangs up after every third event.
	for done := false; !done; {
		w.must(w.client().Follow(w.ctx, goal.RunID, int64(len(seen)), func(event domain.Event) bool {
			seen = append(seen, event)
			done = event.Type == domain.EventStatus && strings.Contains(event.Text, "completed")
			return !done && len(seen)%3 != 0
		}))
	}
	whole := w.expectChain(goal)
	expect(t, "events", len(seen), len(whole))
	for i := range min(len(seen), len(whole)) {
		expect(t, "event", seen[i].Hash, whole[i].Hash)
	}
	page := get[store.Page[domain.Event]](w, "/runs/"+goal.RunID+"/events?limit=2&cursor=3")
	expect(t, "a page", [2]any{page.Items[0].Seq, page.Next}, [2]any{int64(4), "5"})
	tail := w.request(http.MethodGet, "/api/v1/runs/"+goal.RunID+"/events", w.server().Token, "", "Accept", "text/event-stream", "Last-Event-ID", "5")
	expect(t, "the stream's first line", strings.SplitN(tail.body, "\n", 2)[0], "id: 6")
}

func TestAServerOfOnesOwnKeepsItsOwnSettings(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	serve := w.command("serve", "--listen", "127.0.0.1:0")
	stdout, err := serve.StdoutPipe()
	w.must(err)
	w.must(serve.Start())
	ready, _ := bufio.NewReader(stdout).ReadString('\n')
	expectText(t, ready, "ready at http://127.0.0.1:")
	expectText(t, w.agentos(1, "serve").stderr, "running", "agentos stop")

	own := w.provider
	token := strings.TrimSpace(w.agentos(0, "token", "create", "--name", "laptop").stdout)
	_, err = client.Post[api.GoalState](w.ctx, w.client(), "/goals", map[string]any{
		"objective": "x", "repo": w.repo.Dir, "command": "true", "local": map[string]string{"ANTHROPIC_BASE_URL": "not a URL"},
	})
	w.must(err)
	w.script(talkative)
	w.env["AGENTOS_URL"], w.env["AGENTOS_TOKEN"] = w.server().URL, token
	goal := w.run(0, callModel(sonnet, 2000)+" && "+fix)
	expect(t, "calls to the server's provider, and to the client's", [2]int{len(own.Requests()), len(w.provider.Requests())}, [2]int{1, 0})
	expectText(t, goal.CreatedBy, "laptop")

	w.env["AGENTOS_TOKEN"] = "wrong"
	expectText(t, w.agentos(1, "goal", "list").stderr, "no valid token")
	w.agentos(0, "stop")
	w.must(serve.Wait())
	expectText(t, w.agentos(1, "goal", "list").stderr, "cannot talk to the server", "AGENTOS_URL")
}
