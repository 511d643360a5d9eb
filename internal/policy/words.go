package policy

import (
	"cmp"
	"strings"

	"agentos/internal/domain"
)

// Reach is a grant, or the lack of one, in plain words.
type Reach struct {
	Kind     domain.GrantKind `json:"kind"`
	Text     string           `json:"text"`
	Why      string           `json:"why,omitempty" doc:"The levels that granted, narrowed or withheld it."`
	Withheld bool             `json:"withheld,omitempty"`
	Absent   bool             `json:"absent,omitempty" doc:"It has no grant of this kind."`
	Risky    bool             `json:"risky,omitempty" doc:"Worth a second look before an approval."`
	// Label and Resource say the same as Text, for a table.
	Label, Resource string `json:"-"`
}

// grantWords has the kinds of grant, in the order that they are shown.
var grantWords = []struct {
	kind     domain.GrantKind
	label    string
	can      string // with % for the resource
	anything string // what * means
	lack     string // if that is worth saying
}{
	{domain.GrantModel, "model", "use %", "any priced model", "call a model"},
	{domain.GrantRepoRead, "reads repository", "read the repository %", "", "read any repository"},
	{domain.GrantRepoWrite, "changes repository", "change the repository %", "", ""},
	{domain.GrantHost, "reaches host", "reach %", "every public address", "reach the network"},
	{domain.GrantSetupHost, "setup reaches", "reach % while dependencies are installed", "every public address", ""},
	{domain.GrantForward, "forward to", "connect to %", "", ""},
	{domain.GrantRegistry, "is signed in to registry", "download private packages from %", "", ""},
	{domain.GrantWebSearch, "web searches per call", "have its model's provider search the web (searches in each call: up to %)", "", ""},
	{domain.GrantSecret, "holds secret", "read the value of the secret %", "", "read any secret"},
	{domain.GrantTool, "calls tool", "call %", "", "call outside tools"},
	{domain.GrantStanding, "need not ask for", "call % without asking", "", ""},
	{domain.GrantFolderRead, "reads folder", "read files in %", "", "read the project's files"},
	{domain.GrantFolderWrite, "writes folder", "write files in %", "", ""},
	{domain.GrantFolderDelete, "deletes in folder", "delete files in %", "", ""},
	{domain.GrantInbox, "asks", "put questions to %", "the operator", "ask the operator"},
	{domain.GrantCollaborator, "collaborates with", "hand work to %", "", ""},
	{domain.GrantMemoryRead, "reads memory of", "read the %'s memory", "", ""},
	{domain.GrantConfidential, "is cleared for", "read %", "confidential memory", ""},
	{domain.GrantMemoryPropose, "proposes memory for", "propose entries for the %'s memory", "", ""},
}

// Explain says what a manifest grants, what it withholds and what it notably lacks.
func Explain(m domain.Manifest) (all []Reach) {
	for _, words := range grantWords {
		say := func(g domain.Grant, modal string) Reach {
			if g.Resource == Anything {
				g.Resource = cmp.Or(words.anything, "any")
			}
			return Reach{Kind: g.Kind, Label: words.label, Resource: g.Resource, Text: modal + strings.Replace(words.can, "%", g.Resource, 1)}
		}
		granted := m.Of(words.kind)
		for _, g := range granted {
			reach := say(g, "Can ")
			if reach.Why = "granted by the " + g.Level; g.NarrowedBy != "" {
				reach.Why += ", narrowed by the " + g.NarrowedBy
			}
			if g.PublicOnly {
				reach.Why += ", at a public address only"
			}
			reach.Risky = g.Kind == domain.GrantSecret || g.Kind == domain.GrantStanding || g.Kind == domain.GrantHost && g.Resource == Anything
			all = append(all, reach)
		}
		if len(granted) == 0 && words.lack != "" {
			all = append(all, Reach{Kind: words.kind, Label: words.label, Resource: "none", Text: "Cannot " + words.lack, Absent: true})
		}
		for _, g := range m.Withheld {
			if g.Kind == words.kind {
				reach := say(g, "Cannot ")
				reach.Why, reach.Withheld = "withheld by the "+g.NarrowedBy, true
				all = append(all, reach)
			}
		}
	}
	return all
}
