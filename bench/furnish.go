package main

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// busy makes five model calls and about a hundred events.
var busy = `for i in $(seq 5); do curl -sf -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -H content-type:application/json -d '` +
	request("claude-haiku-5-5", 1000, 400) + `'; done; for i in $(seq 85); do echo "ok  	example/part$i	0.012s"; sleep 0.12; done; date >result`

// samples names one thing of each kind in a furnished home, for the paths and the command lines that are timed.
type samples map[string]string

// furnish fills the running server's home with real work. It returns the runs that stand for most of a home's history.
func (r *rig) furnish() (s samples, common []string) {
	file := must(json.Marshal(map[string]any{
		"project":     "default",
		"agents":      map[string]any{"busy": map[string]string{"command": busy}, "stub": map[string]string{"command": "true"}},
		"triggers":    map[string]any{"alerts": map[string]string{"secret": "hook", "agent": "busy"}},
		"automations": map[string]any{"yearly": map[string]string{"cron": "0 9 1 7 *", "timezone": "UTC", "agent": "busy", "prompt": "Tidy up."}},
	}))
	must(client.Call[struct{}](r.ctx, r.Client, http.MethodPut, "/projects/default/yaml?force=true", strings.NewReader(string(file))))
	must(client.Call[struct{}](r.ctx, r.Client, http.MethodPut, "/projects/default/files/content?path=/notes.md", strings.NewReader("# Notes\n")))
	must(client.Post[api.Rotated](r.ctx, r.Client, "/projects/default/triggers/alerts/rotate", nil))
	must(client.Post[struct{}](r.ctx, r.Client, "/projects/default/automations/yearly/run", nil))

	repo := r.repository(10, 1<<10)
	goal := func(command string) api.GoalState {
		return must(client.Post[api.GoalState](r.ctx, r.Client, "/goals", intake.GoalRequest{
			Objective: "Write the result down", Repo: repo, Command: command, Done: intake.Done{Checks: []string{"test -s result"}}, Approve: true,
		}))
	}
	proven, stopped := goal(busy), goal("date >other")
	task := must(client.Post[api.TaskState](r.ctx, r.Client, "/projects/default/tasks", intake.TaskRequest{
		Name: "Fix the slow invoice export", Description: strings.Repeat("The export of a long list of invoices is slow. ", 6), Agent: "busy",
	}))
	gated := must(client.Post[api.TaskState](r.ctx, r.Client, "/projects/default/tasks", intake.TaskRequest{Name: "Review me", Agent: "stub", Gate: true}))
	r.finish(proven.RunStanding, domain.Completed)
	r.finish(stopped.RunStanding, domain.Stopped)
	r.finish(task.Run, domain.Completed)
	r.finish(gated.Run, domain.Blocked)
	fire := must(client.Get[store.Page[domain.Fire]](r.ctx, r.Client, "/projects/default/automations/yearly/fires")).Items[0]
	r.finish(api.RunStanding{Standing: domain.Standing{RunID: fire.RunID}}, domain.Completed)

	run := must(client.Get[api.RunDetail](r.ctx, r.Client, "/runs/"+proven.RunID))
	s = samples{
		"repo": repo, "goals": proven.ID, "runs": proven.RunID, "tasks": task.ID, "fires": fire.ID, "sessions": run.Attempts[0].ID,
		"artifacts": run.Artifacts[len(run.Artifacts)-1].ID, "evidence": run.Evidence[0].ID,
		"inbox": r.idOf(http.MethodGet, "/inbox", nil), "postmortems": r.idOf(http.MethodPost, "/runs/"+stopped.RunID+"/postmortems", struct{}{}),
		"memory":   r.idOf(http.MethodPost, "/projects/default/memory", map[string]string{"text": "Migrations must be reversible."}),
		"projects": "default", "agents": "busy", "automations": "yearly", "triggers": "alerts", "config": "agents", "templates": "compound-engineer-workflow",
	}
	check(os.WriteFile(r.path("notes.md"), []byte("# Notes\n"), 0o644))
	return s, []string{task.Run.RunID, fire.RunID, task.Run.RunID, proven.RunID, task.Run.RunID}
}

// idOf returns the id in an answer, or that of a list's first item.
func (r *rig) idOf(method, path string, body any) string {
	return idIn(must(client.Call[json.RawMessage](r.ctx, r.Client, method, path, body)))
}

func idIn(answer []byte) string {
	var has struct {
		ID    string
		Items []struct{ ID string }
	}
	if _ = json.Unmarshal(answer, &has); has.ID == "" && len(has.Items) > 0 {
		return has.Items[0].ID
	}
	return has.ID
}
