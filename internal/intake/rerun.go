package intake

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/repo"
	"agentos/internal/target"
	"agentos/internal/workspace"
)

// RerunRequest is the operator's part in repeating the checks of a goal from elsewhere.
type RerunRequest struct {
	Project    string   `json:"project,omitempty"` // whose policy applies
	AllowHosts []string `json:"allowHosts,omitempty"`
	Local      Local    `json:"local,omitempty"`
}

var repoName = regexp.MustCompile(`^\w[\w.-]*$`)

// Rerun makes a mandate for the checks of a foreign one, whose repositories are in mirrors.
// That one says only what runs inside the sandbox. The toolchain, the registries and the
// policy are this server's, and there is no secret, forward or registry credential.
func (in *Intake) Rerun(ctx context.Context, foreign domain.Mandate, mirrors *repo.Mirrors, r RerunRequest) (m domain.Mandate, access workspace.Access, err error) {
	project := cmp.Or(r.Project, domain.DefaultProject)
	subject, _, err := in.Issuer.Subject(ctx, project, domain.Builder)
	if err != nil {
		return m, access, err
	}
	subject.GoalID, subject.Mandate = "rerun", &m
	m = domain.Mandate{
		Criteria: foreign.Criteria, Budget: domain.Budget{CheckTime: foreign.Budget.CheckTime}, Authority: domain.Authority{Hosts: r.AllowHosts},
		Route: domain.Route{Command: "true"}, // no agent runs, so no harness or key is needed
	}
	for _, c := range foreign.Workspace.Checkouts {
		if !repoName.MatchString(c.Repo.Name) || c.Mount != path.Clean(c.Mount) || !target.Within(path.Dir(c.Mount), target.Root) {
			return m, access, invalid("the repository %q at %q has no plain name, or no place under %s", c.Repo.Name, c.Mount, target.Root).Then("Ask for a new proof.")
		}
		asGoal := GoalRequest{
			Objective: "Repeat the checks", Repo: c.Repo.Name, Limits: Limits{CheckTimeout: &m.Budget.CheckTime},
			Image: c.Image, Setup: &c.Setup.Command, SetupInputs: c.Setup.Inputs, Services: c.Services, Env: c.Env, AllowHosts: r.AllowHosts,
		}
		if err := asGoal.Validate(); err != nil {
			return m, access, err
		}
		c.Repo.Local = false // its path is another machine's
		if len(c.Setup.Hosts) > 0 {
			plan, err := setupAt(ctx, mirrors, c)
			if err != nil {
				return m, access, err
			}
			c.Setup.Hosts = plan.Hosts
		}
		m.Workspace.Checkouts = append(m.Workspace.Checkouts, c)
	}
	if err := in.complete(ctx, &m, subject, r.Local); err != nil {
		return m, access, err
	}
	granted := subject.Manifest()
	hosts := domain.Manifest{Grants: slices.Concat(granted.Of(domain.GrantHost), granted.Of(domain.GrantSetupHost))}
	return m, workspace.Access{
		Manifest: hosts, Variables: subject.Profile.Environment.Variables, Provider: m.Route.Provider,
		Admit: func(ctx context.Context) error {
			now, _, err := in.Issuer.Subject(ctx, project, domain.Builder)
			if err != nil {
				return err
			}
			now.GoalID, now.Mandate = subject.GoalID, subject.Mandate
			if lost := policy.Lost(hosts, now.Manifest()); len(lost) > 0 {
				return &authority.Revoked{Grant: lost[0]}
			}
			return nil
		},
	}, nil
}
