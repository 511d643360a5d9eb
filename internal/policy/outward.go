package policy

import (
	"fmt"

	"agentos/internal/domain"
)

// The capabilities with which the control plane acts on a remote, for a run.
const (
	GitPush       = "git.push"
	GitHubRead    = "github.read"
	GitHubOpen    = "github.open"
	GitHubComment = "github.comment"
	GitHubMerge   = "github.merge"
)

// outward gives each its class. A level that withholds the class from outside tools withholds the capability too.
var outward = map[string]domain.MutationClass{
	GitPush: domain.External, GitHubRead: domain.ReadOnly, GitHubOpen: domain.External, GitHubComment: domain.External, GitHubMerge: domain.Privileged,
}

// Outward returns a Problem unless the organization, the project and the run's own policy all allow one of those capabilities.
func Outward(capability string, organization, project, run domain.Policy) error {
	for _, level := range []Level{limiting("organization", organization), limiting("project", project), limiting("run", run)} {
		for _, needed := range []string{capability, toolPrefix + string(outward[capability])} {
			if !level.permits(needed) {
				return domain.Problemf(domain.CodeDenied, "the %s's policy does not allow %s", level.Name, needed).Then("Allow it there, or do without %s.", capability)
			}
		}
	}
	return nil
}

func outwardCapability(name, description string) domain.Capability {
	return implied(name, fmt.Sprintf("%s (class %s)", description, outward[name]))
}
