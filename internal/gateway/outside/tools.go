package outside

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// Tools lists the server's tools, but for those that an mcp.Server could not serve
// and repeats of a name. Errors are *domain.Problem.
func (c *Conn) Tools(ctx context.Context) (tools []*mcp.Tool, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	err = c.use(ctx, func(ctx context.Context, s *session) (stale bool, err error) {
		tools, err = s.tools(ctx)
		return broke(ctx, err), err
	})
	if err != nil {
		return nil, c.problem("list the tools of", err)
	}
	return tools, nil
}

func (s *session) tools(ctx context.Context) ([]*mcp.Tool, error) {
	tools, seen, size, cursor := []*mcp.Tool{}, map[string]bool{}, 0, ""
	if offered := s.InitializeResult().Capabilities; offered != nil && offered.Tools == nil {
		return tools, nil
	}
	for range maxPages {
		page, err := s.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if encoded, err := json.Marshal(tool); err == nil && !seen[tool.Name] && servable(tool) {
				tools, seen[tool.Name], size = append(tools, tool), true, size+len(encoded)
			}
		}
		if len(tools) > maxTools || size > maxAnswer {
			break
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the list is over the limit of %d tools, %d pages or %d MiB", maxTools, maxPages, maxAnswer>>20)
}

// servable asks the SDK itself, whose only way to refuse a tool is to panic.
func servable(tool *mcp.Tool) (ok bool) {
	defer func() { _ = recover() }()
	mcp.NewServer(&mcp.Implementation{}, nil).AddTool(tool, nil)
	return toolName.MatchString(tool.Name)
}
