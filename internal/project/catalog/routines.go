package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/payload"
	"agentos/internal/protect"
	"agentos/internal/schedule"
)

// routines checks templates, triggers and automations.
func (r *resolver) routines() {
	for name, template := range sorted(r.file.Templates) {
		r.template(path{"templates", name}, name, template)
	}
	for name, goal := range sorted(r.file.GoalTemplates) {
		r.goalTemplate(path{"goalTemplates", name}, name, goal)
	}
	for name, trigger := range sorted(r.file.Triggers) {
		r.trigger(path{"triggers", name}, name, trigger)
	}
	for name, automation := range sorted(r.file.Automations) {
		at := path{"automations", name}
		r.job(at, name, automation.Job, nil)
		_, err := schedule.Zone(automation.Timezone)
		r.problem(at.To("timezone"), err)
		_, err = schedule.Parse(automation.Cron, "")
		r.problem(at.To("cron"), err)
	}
}

func (r *resolver) goalTemplate(at path, name string, goal GoalTemplate) {
	r.name(at, name, plainName)
	if goal.Repo != "" {
		lookUp(r, at.To("repo"), "repository", goal.Repo, r.file.Repos)
	}
	if len(goal.Criteria) == 0 {
		r.Fault(at.To("criteria"), "lists none, so nothing could be approved in advance")
	}
	r.criteria(at.To("criteria"), goal.Criteria, "a payload is never part of a command: read $AGENTOS_ATTACHMENTS/payload.json")
	r.placeholders(at.To("objective"), goal.Objective, nil, "the agent gets the payload beside it")
	for i, host := range goal.AllowHosts {
		r.host(at.To("allowHosts", i), host)
	}
	for key, globs := range sorted(map[string][]string{"protect": goal.Protect, "allowTestChanges": goal.AllowTestChanges}) {
		for i, glob := range globs {
			r.problem(at.To(key, i), protect.ValidateGlob(glob))
		}
	}
}

// criteria checks them on their face. remedy is for a placeholder in a command.
func (r *resolver) criteria(at path, assertions []domain.Assertion, remedy string) {
	for i, assertion := range assertions {
		_, err := grade.Criterion(assertion)
		r.problem(at.To(i), err)
		r.placeholders(at.To(i), assertion.Command, nil, remedy)
	}
}

func (r *resolver) trigger(at path, name string, trigger Trigger) {
	fields := slices.Collect(maps.Keys(trigger.Fields))
	if r.issues(at, trigger) {
		fields = []string{"issue"}
	}
	r.job(at, name, trigger.Job, fields)
	r.secretName(at.To("secret"), trigger.Secret)
	r.signature(at.To("signature"), trigger.Signature)
	if trigger.Filter != "" {
		r.problem(at.To("filter"), payload.Check(trigger.Filter, true))
	}
	if trigger.Key != "" {
		r.problem(at.To("key"), payload.Check(trigger.Key, false))
	} else if trigger.Repeats != "" {
		r.Fault(at.To("repeats"), "needs a key, by which to tell a repeat")
	}
	for field, expression := range sorted(trigger.Fields) {
		if r.problem(at.To("fields", field), payload.Check(expression, false)); !variableName.MatchString(field) {
			r.Fault(at.To("fields", field), "must be a name such as ticketId")
		}
	}
	if cost := r.out.LimitsOf(trigger.Job).Cost; trigger.DailyBudget > 0 && trigger.DailyBudget < cost {
		r.Fault(at.To("dailyBudget"), "is below the %s that one run may spend, so none could start; raise it, or lower the budget", cost)
	}
}

func (r *resolver) signature(at path, s Signature) {
	if s.Header == "" && s.Scheme != "hmac" {
		if s != (Signature{Scheme: s.Scheme, IDHeader: s.IDHeader}) {
			r.Fault(at, "needs the header that holds the signature")
		}
		return
	}
	for key, header := range sorted(map[string]string{"header": s.Header, "timestampHeader": cmp.Or(s.TimestampHeader, "-"), "idHeader": cmp.Or(s.IDHeader, "-")}) {
		if !httpguts.ValidHeaderFieldName(header) {
			r.Fault(at.To(key), "must be a header's name, such as X-Signature")
		}
	}
	switch {
	case cmp.Or(s.Scheme, "hmac") != "hmac":
		r.Fault(at.To("header"), "is only for the scheme hmac")
	case s.Signs != "" && strings.Count(s.Signs, "{body}") != 1:
		r.Fault(at.To("signs"), "must hold {body} once, or anyone could change the payload")
	case s.Signs != "" && strings.Contains(s.Signs, "{timestamp}") != (s.TimestampHeader != ""):
		r.Fault(at.To("signs"), "must hold {timestamp} if there is a timestampHeader, and not otherwise")
	}
}

func (r *resolver) job(at path, name string, job Job, fields []string) {
	r.name(at, name, plainName)
	r.policy(at.To("policy"), job.Policy)
	switch bound := slices.DeleteFunc([]string{job.Agent, job.Template, job.Goal}, func(s string) bool { return s == "" }); {
	case len(bound) != 1:
		r.Fault(at, "needs one of an agent, a template and a goal")
	case job.Template != "":
		template, _ := lookUp(r, at.To("template"), "template", job.Template, r.file.Templates)
		for _, variable := range template.Variables {
			if strings.TrimSpace(job.Variables[variable]) == "" {
				r.Fault(at.To("variables"), "the template %s needs the variable %s", job.Template, variable)
				break
			}
		}
	case job.Goal != "":
		lookUp(r, at.To("goal"), "goal template", job.Goal, r.file.GoalTemplates)
	case job.Agent != domain.Human:
		lookUp(r, at.To("agent"), "agent", job.Agent, r.file.Agents)
	}
	if job.ApprovalGate && job.Agent == "" {
		r.Fault(at.To("approvalGate"), "is only for an agent's card; gate a template's step, or give a goal a human criterion")
	}
	if len(job.Variables) > 0 && job.Template == "" {
		r.Fault(at.To("variables"), "are only for a template")
	}
	const remedy = "use {{date}}, {{id}} or a name under a trigger's fields"
	known := setOf(append(fields, "date", "id"))
	r.placeholders(at.To("title"), job.Title, known, remedy)
	for variable, value := range sorted(job.Variables) {
		r.placeholders(at.To("variables", variable), value, known, remedy)
	}
	r.placeholders(at.To("prompt"), job.Prompt, map[string]bool{"date": true, "id": true}, "the agent gets the payload beside the prompt, labelled as data")
}

// LimitsOf returns the limits of a job's runs. The job's own replace an agent's, and only lower what a template or a goal template allows.
func (c *Catalog) LimitsOf(job Job) domain.Budget {
	base, own := c.Agents[job.Agent].Budget, job.Budget.Limits()
	if job.Agent == "" {
		if base = c.File.Templates[job.Template].Budget.Limits().With(c.File.GoalTemplates[job.Goal].Budget.Limits()); base.Cost > 0 {
			own.Cost = min(own.Cost, base.Cost)
		}
	}
	return domain.Budget{Cost: domain.DefaultCap}.With(base).With(own)
}

// DailyBudgetOf returns the dailyBudget that a run's source states, or zero.
func (c *Catalog) DailyBudgetOf(source *domain.Source) domain.Money {
	if source == nil || source.Kind != domain.FromTrigger {
		return 0
	}
	return c.File.Triggers[source.Name].DailyBudget
}
