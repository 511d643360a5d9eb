// Package authority issues an attempt's manifest, and holds it against the
// project and the organization's policy as they change.
package authority

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/store"
)

// Issuer knows the levels above an agent.
type Issuer struct {
	Store        *store.Store
	Projects     *project.Service
	Organization func() domain.Policy
}

// Subject returns the levels of an agent as they stand, and its project.
func (i *Issuer) Subject(ctx context.Context, slug, agent string) (policy.Subject, *project.Catalog, error) {
	catalog, err := i.Projects.Current(ctx, slug)
	if err != nil {
		return policy.Subject{}, nil, err
	}
	if _, exists := catalog.Agents[agent]; !exists {
		return policy.Subject{}, nil, domain.Problemf(domain.CodeNotFound, "the project %s has no agent %q", slug, agent).
			Then("See its agents with: agentos agent list --project %s", slug)
	}
	return i.subjectIn(catalog, agent), catalog, nil
}

func (i *Issuer) subjectIn(catalog *project.Catalog, agent string) policy.Subject {
	return policy.Subject{Organization: i.Organization(), Project: catalog.Policy, Profile: catalog.Agents[agent], Repos: catalog.Repos}
}

// Denial is a run that its agent may not, or may no longer, work on.
type Denial struct{ Cause string }

func (d *Denial) Error() string { return d.Cause }

// Revoked is a grant that an attempt has lost, and that cannot be taken from a live sandbox.
type Revoked struct{ Grant domain.Grant }

func (r *Revoked) Error() string {
	return fmt.Sprintf("its grant of %s %s was revoked", r.Grant.Kind, r.Grant.Resource)
}

// Authority is one attempt's. It is safe for concurrent use.
type Authority struct {
	// Issued is what the attempt started with. It can lose parts of that, and gain nothing.
	Issued Standing

	issuer  *Issuer
	state   *domain.RunState
	attempt domain.Attempt

	mu      sync.Mutex
	current Standing
}

// Standing is an attempt's levels at one time, and what they come to.
type Standing struct {
	policy.Subject
	Manifest domain.Manifest
	Catalog  *project.Catalog
}

// Issue resolves the manifest of an attempt on one of a run's tasks.
func (i *Issuer) Issue(ctx context.Context, state *domain.RunState, attempt domain.Attempt) (*Authority, error) {
	a := &Authority{issuer: i, state: state, attempt: attempt}
	a.attempt.Agent = state.Task(attempt.TaskID).Agent
	var err error
	if a.Issued, err = a.standing(ctx); err != nil {
		return nil, err
	}
	return a, Covers(a.Issued.Manifest, state.Run.Mandate)
}

// MayDeliver returns a *Denial unless those who made a run's work are still granted it.
func (i *Issuer) MayDeliver(ctx context.Context, state *domain.RunState, delivery domain.Attempt) error {
	if !state.Chain() {
		_, err := i.Issue(ctx, state, delivery)
		return err
	}
	for _, a := range state.Attempts {
		if a.Kind == domain.KindAgent && len(a.Commits) > 0 {
			if _, err := i.Issue(ctx, state.As(*a), *a); err != nil {
				return err
			}
		}
	}
	return nil
}

// Covers returns a *Denial unless the manifest grants the mandate's repositories, model and subscription.
func Covers(manifest domain.Manifest, m domain.Mandate) error {
	var needed []domain.Grant
	if m.Route.Model != "" {
		needed = append(needed, domain.Grant{Kind: domain.GrantModel, Resource: m.Route.Model})
	}
	if m.Route.Subscription != "" {
		needed = append(needed, domain.Grant{Kind: domain.GrantSecret, Resource: m.Route.Subscription})
	}
	for _, c := range m.Workspace.Checkouts {
		if needed = append(needed, domain.Grant{Kind: domain.GrantRepoRead, Resource: c.Repo.Resource()}); c.Write {
			needed = append(needed, domain.Grant{Kind: domain.GrantRepoWrite, Resource: c.Repo.Resource()})
		}
	}
	for _, grant := range needed {
		if !policy.Allows(manifest, grant.Kind, grant.Resource) {
			return Deny(manifest, grant)
		}
	}
	return nil
}

