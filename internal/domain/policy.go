package domain

// Policy narrows what the levels below it can be granted. A nil list sets no limit,
// and an empty one allows nothing.
type Policy struct {
	Capabilities []string `json:"capabilities,omitzero" yaml:"capabilities"`
	Deny         []string `json:"deny,omitzero" yaml:"deny"`                // capabilities
	Hosts        []string `json:"hosts,omitzero" yaml:"hosts"`              // as in allowedHosts, or * for all public ones
	WebSearches  *int     `json:"webSearches,omitempty" yaml:"webSearches"` // the most in one model call
	Repos        []string `json:"repos,omitzero" yaml:"repos"`
	Tools        []string `json:"tools,omitzero" yaml:"tools"` // server, or server/tool
	Secrets      []string `json:"secrets,omitzero" yaml:"secrets"`
	Models       []string `json:"models,omitzero" yaml:"models"`
	Folders      []string `json:"folders,omitzero" yaml:"folders"`
	// Regions are where sandboxes and providers may be, and Routing is how routes are chosen.
	Regions []string      `json:"regions,omitzero" yaml:"regions"`
	Routing RoutingPolicy `json:"routing,omitempty" yaml:"routing"`
}

// Capability is a named kind of authority, or of competence.
type Capability struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Implied says that grants confer it, and that a policy without it withholds them.
	// Any other is a competence, which an agent is declared to have.
	Implied bool `json:"implied"`
}
