package catalog

import (
	"strings"
	"time"
	_ "time/tzdata" // so that a file means the same on every machine

	"agentos/internal/project/yamldoc"
)

// routines checks templates, triggers and automations.
func (r *resolver) routines() {
	for name, template := range sorted(r.file.Templates) {
		at := path{"templates", name}
		r.name(at, name, plainName)
		for i, variable := range template.Variables {
			if !variableName.MatchString(variable) {
				r.Fault(at.To("variables", i), "must be a name such as branchName")
			}
		}
		for i, step := range template.Steps {
			if step.Agent != human {
				lookUp(r, at.To("steps", i, "agent"), "agent", step.Agent, r.file.Agents)
			}
		}
		r.note("Templates are checked and kept, but nothing runs them yet.")
	}
	for name, trigger := range sorted(r.file.Triggers) {
		at := path{"triggers", name}
		r.job(at, name, trigger.Job)
		r.secretName(at.To("secret"), trigger.Secret)
		r.note("Triggers are checked and kept, but nothing runs them yet.")
	}
	for name, automation := range sorted(r.file.Automations) {
		at := path{"automations", name}
		r.job(at, name, automation.Job)
		if len(strings.Fields(automation.Cron)) != 5 && !strings.HasPrefix(automation.Cron, "@") {
			r.Fault(at.To("cron"), `must have five fields, such as "0 9 * * 1"`)
		}
		if _, err := time.LoadLocation(automation.Timezone); err != nil || automation.Timezone == "Local" {
			r.Fault(at.To("timezone"), "there is no time zone %s; write one such as Europe/Prague", yamldoc.Quote(automation.Timezone))
		}
		r.note("Automations are checked and kept, but nothing runs them yet.")
	}
}

func (r *resolver) job(at path, name string, job Job) {
	r.name(at, name, plainName)
	switch {
	case (job.Agent == "") == (job.Template == ""):
		r.Fault(at, "needs either an agent or a template")
	case job.Template != "":
		lookUp(r, at.To("template"), "template", job.Template, r.file.Templates)
	case job.Agent != human:
		lookUp(r, at.To("agent"), "agent", job.Agent, r.file.Agents)
	}
}
