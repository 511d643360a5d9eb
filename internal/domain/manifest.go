package domain

import (
	"slices"
	"strconv"
)

// GrantKind says what a grant's Resource names.
type GrantKind string

// The kinds of grant, each with the form of its resource.
const (
	GrantModel         GrantKind = "model"         // a model, or * for any priced one
	GrantRepoRead      GrantKind = "repo.read"     // a project's name for it, or its path or URL
	GrantRepoWrite     GrantKind = "repo.write"    // the same
	GrantHost          GrantKind = "host"          // host[:port], *.host[:port], or * for every public address
	GrantSetupHost     GrantKind = "host.setup"    // the same, for a repository's setup alone
	GrantForward       GrantKind = "forward"       // host:port
	GrantRegistry      GrantKind = "registry"      // host[:port]; downloads from it get a credential on the way
	GrantWebSearch     GrantKind = "web.search"    // how many searches the provider may make in one model call
	GrantSecret        GrantKind = "secret"        // a secret whose value enters the sandbox
	GrantTool          GrantKind = "tool"          // server/tool, or server/*
	GrantStanding      GrantKind = "tool.standing" // the same, for calls that need not ask
	GrantFolderRead    GrantKind = "folder.read"   // a folder, with all below it
	GrantFolderWrite   GrantKind = "folder.write"
	GrantFolderDelete  GrantKind = "folder.delete"
	GrantInbox         GrantKind = "inbox"               // *
	GrantCollaborator  GrantKind = "collaborator"        // an agent or a capability
	GrantMemoryRead    GrantKind = "memory.read"         // a scope
	GrantMemoryPropose GrantKind = "memory.propose"      // the same
	GrantConfidential  GrantKind = "memory.confidential" // *
)

// MaxWebSearches bounds a grant of web search.
const MaxWebSearches = 100

// Grant is one thing that an attempt may reach.
type Grant struct {
	Kind     GrantKind `json:"kind"`
	Resource string    `json:"resource"`
	// Level granted it: organization, project, agent, goal or task.
	Level string `json:"level"`
	// NarrowedBy is the last level that cut it down from something wider or, for a withheld grant, the one that took it away.
	NarrowedBy string `json:"narrowedBy,omitempty"`
	// PublicOnly marks a host that some level allows only through a wildcard, so that its address may not be private.
	PublicOnly bool `json:"publicOnly,omitempty"`
}

// Manifest is all that an attempt may reach. What is not in it is unreachable.
type Manifest struct {
	Grants       []Grant  `json:"grants"`
	Withheld     []Grant  `json:"withheld,omitempty"` // asked for at one level, and refused at another
	Capabilities []string `json:"capabilities"`
}

// Of returns the grants of one kind.
func (m Manifest) Of(kind GrantKind) []Grant {
	return slices.DeleteFunc(slices.Clone(m.Grants), func(g Grant) bool { return g.Kind != kind })
}

// WebSearches returns how many searches the provider may make in one model call.
func (m Manifest) WebSearches() (most int) {
	for _, resource := range m.Resources(GrantWebSearch) {
		count, _ := strconv.Atoi(resource) // package policy wrote it
		most = max(most, count)
	}
	return most
}

// Resources returns the resources of the grants of one kind.
func (m Manifest) Resources(kind GrantKind) []string {
	var resources []string
	for _, grant := range m.Of(kind) {
		resources = append(resources, grant.Resource)
	}
	return resources
}
