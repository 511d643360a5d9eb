package outside

import (
	"context"
	"strings"

	"golang.org/x/net/http/httpguts"

	"agentos/internal/domain"
)

// credential returns what to send to a server now, or "" if it takes none.
// rejected is what the server has just refused, if anything.
func (d *Dialer) credential(ctx context.Context, project string, server domain.MCPServer, rejected string) (string, error) {
	if server.OAuth != nil {
		return d.accessToken(ctx, project, server, rejected)
	}
	if server.Credential == "" {
		return "", nil
	}
	value, err := d.vault.Value(ctx, project, server.Credential)
	if err != nil {
		return "", err
	}
	if value = strings.TrimSpace(value); value == "" || !httpguts.ValidHeaderFieldValue(value) {
		return "", domain.Problemf(domain.CodeNoKey, "the secret %s is not one line of text, so it cannot be sent to the MCP server %s", server.Credential, server.Name).
			Then("Set it again with: agentos secret set %s --project %s", server.Credential, project)
	}
	return value, nil
}

// notLetIn is the problem of a 401 or a 403.
func notLetIn(project string, server domain.MCPServer, answer string) *domain.Problem {
	problem := domain.Problemf(domain.CodeNoKey, "the MCP server %s answered %s", server.Name, answer)
	switch {
	case server.OAuth != nil:
		return problem.Then("Check its scopes in agentos.yml, and sign in with: %s --again", connectCommand(project, server.Name))
	case server.Credential != "":
		return problem.Then("Give it a token that it accepts with: agentos secret set %s --project %s", server.Credential, project)
	}
	return problem.Then("Give it a credential, or oauth, in agentos.yml.")
}
