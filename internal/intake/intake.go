// Package intake turns a goal or a task as the operator states it into a mandate. All that
// can be known to be wrong before any work starts is refused here.
package intake

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"agentos/internal/authority"
	"agentos/internal/backend"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/ecosystem"
	"agentos/internal/github"
	"agentos/internal/home"
	"agentos/internal/policy"
	"agentos/internal/repo"
	"agentos/internal/route"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/toolchain"
)

// Intake knows what this server has to offer.
type Intake struct {
	Home     home.Home
	Settings *settings.File
	Blobs    *blob.Store
	Mirrors  *repo.Mirrors
	Keys     *secret.Keys
	Stored   *secret.ProviderKeys
	Vault    *secret.Vault
	Issuer   *authority.Issuer
	Remotes  *github.Access
	Backends map[string]backend.Backend
	Places   target.Registry
	// Targets describes them for routing.
	Targets func() []route.Target
	// Own is the server's environment. With Automatic, a request's replaces it.
	Own       Local
	Automatic bool

	isolated sync.Map // the targets whose probe has succeeded

	mu    sync.Mutex
	plans map[string]ecosystem.Plan // by mirror and commit
}

// complete gives a mandate, whose checkouts are in place, its toolchain and its route, and holds it against the policy.
func (in *Intake) complete(ctx context.Context, m *domain.Mandate, subject policy.Subject, local Local) (err error) {
	if err := in.furnish(ctx, subject.Profile.Project, m, local); err != nil {
		return err
	}
	if err := in.route(ctx, subject, local); err != nil {
		return err
	}
	in.capTokens(m)
	if err := granted(subject); err != nil {
		return err
	}
	return in.isolation(ctx, m.Routing.Target)
}

// furnish finds the toolchain for a mandate's checkouts, and checks its policy on its face.
func (in *Intake) furnish(ctx context.Context, project string, m *domain.Mandate, local Local) error {
	private := []string{string(in.Home)}
	for _, c := range m.Workspace.Checkouts {
		if c.Repo.Local {
			private = append(private, c.Repo.Source)
		}
	}
	// No repository of the project's is seen through a toolchain's folder either.
	catalog, err := in.Issuer.Projects.Current(ctx, project)
	if err != nil {
		return err
	}
	for _, config := range catalog.Repos {
		if filepath.IsAbs(config.URL) {
			private = append(private, config.URL)
		}
	}
	slices.Sort(private)
	if m.Workspace.Toolchain, err = toolchain.Discover(in.environment(local), slices.Compact(private)...); err != nil {
		return err
	}
	if len(m.Workspace.Checkouts) > 0 {
		m.Workspace.Toolchain.Missing = domain.ProgramsBesides(toolchain.Programs(m.Workspace.Toolchain))
	}
	for i := range m.Workspace.Checkouts {
		if setup := &m.Workspace.Checkouts[i].Setup; len(setup.Hosts) > 0 {
			setup.Hosts = slices.Concat(setup.Hosts, m.Workspace.Toolchain.Mirrors)
		}
	}
	return policy.Validate(m.Authority.Policy, catalog.Capabilities...)
}

// isolation refuses work that no sandbox could hold, on the first target that it could take. A worker has tried its own.
func (in *Intake) isolation(ctx context.Context, wanted string) error {
	place, found := in.firstOpen(wanted)
	_, distant := place.Target.(target.Distant)
	if _, tried := in.isolated.Load(place.Target); tried || distant || !found {
		return nil
	}
	_, err := place.Target.Probe(ctx)
	if err == nil {
		in.isolated.Store(place.Target, true)
	}
	return err
}

// firstOpen returns the first target that takes work, and has the name or label if one is wanted. One that this node can use comes first.
func (in *Intake) firstOpen(wanted string) (first target.Place, found bool) {
	for _, place := range in.Places() {
		suits := !place.Away && (wanted == "" || place.Name == wanted || slices.Contains(place.Labels, wanted))
		if suits && (!found || first.Elsewhere && !place.Elsewhere) {
			first, found = place, true
		}
	}
	return first, found
}

// DefaultTarget names the one that work goes to first.
func (in *Intake) DefaultTarget() string {
	place, _ := in.firstOpen("")
	return cmp.Or(place.Name, in.Places()[0].Name)
}

// granted refuses a mandate that asks for more than its agent's levels allow.
func granted(subject policy.Subject) error {
	manifest := subject.Manifest()
	err := authority.Covers(manifest, *subject.Mandate)
	for _, host := range subject.Mandate.Authority.Hosts {
		if !policy.Allows(manifest, domain.GrantHost, host) {
			err = authority.Deny(manifest, domain.Grant{Kind: domain.GrantHost, Resource: host})
		}
	}
	if err != nil {
		return domain.Problemf(domain.CodeDenied, "%v", err).Then("See what is granted with: agentos agent show %s --project %s", subject.Profile.Agent, subject.Profile.Project)
	}
	return nil
}
