package policy

import (
	"slices"

	"agentos/internal/domain"
)

// Level is one step of the hierarchy: what it grants, and how it limits every level's grants.
type Level struct {
	Name   string
	Grants []domain.Grant
	// Limits holds, for each kind that the level limits, the resources within which grants must stay.
	Limits map[domain.GrantKind][]string
	// Capabilities, unless nil, are the only ones allowed. Deny takes some away.
	Capabilities, Deny []string
}

func (l Level) permits(capability string) bool {
	return (l.Capabilities == nil || slices.Contains(l.Capabilities, capability)) && !slices.Contains(l.Deny, capability)
}

// Resolve builds a manifest from the intersection of the levels, so that authority
// beyond any of them cannot be represented. declared are the agent's competences.
func Resolve(levels []Level, declared []string) domain.Manifest {
	m := domain.Manifest{Grants: []domain.Grant{}, Capabilities: []string{}}
	for _, level := range levels {
		for _, asked := range level.Grants {
			asked.Level = level.Name
			pieces, by := narrow(asked, levels)
			if len(pieces) == 0 {
				asked.NarrowedBy = by
				m.Withheld = append(m.Withheld, asked)
			}
			for _, piece := range pieces {
				if !holds(m, piece) {
					m.Grants = append(m.Grants, piece)
				}
			}
		}
	}
	capabilities := slices.DeleteFunc(slices.Clone(declared), isImplied)
	for _, grant := range m.Grants {
		if grant.Kind != domain.GrantTool {
			capabilities = append(capabilities, needs(grant)[0])
			continue
		}
		// A tool's class is known only when it is called.
		for _, class := range domain.MutationClasses {
			capabilities = append(capabilities, toolPrefix+string(class))
		}
	}
	slices.Sort(capabilities)
	for _, capability := range slices.Compact(capabilities) {
		if !slices.ContainsFunc(levels, func(l Level) bool { return !l.permits(capability) }) {
			m.Capabilities = append(m.Capabilities, capability)
		}
	}
	return m
}

// narrow returns what the levels leave of a grant. If that is nothing, it names the level that took the last.
func narrow(asked domain.Grant, levels []Level) (pieces []domain.Grant, by string) {
	pieces = []domain.Grant{asked}
	for _, level := range levels {
		if limits, limited := level.Limits[asked.Kind]; limited {
			pieces = within(pieces, limits, level.Name)
		}
		if len(pieces) == 0 {
			return nil, level.Name
		}
	}
	// By what was asked for, and not by its pieces: else a list of hosts would give back a part of a denied "*".
	for _, level := range levels {
		if slices.ContainsFunc(needs(asked), func(capability string) bool { return !level.permits(capability) }) {
			return nil, level.Name
		}
	}
	return pieces, ""
}

func within(pieces []domain.Grant, limits []string, level string) []domain.Grant {
	var kept []domain.Grant
	for _, piece := range pieces {
		for _, limit := range limits {
			part, common := meet(piece, limit)
			if part != piece {
				part.NarrowedBy = level
			}
			if common && !slices.Contains(kept, part) {
				kept = append(kept, part)
			}
		}
	}
	// Where one limit leaves a piece whole, the parts that the others leave add nothing.
	if whole := slices.DeleteFunc(slices.Clone(pieces), func(p domain.Grant) bool { return !slices.Contains(kept, p) }); len(whole) == len(pieces) {
		return whole
	}
	return kept
}

// neededFor has every kind of grant, with the capabilities without which it is withheld. The first is the one that it confers.
var neededFor = map[domain.GrantKind][]string{
	domain.GrantModel:         {modelCall},
	domain.GrantRepoRead:      {codeRead},
	domain.GrantRepoWrite:     {codeWrite, codeRead},
	domain.GrantHost:          {networkHost},
	domain.GrantSetupHost:     {networkHost},
	domain.GrantForward:       {networkForward},
	domain.GrantRegistry:      {networkRegistry},
	domain.GrantWebSearch:     {networkSearch, networkOpen},
	domain.GrantSecret:        {secretExpose},
	domain.GrantTool:          nil, // it goes by the class of each call
	domain.GrantStanding:      {standing},
	domain.GrantFolderRead:    {filesRead},
	domain.GrantFolderWrite:   {filesWrite},
	domain.GrantFolderDelete:  {filesDelete},
	domain.GrantInbox:         {inboxUse},
	domain.GrantCollaborator:  {delegate},
	domain.GrantMemoryRead:    {memoryRead},
	domain.GrantMemoryPropose: {memoryPropose},
	domain.GrantConfidential:  {confidential},
}

// needs is neededFor, but that every public address takes more than a named host does.
func needs(g domain.Grant) []string {
	if (g.Kind == domain.GrantHost || g.Kind == domain.GrantSetupHost) && g.Resource == Anything {
		return []string{networkOpen, networkHost}
	}
	return neededFor[g.Kind]
}

func isImplied(name string) bool {
	return slices.ContainsFunc(Capabilities, func(c domain.Capability) bool { return c.Implied && c.Name == name })
}

// holds reports whether the manifest has all of a grant.
func holds(m domain.Manifest, g domain.Grant) bool {
	return slices.ContainsFunc(m.Grants, func(own domain.Grant) bool {
		if own.Kind != g.Kind || own.PublicOnly && !g.PublicOnly {
			return false
		}
		part, common := meet(g, own.Resource)
		return common && part == g
	})
}

// Allows reports whether the manifest grants a resource. A folder's must be clean and absolute.
func Allows(m domain.Manifest, kind domain.GrantKind, resource string) bool {
	return holds(m, domain.Grant{Kind: kind, Resource: resource, PublicOnly: isAddress(kind)})
}

// AllowsClass reports whether the manifest lets outside tools of a class be called.
func AllowsClass(m domain.Manifest, class domain.MutationClass) bool {
	return slices.Contains(m.Capabilities, toolPrefix+string(class))
}

// Lost returns the grants of before that now lacks.
func Lost(before, now domain.Manifest) []domain.Grant {
	return slices.DeleteFunc(slices.Clone(before.Grants), func(g domain.Grant) bool { return holds(now, g) })
}
