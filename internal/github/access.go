// Package github reaches repositories' remotes with the control plane's credentials: git by token or SSH key,
// and GitHub's API by token or App. No credential leaves it but in a repo.Origin.
package github

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project/catalog"
	"agentos/internal/redact"
	"agentos/internal/repo"
	"agentos/internal/secret"
)

// DefaultSecret holds the token for a repository on github.com that the project does not declare.
const DefaultSecret = "github-token" //nolint:gosec // a name

// Access is safe for concurrent use.
type Access struct {
	Issuer   *authority.Issuer
	Vault    *secret.Vault
	Redactor *redact.Redactor

	connections sync.Map // from a hash of the API, the repository and the credential to a *connection
}

// Permit returns a Problem unless a run may, as of now, use a capability of package policy's on its remote.
func (a *Access) Permit(ctx context.Context, run *domain.Run, capability string) error {
	current, err := a.Issuer.Projects.Current(ctx, run.Project)
	if err != nil {
		return err
	}
	return policy.Outward(capability, a.Issuer.Organization(), current.Policy, run.Authority.Policy)
}

// Config returns how a run's remote is reached as of now. A credential goes only to the address that the project has it for.
func (a *Access) Config(ctx context.Context, project string, remote domain.Destination) (domain.RepoConfig, error) {
	if remote.Config == "" {
		config := domain.RepoConfig{URL: remote.URL}
		if config.GitHub = catalog.OnGitHub(remote.URL); config.GitHub != nil && remote.Into != "" {
			config.Credential = DefaultSecret
		}
		return config, nil
	}
	config, err := a.Declared(ctx, project, remote.Config)
	if err == nil && (repo.IsRemote(config.URL) && config.URL != remote.URL || remote.GitHub != "" && (config.GitHub == nil || config.GitHub.Repo != remote.GitHub)) {
		err = domain.Problemf(domain.CodeRepository, "the repository %s is no longer at %s", remote.Config, remote.URL).Then("Put its address back, or file the work anew.")
	}
	config.URL = remote.URL
	return config, err
}

// Declared returns one of a project's repositories.
func (a *Access) Declared(ctx context.Context, project, name string) (domain.RepoConfig, error) {
	current, err := a.Issuer.Projects.Current(ctx, project)
	if err != nil {
		return domain.RepoConfig{}, err
	}
	config, found := current.Repos[name]
	if !found {
		err = domain.Problemf(domain.CodeNotFound, "the project %s has no repository %s", project, name).Then("Add it under repos in agentos.yml.")
	}
	return config, err
}

// OriginOf is Origin for a run's remote.
func (a *Access) OriginOf(ctx context.Context, project string, remote domain.Destination) (repo.Origin, func(), error) {
	config, err := a.Config(ctx, project, remote)
	if err != nil {
		return repo.Origin{}, nil, err
	}
	return a.Origin(ctx, project, config)
}

// Origin returns what git needs to reach a repository. Unless there is an error, call release when git is done.
func (a *Access) Origin(ctx context.Context, project string, config domain.RepoConfig) (origin repo.Origin, release func(), err error) {
	origin, release = repo.Origin{Source: config.URL}, func() {}
	switch web := strings.HasPrefix(config.URL, "http"); {
	case web && config.GitHub != nil && config.GitHub.App != 0:
		var r *Repo
		if r, err = a.Open(ctx, project, config); err == nil {
			origin.Token, err = r.token(ctx)
			err = Explain(err)
		}
	case web && config.Credential != "":
		origin.Token, err = a.Vault.Value(ctx, project, config.Credential)
	case config.SSHKey != "" && repo.IsRemote(config.URL):
		var key string
		if key, err = a.Vault.Value(ctx, project, config.SSHKey); err == nil {
			origin.SSH, release, err = repo.LendKey(key, config.HostKeys)
		}
	}
	return origin, release, err
}

// Repo is one repository on GitHub.
type Repo struct {
	Config      domain.GitHubConfig
	owner, name string
	*connection
}

// connection is what outlives one use of a repository: its rate limit, its cache, and who its credential is.
type connection struct {
	api      *gh.Client
	graphQL  string
	token    func(context.Context) (string, error)
	identify func(context.Context) (string, error)

	mu    sync.Mutex
	login string
}

// OpenOf is Open for a run's remote.
func (a *Access) OpenOf(ctx context.Context, project string, remote domain.Destination) (*Repo, error) {
	config, err := a.Config(ctx, project, remote)
	if err != nil {
		return nil, err
	}
	return a.Open(ctx, project, config)
}

// Reachable reports whether a repository is on GitHub, with a credential for its API.
func Reachable(config domain.RepoConfig) bool {
	return config.GitHub != nil && config.GitHub.AppKey+config.Credential != ""
}

// Open makes no request. The secret is read anew each time, so a rotation holds at once.
func (a *Access) Open(ctx context.Context, project string, config domain.RepoConfig) (*Repo, error) {
	if !Reachable(config) {
		return nil, domain.Problemf(domain.CodeRepository, "%s is not known to be on GitHub, or has no credential", config.URL).
			Then("Give it an entry under repos in agentos.yml, with a credential and, unless it is on github.com, github: {api: URL}.")
	}
	r := &Repo{Config: *config.GitHub}
	r.owner, r.name, _ = strings.Cut(r.Config.Repo, "/")
	credential, err := a.Vault.Value(ctx, project, cmp.Or(r.Config.AppKey, config.Credential))
	if err != nil {
		return nil, err
	}
	key := domain.Hash(r.Config.API, r.Config.Repo, r.appID(), credential)
	known, found := a.connections.Load(key)
	if !found {
		made, err := r.connect(strings.TrimSpace(credential), a.Redactor)
		if err != nil {
			return nil, err
		}
		known, _ = a.connections.LoadOrStore(key, made)
	}
	r.connection = known.(*connection)
	return r, nil
}

const requestTimeout = time.Minute

func (r *Repo) connect(credential string, redactor *redact.Redactor) (c *connection, err error) {
	base := strings.TrimSuffix(r.Config.API, "/")
	c = &connection{graphQL: strings.TrimSuffix(base, "/v3") + "/graphql"}
	if r.Config.App != 0 {
		app, err := r.newApp(credential, redactor)
		if err != nil {
			return nil, err
		}
		c.token, c.identify = app.token, app.login
	} else {
		// Git takes a token with a user before it.
		token := credential[strings.LastIndex(credential, ":")+1:]
		c.token = func(context.Context) (string, error) { return token, nil }
		c.identify = func(ctx context.Context) (string, error) {
			user, _, err := c.api.Users.Get(ctx, "")
			return user.GetLogin(), err
		}
	}
	c.api, err = r.client(c.token)
	return c, err
}

func (r *Repo) client(token func(context.Context) (string, error)) (*gh.Client, error) {
	base := strings.TrimSuffix(r.Config.API, "/") + "/"
	transport, err := newTransport(base, token)
	if err != nil {
		return nil, err
	}
	return gh.NewClient(gh.WithHTTPClient(&http.Client{Transport: transport, Timeout: requestTimeout}), gh.WithURLs(&base, nil), gh.WithUserAgent("AgentOS"))
}

// Self returns the login under which AgentOS acts.
func (r *Repo) Self(ctx context.Context) (_ string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.login == "" {
		r.login, err = r.identify(ctx)
	}
	return r.login, err
}
