package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
)

// goalDraft is the part of intake.GoalRequest that an assistant may fill in, under the same keys.
type goalDraft struct {
	Objective   string   `json:"objective" jsonschema:"The outcome, in prose. The agent knows nothing of your conversation."`
	Title       string   `json:"title,omitempty"`
	Context     string   `json:"context,omitempty" jsonschema:"What the agent should know beforehand."`
	Constraints []string `json:"constraints,omitempty"`
	NonGoals    []string `json:"nonGoals,omitempty"`
	Checks      []string `json:"checks,omitempty" jsonschema:"Shell lines that must pass on the result. The best ones fail today. With none, the operator judges."`
	Repo        string   `json:"repo,omitempty" jsonschema:"A path or URL. Default: the current repository. Uncommitted changes are left out."`
	Ref         string   `json:"ref,omitempty" jsonschema:"The commit to start from. Default: HEAD."`
	Budget      *float64 `json:"budgetUsd,omitempty" jsonschema:"The most that it may spend. Default: 10."`
	Timeout     string   `json:"timeout,omitempty" jsonschema:"Such as 45m. Default: 2h."`
	MaxAttempts *int     `json:"maxAttempts,omitempty"`
	Model       string   `json:"model,omitempty"`
	Command     string   `json:"command,omitempty" jsonschema:"A shell line to run as the agent, in place of a model."`
	AllowHosts  []string `json:"allowHosts,omitempty" jsonschema:"HOST[:PORT] that the sandbox may reach, beyond its package registries."`
}

type taskDraft struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty" jsonschema:"What to do. The agent knows nothing of your conversation."`
	Agent       string `json:"agent" jsonschema:"A name from agent_list."`
}

func (o Options) addDrafting(server *mcp.Server) {
	drafts := &mcp.ToolAnnotations{DestructiveHint: new(false)}
	add(server, &mcp.Tool{
		Name: "goal_draft", Annotations: drafts,
		Description: "Draft a goal: an outcome in a repository, with checks that prove it. It starts only when the operator approves it.",
	}, o.draftGoal)
	add(server, &mcp.Tool{
		Name: "task_draft", Annotations: drafts,
		Description: "Draft a task for one of the project's agents. It starts only when the operator approves it.",
	}, o.draftTask)
}

func (o Options) draftGoal(ctx context.Context, draft goalDraft) ([]string, error) {
	var request intake.GoalRequest
	encoded, err := json.Marshal(draft)
	if err := cmp.Or(err, json.Unmarshal(encoded, &request)); err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the draft cannot be read: %v", err).Then("Check budgetUsd and timeout.")
	}
	request.Approve, request.Project, request.Repo = false, o.Project, cmp.Or(request.Repo, ".")
	if len(request.Checks) == 0 {
		// With no criteria a planner would draft some, and so spend money that nobody has approved.
		request.Criteria = []domain.Assertion{{Evaluator: domain.Evaluator{Type: domain.EvaluatorHuman}}}
	}
	id, bounds, err := o.File(ctx, request)
	return []string{drafted("goal", id), bounds}, err
}

func (o Options) draftTask(ctx context.Context, draft taskDraft) ([]string, error) {
	c, local, err := o.Connect(ctx)
	if err != nil {
		return nil, err
	}
	task, err := client.Post[struct{ ID string }](ctx, c, client.Path("projects", o.Project, "tasks"),
		intake.TaskRequest{Name: draft.Name, Description: draft.Description, Agent: draft.Agent, Draft: true, Local: local})
	return []string{drafted("task", task.ID)}, err
}

func drafted(kind, id string) string {
	return fmt.Sprintf("The %[1]s %[2]s is drafted, and has not started. The operator can read it with: agentos %[1]s show %[2]s\nand start it with: agentos %[1]s approve %[2]s", kind, id)
}