// Deny explains why a manifest lacks a grant.
func Deny(manifest domain.Manifest, grant domain.Grant) *Denial {
	for _, withheld := range manifest.Withheld {
		if withheld.Kind == grant.Kind && withheld.Resource == grant.Resource {
			return &Denial{fmt.Sprintf("the %s's policy does not allow %s %s", withheld.NarrowedBy, grant.Kind, grant.Resource)}
		}
	}
	return &Denial{fmt.Sprintf("the agent is not granted %s %s", grant.Kind, grant.Resource)}
}

func (a *Authority) standing(ctx context.Context) (Standing, error) {
	subject, catalog, err := a.issuer.Subject(ctx, a.state.Run.Project, a.attempt.Agent)
	if problem, public := errors.AsType[*domain.Problem](err); public {
		err = &Denial{problem.Message}
	}
	if err != nil {
		return Standing{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current.Catalog != catalog || !reflect.DeepEqual(a.current.Organization, subject.Organization) {
		subject = place(subject, catalog, a.state, a.attempt)
		a.current = Standing{Subject: subject, Manifest: subject.Manifest(), Catalog: catalog}
	}
	return a.current, nil
}

// place puts an agent's levels in an attempt. A delegate is bound by what its parent had when it delegated, and by what it would have now.
func place(subject policy.Subject, catalog *project.Catalog, state *domain.RunState, attempt domain.Attempt) policy.Subject {
	subject.Mandate, subject.GoalID, subject.Above = &state.As(attempt).Run.Mandate, state.Run.GoalID, nil
	task := state.Task(attempt.TaskID)
	if subject.Spawns = task.Spawns; task.Origin == domain.Delegated {
		parent, above := state.Attempt(task.Subject), subject
		above.Profile = catalog.Agents[parent.Agent]
		subject.Above = []domain.Manifest{*parent.Manifest, place(above, catalog, state, *parent).Manifest()}
	}
	return subject
}

// Under returns the manifest that a recorded attempt would have under a revision of its project.
func (i *Issuer) Under(catalog *project.Catalog, state *domain.RunState, attempt domain.Attempt) domain.Manifest {
	return place(i.subjectIn(catalog, attempt.Agent), catalog, state, attempt).Manifest()
}

// perCall are the kinds of grant that the tools door checks at each call, and so can take away from a running agent.
var perCall = []domain.GrantKind{
	domain.GrantTool, domain.GrantStanding, domain.GrantInbox, domain.GrantCollaborator,
	domain.GrantFolderRead, domain.GrantFolderWrite, domain.GrantFolderDelete,
	domain.GrantMemoryRead, domain.GrantMemoryPropose, domain.GrantConfidential,
}

// Check reads the attempt's authority as of now, from the database. It fails once
// the attempt is halted, with a *Denial once its agent is gone, and with a
// *Revoked once it has lost a repository, host, secret or model.
func (a *Authority) Check(ctx context.Context) (Live, error) {
	if err := a.issuer.Store.Authorized(ctx, a.attempt); err != nil {
		return Live{}, err
	}
	now, err := a.standing(ctx)
	if err != nil {
		return Live{}, err
	}
	for _, grant := range policy.Lost(a.Issued.Manifest, now.Manifest) {
		if !slices.Contains(perCall, grant.Kind) {
			return Live{}, &Revoked{grant}
		}
	}
	live := Live{Standing: now, issued: a.Issued.Manifest}
	// A stdio server's sandbox has grants of its own, which go when the server does.
	for _, server := range (Live{a.Issued, a.Issued.Manifest}).Servers() {
		var kept domain.Manifest
		for _, current := range live.Servers() {
			if current.Name == server.Name {
				kept = now.ServerManifest(current)
			}
		}
		if lost := policy.Lost(a.Issued.ServerManifest(server), kept); len(lost) > 0 {
			return Live{}, &Revoked{lost[0]}
		}
	}
	return live, nil
}
