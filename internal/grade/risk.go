package grade

import (
	"fmt"
	"regexp"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/ecosystem"
	"agentos/internal/protect"
)

// The rules of risk. They set a floor, which a planner or the operator can raise and nobody can lower.

// A change past these sizes is more than its checks are likely to cover.
const (
	manyFiles = 40
	manyLines = 1500
)

var sensitive = []struct {
	class domain.Level
	what  string
	has   func(path string) bool
}{
	{domain.High, "what runs with the project's credentials", protect.ConfiguresCI},
	{domain.High, "what runs with the project's credentials", regexp.MustCompile(`^agentos\.yml$|(^|/)CODEOWNERS$`).MatchString},
	{domain.High, "infrastructure", regexp.MustCompile(`\.(tf|tfvars)$|(^|/)(helm|k8s|kubernetes)/.*\.ya?ml$`).MatchString},
	{domain.Moderate, "a database's migrations", regexp.MustCompile(`(^|/)(migrations?|db/migrate|alembic)/`).MatchString},
	{domain.Moderate, "access or money", regexp.MustCompile(`(?i)(^|/)(auth[nz]?|authentication|authorization|crypto|security|billing|payments?)(/|\.\w+$)`).MatchString},
}

// RiskOfChange classes a diff.
func RiskOfChange(changes []domain.FileChange) domain.Risk {
	risk := domain.Risk{Class: domain.Low}
	for _, rule := range sensitive {
		if at := slices.IndexFunc(changes, func(c domain.FileChange) bool { return rule.has(c.Path) }); at >= 0 {
			risk = risk.Raised(because(rule.class, "it changes %s (%s)", rule.what, domain.Headline(changes[at].Path, 100)))
		}
	}
	written := slices.DeleteFunc(slices.Clone(changes), func(c domain.FileChange) bool { return ecosystem.IsManifest(c.Path) })
	if lines := Lines(written); len(written) > manyFiles || lines > manyLines {
		risk = risk.Raised(because(domain.Moderate, "it changes %s in %s", domain.Count(lines, "line"), domain.Count(len(written), "file")))
	}
	return risk
}

// Lines counts what a diff adds and removes.
func Lines(changes []domain.FileChange) (n int) {
	for _, change := range changes {
		n += change.Added + change.Removed
	}
	return n
}

// RiskOfGrants classes what an agent that builds can reach.
func RiskOfGrants(agent string, m domain.Manifest) domain.Risk {
	has := func(kind domain.GrantKind) bool { return len(m.Resources(kind)) > 0 }
	open := slices.Contains(m.Resources(domain.GrantHost), "*")
	switch {
	case has(domain.GrantSecret) && open:
		return because(domain.High, "the agent %s can read a secret, and reach any public address", agent)
	case has(domain.GrantSecret):
		return because(domain.Moderate, "the agent %s can read a secret", agent)
	case has(domain.GrantStanding):
		return because(domain.Moderate, "the agent %s can change things outside without asking", agent)
	case has(domain.GrantForward):
		return because(domain.Moderate, "the agent %s can reach a service outside", agent)
	}
	return because(domain.Low, "its result is only a new branch")
}

func because(class domain.Level, format string, args ...any) domain.Risk {
	return domain.Risk{Class: class, Reasons: []string{fmt.Sprintf(format, args...)}}
}
