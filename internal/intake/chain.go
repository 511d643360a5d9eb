package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
)

// ChainRequest starts a template.
type ChainRequest struct {
	Variables   map[string]string `json:"variables,omitempty"`
	Name        string            `json:"name,omitempty" doc:"Default: the template's, with its first variable."`
	Description string            `json:"description,omitempty" doc:"Every step's agent is told this."`
	Repo        string            `json:"repo,omitempty" doc:"For the steps that ask for one, as for a goal. Default: the template's, or the project's only one."`
	Ref         string            `json:"ref,omitempty"`
	Attachments []Attach          `json:"attachments,omitempty"`
	Priority    int               `json:"priority,omitempty"`
	Draft       bool              `json:"draft,omitempty" doc:"Wait in todo, and do not run now."`
	// Done replaces the template's criteria.
	Done
	domain.Sending
	Limits
	Policy domain.Policy `json:"policy,omitzero" doc:"Narrows what its agents are granted."`
	Local  Local         `json:"local,omitempty" doc:"As for a goal."`
}

// Template returns one of a project's templates.
func Template(c *project.Catalog, name string) (catalog.Template, error) {
	template, found := c.File.Templates[name]
	if !found {
		return template, domain.Problemf(domain.CodeNotFound, "there is no template %s%s", yamldoc.Quote(name), yamldoc.Hint(name, maps.Keys(c.File.Templates))).
			Then("See what there is with: agentos template list")
	}
	return template, nil
}

// chaining is a template on its way to a filing.
type chaining struct {
	*Intake
	catalog *project.Catalog
	mandate *domain.Mandate
	done    Done
	lent    string                       // the name of the template's repository, if it has one
	own     map[string][]domain.Checkout // by agent
}

// Chain fills a template in, and mirrors the repositories of its steps.
func (in *Intake) Chain(ctx context.Context, slug, name string, r ChainRequest) (f domain.Filing, err error) {
	c := chaining{Intake: in, mandate: &f.Mandate, own: map[string][]domain.Checkout{}}
	if c.catalog, err = in.Issuer.Projects.Current(ctx, slug); err != nil {
		return f, err
	}
	template, err := Template(c.catalog, name)
	if err != nil {
		return f, err
	}
	steps := c.catalog.StepsOf(template)
	f = domain.Filing{Project: slug, Template: name, Start: !r.Draft}
	if f.Mandate, err = chainMandate(name, template, steps, r); err != nil {
		return f, err
	}
	if err := c.lend(ctx, template, r); err != nil {
		return f, err
	}
	if c.done = r.Done; r.empty() {
		c.done.Criteria = template.Criteria
	}
	if slices.ContainsFunc(c.done.Criteria, byCI) {
		return f, invalid("a template's criteria judge its steps, and CI sees only its pull request").Then("Leave the ci criterion out. A failure of CI sends the work back all the same.")
	}
	var tasks []*domain.Task
	for _, step := range steps {
		made, err := c.step(ctx, step, r.Variables)
		if err != nil {
			return f, err
		}
		if !step.Parallel || len(f.Stages) == 0 {
			f.Stages = append(f.Stages, nil)
		}
		f.Stages[len(f.Stages)-1] = append(f.Stages[len(f.Stages)-1], made)
		tasks = append(tasks, &made.Task)
		for i := range made.Specialists {
			tasks = append(tasks, &made.Specialists[i])
		}
	}
	if err = c.admit(ctx, tasks, r.Local); err == nil {
		err = in.addRemotes(ctx, slug, &f.Mandate, r.Ref)
	}
	return f, err
}

// branchName is stricter than git, so that the name is also safe in a shell line and a URL.
var branchName = regexp.MustCompile(`^\w[\w-]*([./]\w[\w-]*)*$`)

