package intake

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/ecosystem"
	"agentos/internal/policy"
	"agentos/internal/repo"
	"agentos/internal/target"
)

// checkout mirrors a repository, and works out its setup. One that is not the project's has no Name.
func (in *Intake) checkout(ctx context.Context, project string, config domain.RepoConfig, ref string) (c domain.Checkout, err error) {
	origin, release, err := in.Remotes.Origin(ctx, project, config)
	if err != nil {
		return c, err
	}
	defer release()
	origin.Ref = cmp.Or(ref, config.DefaultBranch)
	if c, err = in.Mirrors.Import(ctx, origin); err != nil {
		return c, err
	}
	c.Repo.Name, c.Repo.Declared = cmp.Or(config.Name, c.Repo.Name), config.Name != ""
	c.Mount, c.Services, c.Env = cmp.Or(config.Mount, path.Join(target.Root, c.Repo.Name)), config.Services, config.Env
	c.Image = config.Image
	if config.Setup != nil && strings.TrimSpace(*config.Setup) == "" {
		return c, nil
	}
	plan, err := in.detect(ctx, c)
	c.Setup = domain.Setup{Ecosystems: plan.Names, Prelude: plan.Prelude, Inputs: config.SetupInputs, Path: plan.Path, Env: plan.Env}
	c.Setup.Hosts = slices.Concat(plan.Hosts, slices.Sorted(maps.Keys(config.Registries)))
	if config.Setup != nil {
		c.Setup.Command, c.Setup.Custom = *config.Setup, true
	} else {
		c.Setup.Command, c.Setup.Programs, c.Setup.SourceSafe, c.Setup.SafeExtensions = plan.Setup, plan.Programs, plan.SourceSafe, plan.SafeExtensions
	}
	return c, err
}

// detect is setupAt, remembered for the latest commits.
func (in *Intake) detect(ctx context.Context, c domain.Checkout) (ecosystem.Plan, error) {
	key := c.Repo.ID + c.Base + c.Mount
	in.mu.Lock()
	plan, known := in.plans[key]
	in.mu.Unlock()
	if known {
		return plan, nil
	}
	plan, err := setupAt(ctx, in.Mirrors, c)
	if err != nil {
		return plan, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.plans == nil || len(in.plans) >= 64 {
		in.plans = map[string]ecosystem.Plan{}
	}
	in.plans[key] = plan
	return plan, nil
}

// setupAt works out the setup that a checkout's base needs.
func setupAt(ctx context.Context, mirrors *repo.Mirrors, c domain.Checkout) (ecosystem.Plan, error) {
	tree, err := mirrors.Get(c.Repo.ID).Tree(ctx, c.Base)
	if err != nil {
		return ecosystem.Plan{}, err
	}
	read := func(path string) ([]byte, error) { return tree.Read(ctx, path) }
	plan, err := ecosystem.Detect(ecosystem.Tree{Paths: tree.Paths(), Read: read}, c.Mount)
	return plan, cmp.Or(err, ctx.Err())
}

// checkoutsOf mirrors those of an agent's repositories that no policy withholds, but for the one named except.
func (in *Intake) checkoutsOf(ctx context.Context, subject policy.Subject, except string) ([]domain.Checkout, error) {
	checkouts, manifest := []domain.Checkout{}, subject.Manifest()
	for _, access := range subject.Profile.Repos {
		if access.Name == except || !policy.Allows(manifest, domain.GrantRepoRead, access.Name) {
			continue
		}
		c, err := in.checkout(ctx, subject.Profile.Project, access.RepoConfig, "")
		if err != nil {
			return nil, err
		}
		c.Write = policy.Allows(manifest, domain.GrantRepoWrite, access.Name)
		checkouts = append(checkouts, c)
	}
	return checkouts, nil
}

// Mirror reads a repository that a project is about to declare, which also spares its first goal the wait.
func (in *Intake) Mirror(ctx context.Context, project, url, credential string) (domain.Checkout, error) {
	if _, err := in.Issuer.Projects.Current(ctx, project); err != nil {
		return domain.Checkout{}, err
	}
	return in.checkout(ctx, project, domain.RepoConfig{URL: url, Credential: credential}, "")
}
