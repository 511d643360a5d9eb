package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/authority"
	"agentos/internal/domain"
)

// builtin is one of the control plane's own tools.
type builtin struct {
	tool *mcp.Tool
	// needs is the kind of grant of which the attempt must have one. Empty: every attempt has the tool.
	needs domain.GrantKind
	run   func(ctx context.Context, d *Door, live authority.Live, arguments json.RawMessage) (string, error)
}

// define describes a tool by the type of its arguments. Each tool checks for itself that nothing is missing, so as to say why it is needed.
func define[In any](name string, needs domain.GrantKind, description string, run func(*Door, context.Context, authority.Live, In) (string, error)) builtin {
	schema, _ := jsonschema.For[In](nil) // a test lists every tool with its schema
	return builtin{
		tool: &mcp.Tool{Name: name, Description: description, InputSchema: schema}, needs: needs,
		run: func(ctx context.Context, d *Door, live authority.Live, arguments json.RawMessage) (string, error) {
			var in In
			decoder := json.NewDecoder(bytes.NewReader(arguments))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&in); err != nil {
				return "", invalid("the arguments do not fit %s: %v", name, err).Then("Follow its input schema.")
			}
			return run(d, ctx, live, in)
		},
	}
}

var builtins = sync.OnceValue(func() []builtin {
	return append([]builtin{
		define("task_get", "", "Your task, what you are granted, and the files attached to it.", (*Door).taskGet),
		define("task_note", "", "Record notable progress on the task's thread. Later attempts read it; nobody is notified.", (*Door).taskNote),
		define("task_attach", "", "Attach a file to the task, where the operator can get it after your sandbox is gone.", (*Door).taskAttach),
		define("task_finish", "", "Say how the task ended, and then end your turn. If it has checks, they decide.", (*Door).taskFinish),
		define("task_delegate", domain.GrantCollaborator, "Have another agent do a part of your task, within your grants and budget.", (*Door).taskDelegate),
		define("task_accept", "", "Accept or decline the task that is offered to you.", (*Door).taskAccept),
		define("plan_submit", "", "Submit your draft or plan. One with faults comes back with them, and the last sound one counts.", (*Door).planSubmit),
		define("review_submit", "", "Submit your verdict. One with faults comes back with them, and the last sound one counts.", (*Door).reviewSubmit),
		define("advice_submit", "", "Submit your diagnosis and the next action. One with faults comes back with them, and the last sound one counts.", (*Door).adviceSubmit),
		define("postmortem_submit", "", "Submit the causes and your proposals. An answer with faults comes back with them, and the last sound one counts.", (*Door).postmortemSubmit),
		define("memory_search", domain.GrantMemoryRead, "Search what the operator and earlier work have established, beyond what your brief holds.", (*Door).memorySearch),
		define("memory_propose", domain.GrantMemoryPropose, "Propose a lasting fact that cost you effort to find, and that the repository does not say. "+
			"Later agents are told it once the operator accepts it.", (*Door).memoryPropose),
		define("inbox_ask", domain.GrantInbox, "Ask the operator for a decision that you cannot make, and wait for it. "+
			"If that takes long you are stopped, and resumed with the answer.", (*Door).inboxAsk),
		define("inbox_send", domain.GrantInbox, "Leave the operator a message on the task's thread. It asks nothing, and does not wait.", (*Door).inboxSend),
		define("inbox_read", domain.GrantInbox, "Read the task's thread: messages, questions and their answers.", (*Door).inboxRead),
		define("fs_list", domain.GrantFolderRead, "List a folder of the project's files. They are apart from your sandbox, and outlive it.", (*Door).fsList),
		define("fs_read", domain.GrantFolderRead, "Read one of the project's files.", (*Door).fsRead),
		define("fs_write", domain.GrantFolderWrite, "Create or replace one of the project's files.", (*Door).fsWrite),
		define("fs_mkdir", domain.GrantFolderWrite, "Make a folder among the project's files.", (*Door).fsMkdir),
		define("fs_delete", domain.GrantFolderDelete, "Delete one of the project's files, or a folder.", (*Door).fsDelete),
	}, githubTools()...)
})

// ofRoles are the tools that only a task of their role has.
var ofRoles = []string{domain.RolePlan.Tool(), domain.RoleReview.Tool(), domain.RoleAccept.Tool(), domain.RoleAdvise.Tool(), domain.RoleExamine.Tool()}

func (d *Door) granted(live authority.Live) []builtin {
	return slices.DeleteFunc(slices.Clone(builtins()), func(b builtin) bool {
		if strings.HasPrefix(b.tool.Name, githubPrefix) {
			return len(onGitHub(live)) == 0
		}
		return b.needs != "" && len(live.Resources(b.needs)) == 0 || slices.Contains(ofRoles, b.tool.Name) && b.tool.Name != d.Attempt.Role.Tool()
	})
}

func (d *Door) builtinTools(live authority.Live) []*mcp.Tool {
	var tools []*mcp.Tool
	for _, b := range d.granted(live) {
		tools = append(tools, b.tool)
	}
	return tools
}

// builtinNamed returns nil for a tool that is not granted, as for one that does not exist.
func (d *Door) builtinNamed(live authority.Live, name string) *builtin {
	for _, b := range d.granted(live) {
		if b.tool.Name == name {
			return &b
		}
	}
	return nil
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}

func asJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(data), err
}
