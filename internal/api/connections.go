package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// OutsideTool is a tool as its server describes it. None of this is verified.
type OutsideTool struct {
	Name        string               `json:"name"`
	Description string               `json:"description,omitempty"`
	Annotations *mcp.ToolAnnotations `json:"annotations,omitempty"`
	InputSchema any                  `json:"inputSchema"`
}

// SignInRequest starts a sign-in to an MCP server.
type SignInRequest struct {
	RedirectURL string `json:"redirectUrl" maxLength:"2048" doc:"An http address on the loopback of the operator's machine."`
}

// SignIn is a sign-in that waits for the operator.
type SignIn struct {
	URL string `json:"url" doc:"To open in a browser, within ten minutes."`
}

// SignInAnswer finishes a sign-in.
type SignInAnswer struct {
	Query string `json:"query" maxLength:"16384" doc:"The query with which the browser came to the redirect address."`
}

// ByServer is the input of a route under /projects/{project}/mcp/{name}.
type ByServer struct {
	InProject
	Name string `path:"name" pattern:"^[\\w.-]+$"`
}

func (s *Server) connectionRoutes() {
	const server = "/projects/{project}/mcp/{name}"
	route(s, operation(http.MethodGet, server, "getMCPServer", "Show an MCP server's entry"), s.mcpServer)
	route(s, operation(http.MethodGet, server+"/tools", "listMCPTools", "Connect to an MCP server, and list its tools"), func(ctx context.Context, in *ByServer) (store.Page[OutsideTool], error) {
		return all(s.outsideTools(ctx, in))
	})
	route(s, operation(http.MethodPost, server+"/sign-in", "beginMCPSignIn", "Start to sign in to an MCP server"), func(ctx context.Context, in *struct {
		ByServer
		Body SignInRequest
	}) (signIn SignIn, err error) {
		entry, err := s.mcpServer(ctx, &in.ByServer)
		if err == nil {
			signIn.URL, err = s.Outside.BeginSignIn(ctx, in.Project, entry, in.Body.RedirectURL)
		}
		return signIn, err
	})
	route(s, operation(http.MethodPost, server+"/sign-in/finish", "finishMCPSignIn", "Exchange a sign-in's code for tokens, which stay on the server"), func(ctx context.Context, in *struct {
		ByServer
		Body SignInAnswer
	}) (Done, error) {
		query, _ := url.ParseQuery(in.Body.Query) // what is unreadable counts as missing
		return Done{true}, s.Outside.FinishSignIn(ctx, in.Project, in.Name, query)
	})
	route(s, operation(http.MethodDelete, server+"/sign-in", "signOutOfMCPServer", "Forget an MCP server's tokens"), func(ctx context.Context, in *ByServer) (Done, error) {
		if _, err := s.Store.Project(ctx, in.Project); err != nil {
			return Done{}, err
		}
		return Done{true}, s.Outside.SignOut(ctx, in.Project, in.Name)
	})
}

func (s *Server) mcpServer(ctx context.Context, in *ByServer) (domain.MCPServer, error) {
	catalog, err := s.Projects.Current(ctx, in.Project)
	if err != nil {
		return domain.MCPServer{}, err
	}
	server, found := catalog.MCP[in.Name]
	if found {
		return server, nil
	}
	problem := domain.Problemf(domain.CodeNotFound, "the project %s has no MCP server %s", in.Project, in.Name)
	if len(catalog.MCP) > 0 {
		problem.Message += ", only " + strings.Join(slices.Sorted(maps.Keys(catalog.MCP)), ", ")
	}
	return server, problem.Then("Add it under mcp in agentos.yml, and run: agentos push")
}

func (s *Server) outsideTools(ctx context.Context, in *ByServer) ([]OutsideTool, error) {
	server, err := s.mcpServer(ctx, in)
	if err != nil {
		return nil, err
	}
	conn, err := s.Outside.Connect(ctx, in.Project, server, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	offered, err := conn.Tools(ctx)
	if err != nil {
		return nil, err
	}
	tools := make([]OutsideTool, len(offered))
	for i, tool := range offered {
		tools[i] = OutsideTool{Name: tool.Name, Description: tool.Description, Annotations: tool.Annotations, InputSchema: tool.InputSchema}
	}
	return store.Redacted(s.Store, tools)
}