func chainMandate(name string, template catalog.Template, steps []catalog.Step, r ChainRequest) (m domain.Mandate, err error) {
	title, text := cmp.Or(template.Name, name), []string{template.Description, r.Description}
	for i, variable := range template.Variables {
		value := strings.TrimSpace(r.Variables[variable])
		if value == "" {
			return m, invalid("the template %s needs the variable %s", name, variable).Then("Give it with --var %s=VALUE. Its variables are: %s.", variable, strings.Join(template.Variables, ", "))
		}
		if i == 0 {
			title += ": " + strings.Join(strings.Fields(domain.Headline(value, 80)), " ")
		}
	}
	longest, places := 0, 0
	for _, variable := range slices.Sorted(maps.Keys(r.Variables)) {
		longest, text = max(longest, len(r.Variables[variable])), append(text, variable+": "+r.Variables[variable])
	}
	for _, step := range steps {
		places += strings.Count(step.Name+step.Prompt, "{{") * (1 + len(step.SpawnPolicy.Start))
	}
	if longest*places > 16*MaxObjective {
		return m, domain.Problemf(domain.CodeTooLarge, "with its variables filled in, the template could pass the limit of 16 MiB").Then("Attach long text as a file.")
	}
	branch := strings.TrimPrefix(strings.TrimSpace(r.Variables["branchName"]), "agentos/")
	if branch != "" && (!branchName.MatchString(branch) || len(branch) > 100 || strings.Contains(branch+"/", ".lock/")) {
		return m, invalid("%q cannot name a branch", domain.Headline(branch, 100)).Then("Use up to 100 ASCII letters, digits, - and _, with single / or . between them.")
	}
	limits, err := r.Stated()
	m = domain.Mandate{
		Title: cmp.Or(strings.TrimSpace(r.Name), title), Objective: strings.Join(slices.DeleteFunc(text, func(s string) bool { return s == "" }), "\n\n"),
		Branch: branch, Sending: domain.Sending{PR: cmp.Or(r.PR, template.PR), Push: r.Push}, Priority: r.Priority, Risk: cardRisk, Authority: domain.Authority{Policy: r.Policy},
		Budget: DefaultBudget.With(domain.Budget{Attempts: 1}).With(template.Budget.Limits()).With(limits), Workspace: domain.Workspace{Checkouts: []domain.Checkout{}},
	}
	return m, cmp.Or(err, checkCard(m.Title, m.Objective))
}

// lend mirrors the template's own repository, if any step would take it.
func (c *chaining) lend(ctx context.Context, template catalog.Template, r ChainRequest) error {
	source, wanted := cmp.Or(r.Repo, c.catalog.RepoOf(template)), c.catalog.WantsRepo(template)
	switch {
	case !wanted && r.Repo != "":
		return invalid("no step of the template would get that repository").Then("Leave it out: its agents have those that their own entries grant.")
	case wanted && source == "" && len(c.catalog.Repos) > 0:
		return invalid("the project has several repositories").Then("Name one with --repo, or as the template's repo: %s.", strings.Join(slices.Sorted(maps.Keys(c.catalog.Repos)), ", "))
	case !wanted || source == "":
		return nil
	}
	checkout, err := c.checkout(ctx, c.catalog.Slug, GoalRequest{Repo: source}.repoConfig(c.catalog), r.Ref)
	checkout.Lent, c.lent = true, checkout.Repo.Name
	c.mandate.Workspace.Checkouts = []domain.Checkout{checkout}
	return err
}

func (c *chaining) step(ctx context.Context, step catalog.Step, variables map[string]string) (made domain.ChainStep, err error) {
	made.Task = domain.Task{
		Name: domain.Headline(catalog.Fill(step.Name, variables), 200), Description: catalog.Fill(step.Prompt, variables), Gate: step.ApprovalGate,
		Apart: step.AttachmentsFromPrevious != nil && !*step.AttachmentsFromPrevious, Spawns: step.SpawnPolicy.Only, Repos: map[string]bool{},
	}
	if step.Agent == domain.Human {
		return made, nil
	}
	if made.Task.Checked = step.Checked && !c.done.empty(); step.SpawnPolicy.Delegate == "none" {
		made.Task.Spawns = []string{}
	}
	made.Task.Agent, made.Task.Slice = step.Agent, cmp.Or(step.Budget, c.catalog.Agents[step.Agent].Budget.Cost)
	if made.Task.Repos, err = c.reposOf(ctx, step.Agent, step.Repo); err != nil {
		return made, err
	}
	for _, agent := range step.SpawnPolicy.Start {
		if !c.catalog.Collaborates(step.Agent, agent) {
			continue
		}
		repos, err := c.reposOf(ctx, agent, "read")
		if err != nil {
			return made, err
		}
		maps.DeleteFunc(repos, func(name string, _ bool) bool { _, shared := made.Task.Repos[name]; return !shared })
		made.Specialists = append(made.Specialists, domain.Task{
			Name: fmt.Sprintf("%s (%s)", made.Task.Name, agent), Agent: agent, Repos: repos, Spawns: []string{}, Slice: c.catalog.Agents[agent].Budget.Cost,
			Description: fmt.Sprintf("You are one of the specialists who report to %s on this step. Keep to your own view, and attach your report.\n\n%s", step.Agent, made.Task.Description),
		})
	}
	return made, nil
}

