package domain

// MCPServer is an outside server of tools. It has a URL or a Command.
type MCPServer struct {
	Name string `json:"name"`

	URL string `json:"url,omitempty"`
	// Credential names the secret that is sent as a bearer token or, if Header is set, as that header's whole value.
	Credential string `json:"credential,omitempty"`
	Header     string `json:"header,omitempty"`
	OAuth      *OAuth `json:"oauth,omitempty"`

	// Command is a shell line that speaks MCP on its stdio. It runs in a sandbox of its
	// own with Environment, after Setup, whose result is cached.
	Command     string      `json:"command,omitempty"`
	Setup       string      `json:"setup,omitempty"`
	Environment Environment `json:"environment,omitzero"`

	// Operations, unless nil, are the only tools that any agent can be granted.
	Operations []string `json:"operations,omitzero"`
	// Rule holds for the server as a whole, and Tools for single tools.
	Rule  ToolRule            `json:"rule,omitzero"`
	Tools map[string]ToolRule `json:"tools,omitempty"`
}

// OAuth says how the operator signs in to a server. What is left empty is discovered from the server.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"` // a secret's name
	// Issuer is the only authorization server that ClientSecret is sent to.
	Issuer string   `json:"issuer,omitempty"`
	Scopes []string `json:"scopes,omitempty"`
}

// ToolRule classifies and bounds calls. Zero fields take their defaults.
type ToolRule struct {
	Class MutationClass `json:"class,omitempty"`
	Rate  int           `json:"rate,omitempty"`    // calls a minute, by all of the project's agents
	Calls int           `json:"calls,omitempty"`   // calls in one run
	Cost  Money         `json:"costUsd,omitempty"` // of one call; a tool's replaces its server's
}

// ServerAccess is an agent's use of a server.
type ServerAccess struct {
	Server MCPServer `json:"server"`
	Tools  []string  `json:"tools,omitzero"` // nil: all
}

// MutationClass says how much harm a call can do, and so how it is gated.
type MutationClass string

// ReadOnly, and the five classes of mutation from the mildest up.
const (
	ReadOnly    MutationClass = "read"
	Reversible  MutationClass = "reversible"
	External    MutationClass = "external" // others can see it
	Financial   MutationClass = "financial"
	Privileged  MutationClass = "privileged"
	Destructive MutationClass = "destructive"
)

// MutationClasses lists every class.
var MutationClasses = []MutationClass{ReadOnly, Reversible, External, Financial, Privileged, Destructive}

// NeedsApproval reports whether a call waits for the operator, unless it has a standing approval.
func (c MutationClass) NeedsApproval() bool { return c != ReadOnly && c != Reversible }

// MayStand reports whether a standing approval can cover a call. A destructive one always asks.
func (c MutationClass) MayStand() bool { return c != Destructive }
