// Package outside connects to MCP servers on agents' behalf, with credentials that they never see.
package outside

import "agentos/internal/secret"

// Dialer opens connections.
type Dialer struct{}

// NewDialer returns a dialer that takes its credentials from a vault.
func NewDialer(_ *secret.Vault) *Dialer { return &Dialer{} }
