package policy

import (
	"path"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// Validate refuses a policy in which a slip would go unnoticed: a denial that
// names no capability denies nothing. known are the project's own capabilities.
func Validate(p domain.Policy, known ...domain.Capability) error {
	for _, name := range slices.Concat(p.Capabilities, p.Deny) {
		if !Registered(name) && !slices.ContainsFunc(known, func(c domain.Capability) bool { return c.Name == name }) {
			return domain.Problemf(domain.CodeInvalid, "the policy names %q, which is no capability", name).Then("docs/policy.md lists them.")
		}
	}
	if p.Routing != "" && !slices.Contains(domain.RoutingPolicies, p.Routing) {
		return domain.Problemf(domain.CodeInvalid, "%q is no routing policy", p.Routing).Then("Give explicit, cheapest-capable, strongest, local-only or privacy-first.")
	}
	if p.WebSearches != nil && *p.WebSearches < 0 {
		return domain.Problemf(domain.CodeInvalid, "the policy's webSearches is negative").Then("Give the most for one model call, or deny %s.", networkSearch)
	}
	for _, folder := range p.Folders {
		if !path.IsAbs(folder) || path.Clean(folder) != folder {
			return domain.Problemf(domain.CodeInvalid, "the policy's folder %q is not a plain absolute path", folder).Then("Write it as /wiki.")
		}
	}
	for _, host := range p.Hosts {
		if host == "" || strings.ContainsAny(host, "/@ ") || host != Anything && strings.Contains(strings.TrimPrefix(host, "*."), "*") {
			return domain.Problemf(domain.CodeInvalid, "the policy's host %q is not a host", host).Then("Write example.com, *.example.com, example.com:8443 or *.")
		}
	}
	return nil
}
