package attempt

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"agentos/internal/authority"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
	"agentos/internal/github"
	"agentos/internal/policy"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// recheckEvery notices an edit of config.yml, which signals nothing, in an attempt that makes no calls.
const recheckEvery = 5 * time.Second

// Permits hands attempts their authority.
type Permits struct {
	Issuer  *authority.Issuer
	Vault   *secret.Vault
	Remotes *github.Access
}

// Permit is an attempt's authority while it runs. It ends the attempt when a
// grant is revoked that cannot be taken from a live sandbox.
type Permit struct {
	authority.Standing // as issued
	Access             workspace.Access
	// Recorded returns once the manifest is stored. No agent or check may start before.
	Recorded func() error

	store     *store.Store
	vault     *secret.Vault
	authority *authority.Authority
	end       context.CancelCauseFunc
	working   sync.WaitGroup
}

// forChecks are the kinds of grant that a sandbox with no model and no tools has use for.
var forChecks = []domain.GrantKind{domain.GrantRepoRead, domain.GrantHost, domain.GrantSetupHost, domain.GrantForward, domain.GrantRegistry, domain.GrantSecret}

// Issue returns the job's permit, which lasts until ctx ends. end must end ctx. The caller must Close the permit.
func (p Permits) Issue(ctx context.Context, job Job, end context.CancelCauseFunc) (*Permit, error) {
	changed := p.Issuer.Store.Next(store.TopicProjects)
	issued, err := p.Issuer.Issue(ctx, job.State, job.Attempt)
	if err != nil {
		return nil, err
	}
	permit := &Permit{Standing: issued.Issued, store: p.Issuer.Store, vault: p.Vault, authority: issued, end: end}
	if job.Attempt.Kind != domain.KindAgent {
		grants := slices.DeleteFunc(slices.Clone(permit.Manifest.Grants), func(g domain.Grant) bool { return !slices.Contains(forChecks, g.Kind) })
		permit.Manifest = domain.Manifest{Grants: grants, Capabilities: []string{}}
	}
	if permit.Access, err = permit.access(ctx, job, permit.Manifest, permit.Profile.Environment); err != nil {
		return nil, err
	}
	// The commit overlaps with the sandbox's start.
	permit.Recorded = sync.OnceValue(func() error {
		return job.Turn(func(t *decide.Turn) error {
			return t.Grant(job.Attempt.ID, job.Attempt.Fence, permit.Profile.ID, permit.Manifest)
		})
	})
	permit.working.Go(func() {
		_ = permit.Recorded() // its caller gets the error
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				changed = p.Issuer.Store.Next(store.TopicProjects)
			case <-time.After(recheckEvery):
			}
			_, _ = permit.Check(ctx) // which ends the attempt if it must
		}
	})
	return permit, nil
}

// Close ends the attempt's context, if nothing else has.
func (p *Permit) Close() {
	p.end(nil)
	p.working.Wait()
}

// Check returns the authority as of now. While the database is away, it waits.
func (p *Permit) Check(ctx context.Context) (live authority.Live, _ error) {
	err := p.store.Await(ctx, "read an attempt's authority", func() (err error) {
		live, err = p.authority.Check(ctx)
		return err
	})
	if errors.As(err, new(*authority.Revoked)) || errors.As(err, new(*authority.Denial)) {
		p.end(&Ending{Reason: domain.EndRevoked, Cause: err.Error()})
	}
	return live, err
}

// access is what a sandbox gets of an environment under a manifest. Secrets are read only now, and only if granted.
func (p *Permit) access(ctx context.Context, job Job, manifest domain.Manifest, environment domain.Environment) (workspace.Access, error) {
	access := workspace.Access{
		Manifest: manifest, Forwards: environment.Forwards, Variables: environment.Variables, Secrets: map[string]string{}, Credentials: map[string]string{},
		Provider: job.State.Run.Route.Provider,
		Admit:    func(ctx context.Context) error { _, err := p.Check(ctx); return err },
	}
	for host, name := range p.Registries() {
		if !policy.Allows(manifest, domain.GrantRegistry, host) {
			continue
		}
		registry := egress.Registry{Authorization: func(ctx context.Context) (string, error) {
			value, err := p.vault.Value(ctx, job.State.Run.Project, name)
			return authorization(value), err
		}}
		var err error
		// A missing secret is better told now than as a failed download.
		if _, err = registry.Authorization(ctx); err == nil {
			registry.Host, err = egress.ParseRule(host)
		}
		if err != nil {
			return access, err
		}
		access.Registries, access.Credentials[host] = append(access.Registries, registry), job.State.Run.Project+"/"+name
	}
	for variable, name := range environment.Secrets {
		if !policy.Allows(manifest, domain.GrantSecret, name) {
			continue
		}
		value, err := p.vault.Value(ctx, job.State.Run.Project, name)
		if err != nil {
			return access, err
		}
		access.Secrets[variable] = value
	}
	return access, nil
}

// authorization reads a secret as a whole header, as user:password, or as a bearer token.
func authorization(secret string) string {
	switch {
	case strings.Contains(secret, " "):
		return secret
	case strings.Contains(secret, ":"):
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(secret))
	default:
		return "Bearer " + secret
	}
}