// reposOf returns what an agent gets in a step, each with whether it may write, and adds them to the workspace.
func (c *chaining) reposOf(ctx context.Context, agent, access string) (map[string]bool, error) {
	repos, workspace := map[string]bool{}, &c.mandate.Workspace
	own, known := c.own[agent]
	if !known {
		subject, _, err := c.Issuer.Subject(ctx, c.catalog.Slug, agent)
		if subject.Mandate = &(domain.Mandate{Authority: c.mandate.Authority}); err == nil {
			own, err = c.checkoutsOf(ctx, subject, "")
		}
		if c.own[agent] = own; err != nil {
			return nil, err
		}
	}
	if c.lent != "" && access != "" && c.catalog.Borrows(agent) {
		own = []domain.Checkout{workspace.Checkouts[0]}
		own[0].Write = true
	}
	for _, checkout := range own {
		at := slices.IndexFunc(workspace.Checkouts, func(other domain.Checkout) bool { return other.Repo.Name == checkout.Repo.Name })
		if checkout.Write = checkout.Write && access != "read"; at < 0 {
			at, workspace.Checkouts = len(workspace.Checkouts), append(workspace.Checkouts, checkout)
		}
		if workspace.Checkouts[at].Repo.ID != checkout.Repo.ID {
			return nil, invalid("two repositories are named %s", checkout.Repo.Name).Then("Add yours to the project under another name.")
		}
		workspace.Checkouts[at].Write, repos[checkout.Repo.Name] = workspace.Checkouts[at].Write || checkout.Write, checkout.Write
	}
	return repos, nil
}

// admit routes every task, and holds each against the policy.
func (c *chaining) admit(ctx context.Context, tasks []*domain.Task, local Local) (err error) {
	m, first := c.mandate, slices.IndexFunc(tasks, func(t *domain.Task) bool { return t.Checked })
	if first < 0 && !c.done.empty() {
		return invalid("the criteria would apply to no step").Then("Give an agent's step checked: true, or leave them out.")
	}
	if err = c.routeChain(ctx, c.catalog.Slug, m, tasks, local); err != nil || len(m.Crew) == 0 {
		return err
	}
	c.capTokens(m)
	if err := c.furnish(ctx, c.catalog.Slug, m, local); err != nil {
		return err
	}
	for _, task := range tasks {
		if task.Agent == "" {
			continue
		}
		step := *task
		step.Role = domain.RoleBuild
		state := domain.RunState{Run: domain.Run{Mandate: *m}, Tasks: []*domain.Task{&step}}
		view := state.As(domain.Attempt{Dispatch: domain.Dispatch{Kind: domain.KindAgent}, Route: m.Crew[task.Agent].Route})
		subject := policy.Subject{Organization: c.Issuer.Organization(), Project: c.catalog.Policy, Profile: c.catalog.Agents[task.Agent], Repos: c.catalog.Repos, Mandate: &view.Run.Mandate}
		if err := granted(subject); err != nil {
			return ofAgent(task.Agent, err)
		}
		// One run of the checks on the base serves them all.
		if task.Checked && !slices.Equal(slices.Sorted(maps.Keys(task.Repos)), slices.Sorted(maps.Keys(tasks[first].Repos))) {
			return invalid("the checked steps %q and %q have different repositories", tasks[first].Name, task.Name).Then("Grant their agents the same ones.")
		}
		if task.Checked {
			if err := cmp.Or(c.criteria(ctx, subject, c.done), c.addStanding(ctx, subject)); err != nil {
				return err
			}
			// The steps share their criteria, so one that only reads must not take a writer's away.
			if all := domain.WithRequired(subject.Mandate.Criteria, subject.Mandate.Required); len(all) > len(m.StepCriteria) {
				m.StepCriteria = domain.Numbered(all)
			}
		}
	}
	return c.isolation(ctx, "")
}

// chainCrew gives the agent of each of a chain's tasks its own route and leeway, and finds those that they may delegate to.
// The run's route is that of the first.
func (r *router) chainCrew(ctx context.Context, slug string, tasks []*domain.Task) (first domain.Route, leads, helpers map[string]domain.Member, err error) {
	leads, helpers = map[string]domain.Member{}, map[string]domain.Member{}
	for _, task := range tasks {
		if _, routed := leads[task.Agent]; routed || task.Agent == "" || task.Origin == domain.Delegated {
			continue
		}
		subject, _, err := r.Issuer.Subject(ctx, slug, task.Agent)
		if err != nil {
			return first, nil, nil, err
		}
		route, err := r.Route(r.followKey(r.RouteOf(subject.Profile), r.local), r.local)
		if route, err = r.settle(subject.Profile, route, err); err != nil {
			return first, nil, nil, ofAgent(task.Agent, err)
		}
		collaborators, err := r.Crew(ctx, slug, task.Agent, route, false, r.local)
		if err != nil {
			return first, nil, nil, err
		}
		for name, member := range collaborators {
			member.Route = cmp.Or(member.Route, route)
			helpers[name] = member
		}
		first, leads[task.Agent] = cmp.Or(first, route), domain.Member{Route: route, Capabilities: subject.Profile.Capabilities}
	}
	return first, leads, helpers, nil
}

// ofAgent says which of a chain's many agents a problem is about.
func ofAgent(agent string, err error) error {
	if problem, public := errors.AsType[*domain.Problem](err); public {
		return domain.Problemf(problem.Code, "for the agent %s, %s", agent, problem.Message).Then("%s", problem.Next)
	}
	return err
}
