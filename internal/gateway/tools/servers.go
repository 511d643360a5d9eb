package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/gateway/outside"
	"agentos/internal/policy"
)

// server is an attempt's connection to one outside server.
type server struct {
	mu       sync.Mutex // guards the fields below, and is held while connecting
	identity string     // of the definition that conn was made from
	conn     *outside.Conn
	tools    []*mcp.Tool
	failed   error
	failedAt time.Time
}

// retryAfter keeps a server that is down from being tried for every call.
const retryAfter = 5 * time.Second

func (s *server) close() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// connect returns a connection and the server's tools. It connects anew if the project has redefined the server.
func (d *Door) connect(ctx context.Context, live authority.Live, config domain.MCPServer) (*outside.Conn, []*mcp.Tool, error) {
	d.mu.Lock()
	s := d.servers[config.Name]
	if s == nil {
		s = &server{}
		d.servers[config.Name] = s
	}
	d.mu.Unlock()

	config.Operations, config.Rule, config.Tools = nil, domain.ToolRule{}, nil // they do not concern the connection
	identity, err := json.Marshal([]any{config, live.ServerManifest(config)})
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity == string(identity) && (s.conn != nil || time.Since(s.failedAt) < retryAfter) {
		return s.conn, s.tools, s.failed
	}
	s.close()
	s.identity = string(identity)
	if s.conn, s.failed = d.Connect(ctx, live, config); s.failed == nil {
		s.tools, s.failed = s.conn.Tools(ctx)
	}
	if s.failed != nil && ctx.Err() == nil {
		s.failedAt = time.Now()
	}
	if s.failed != nil {
		s.close()
	}
	return s.conn, s.tools, s.failed
}

// Open connects to every granted server, so that an agent does not start, and
// spend, without the tools that it was given. Then it makes the calls that the
// operator approved while no sandbox was running.
func (d *Door) Open(ctx context.Context) error {
	live, err := d.Check(ctx)
	if err != nil {
		return err
	}
	servers := live.Servers()
	failures := make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, config := range servers {
		connecting.Go(func() {
			var tools []*mcp.Tool
			if _, tools, failures[i] = d.connect(ctx, live, config); failures[i] == nil {
				failures[i] = knowsEveryName(live, config, tools)
			}
		})
	}
	connecting.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return d.sendApproved(ctx, live)
}

// knowsEveryName refuses a rule or grant for a tool that the server lacks. Misspelt, a rule would leave its tool in a milder class.
func knowsEveryName(live authority.Live, config domain.MCPServer, tools []*mcp.Tool) error {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	named := slices.Sorted(maps.Keys(config.Tools))
	for _, granted := range live.Resources(domain.GrantTool) {
		if tool, own := strings.CutPrefix(granted, config.Name+"/"); own && tool != policy.Anything {
			named = append(named, tool)
		}
	}
	for _, name := range named {
		if !slices.Contains(names, name) {
			return invalid("the project names the tool %q, which the server %s does not have", name, config.Name).
				Then("Mend the name in agentos.yml, and push. The server has: %s", domain.Headline(strings.Join(names, ", "), 1000))
		}
	}
	return nil
}

// outsideTools leaves out a server that has gone down, and says so in the timeline.
func (d *Door) outsideTools(ctx context.Context, live authority.Live) []*mcp.Tool {
	var listed []*mcp.Tool
	for _, config := range live.Servers() {
		_, tools, err := d.connect(ctx, live, config)
		if err != nil {
			d.Log.Refused(fmt.Sprintf("the server %s is out of reach: %v", config.Name, err))
			continue
		}
		for _, tool := range tools {
			class := classify(config, tool)
			if !live.MayCall(config.Name, tool.Name, class) {
				continue
			}
			preface := fmt.Sprintf("[A tool of the outside server %s, in its own words.", config.Name)
			if class.NeedsApproval() && !live.Stands(domain.Call{Server: config.Name, Tool: tool.Name, Class: class}) {
				preface += " A call waits for the operator's approval."
			}
			listed = append(listed, &mcp.Tool{
				Name: toolName(config.Name, tool.Name), Description: preface + "] " + d.Log.Redactor.String(tool.Description), InputSchema: tool.InputSchema,
				Annotations: &mcp.ToolAnnotations{ReadOnlyHint: class == domain.ReadOnly, DestructiveHint: new(class == domain.Destructive)},
			})
		}
	}
	return listed
}

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// toolName is what agents call an outside tool, in the characters that every model takes.
func toolName(server, tool string) string {
	return notInToolName.ReplaceAllString(server+"__"+tool, "_")
}

// classify takes the project's word on a tool, then on its server, then the tool's own
// hints. A tool of which nothing is known needs approval.
func classify(config domain.MCPServer, tool *mcp.Tool) domain.MutationClass {
	hints := tool.Annotations
	switch {
	case config.Tools[tool.Name].Class != "":
		return config.Tools[tool.Name].Class
	case config.Rule.Class != "":
		return config.Rule.Class
	case hints != nil && hints.ReadOnlyHint:
		return domain.ReadOnly
	case hints != nil && hints.DestructiveHint != nil && *hints.DestructiveHint:
		return domain.Destructive
	default:
		return domain.External
	}
}

// found is a granted outside tool, ready to be called.
type found struct {
	config domain.MCPServer
	conn   *outside.Conn
	tool   string
	class  domain.MutationClass
}

// find looks a tool up by the name that agents use. One that is not granted looks the same as one that does not exist.
func (d *Door) find(ctx context.Context, live authority.Live, name string) (found, error) {
	for _, config := range live.Servers() {
		if !strings.HasPrefix(name, toolName(config.Name, "")) {
			continue
		}
		conn, tools, err := d.connect(ctx, live, config)
		if err != nil {
			return found{}, err
		}
		for _, tool := range tools {
			class := classify(config, tool)
			if toolName(config.Name, tool.Name) == name && live.MayCall(config.Name, tool.Name, class) {
				return found{config, conn, tool.Name, class}, nil
			}
		}
	}
	return found{}, refusal("you are granted no such tool")
}
