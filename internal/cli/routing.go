package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// routingFlags adds the flags that bound a goal's routes.
func routingFlags(flags *pflag.FlagSet, r *intake.GoalRequest) {
	flags.StringVar((*string)(&r.Policy.Routing), "routing", "", "choose routes by this `POLICY`: explicit, cheapest-capable, strongest, local-only or privacy-first")
	flags.StringVar(&r.Runner, "runner", "", "bind all its agents to one `SIDE`: cloud or local")
	flags.StringArrayVar(&r.Policy.Regions, "region", nil, "a `REGION` that its sandboxes and providers may be in; repeats")
}

func (s *session) routingCommands() []*cobra.Command {
	var project string
	var days int
	costs := s.command("costs", "Show spend, success rate and cost per proven goal, by route and by agent", func(ctx context.Context, c *connection, _ []string) error {
		report, err := client.Get[store.Costs](ctx, c.Client, "/costs?"+url.Values{"project": {project}, "days": {strconv.Itoa(days)}}.Encode())
		if err != nil {
			return err
		}
		return s.print(report, costsText(report, days))
	})
	costs.Flags().StringVar(&project, "project", "", "only the project with this `SLUG`")
	costs.Flags().IntVar(&days, "days", 30, "the last `N` days")

	routes := s.command("routes", "Show the routes, targets and provider accounts that there are", func(ctx context.Context, c *connection, _ []string) error {
		state, err := client.Post[api.RoutingState](ctx, c.Client, "/routes/survey", api.Brought{Local: c.local()})
		if err != nil {
			return err
		}
		return s.print(state, routesText(state))
	})
	routes.AddCommand(
		s.command("show ID", "Show how each attempt of a goal or a task came by its route", s.showRoutes),
		s.command("retry ACCOUNT", "Try a provider account again before its reset", func(ctx context.Context, c *connection, args []string) error {
			done, err := client.Post[api.Done](ctx, c.Client, client.Path("accounts", args[0], "retry"), api.Brought{Local: c.local()})
			if err != nil {
				return err
			}
			return s.print(done, "The work that waited for it goes on.")
		}),
	)
	return []*cobra.Command{costs, routes}
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func costsText(report store.Costs, days int) string {
	total := report.Total
	if total.Attempts == 0 {
		return "No attempt has ended in the last " + domain.Count(days, "day") + "."
	}
	columns := func(t store.Tally) []string {
		rate, each := "-", "-"
		if t.SuccessRate != nil {
			rate = percent(*t.SuccessRate)
		}
		if t.CostPerProven != nil {
			each = t.CostPerProven.String()
		}
		return []string{fmt.Sprint(t.Attempts), rate, t.Spend.String(), fmt.Sprintf("%d of %d", t.Proven, t.Goals), each}
	}
	heads := []string{"ATTEMPTS", "SUCCESS", "SPEND", "GOALS PROVEN", "PER PROVEN GOAL"}
	routes := [][]string{slices.Concat([]string{"BACKEND", "MODEL", "TARGET"}, heads)}
	for _, r := range report.Routes {
		routes = append(routes, slices.Concat([]string{r.Backend, cmp.Or(r.Model, "-"), r.Target}, columns(r.Tally)))
	}
	profiles := [][]string{slices.Concat([]string{"PROJECT", "AGENT", "PROFILE"}, heads)}
	for _, p := range report.Profiles {
		profiles = append(profiles, slices.Concat([]string{p.Project, p.Agent, cmp.Or(p.ProfileID, "-")}, columns(p.Tally)))
	}
	text := fmt.Sprintf("In the last %s: %s, of which models %s, outside tools %s, and %s for %.1f compute minutes.\n%d of %s proven",
		domain.Count(days, "day"), total.Spend, total.Model, total.Outside, total.Compute, total.ComputeMinutes, total.Proven, domain.Count(int(total.Goals), "goal"))
	if total.CostPerProven != nil {
		text += fmt.Sprintf(", at %s each", total.CostPerProven)
	}
	return text + ".\n\n" + table(routes...) + "\n\n" + table(profiles...)
}

func candidatesText(candidates []domain.Candidate, reasons bool) string {
	rows := [][]string{{"BACKEND", "MODEL", "TARGET", "QUALITY", "COST", "TIME", "PER SUCCESS", "SEEN"}}
	for _, c := range candidates {
		e, row := c.Estimate, []string{c.Backend, cmp.Or(c.Model, "-"), c.Target, "-", "-", "-", "-", "-"}
		if c.Model != "" {
			copy(row[3:], []string{percent(e.Quality), e.Cost.String(), (e.Time + e.Queue).String(), e.PerSuccess.String(), fmt.Sprint(e.Observed)})
		}
		if reasons {
			row = append(row, cmp.Or(c.Reason, "chosen"))
		}
		rows = append(rows, row)
	}
	if reasons {
		rows[0] = append(rows[0], "WHY")
	}
	return table(rows...)
}

func routesText(state api.RoutingState) string {
	text := "No model has both a key and a harness. See what is missing with: agentos doctor"
	if len(state.Routes) > 0 {
		text = candidatesText(state.Routes, false)
	}
	load := func(running, most int) string {
		if most == 0 {
			return fmt.Sprint(running)
		}
		return fmt.Sprintf("%d of %d", running, most)
	}
	targets := [][]string{{"TARGET", "RUNNER", "REGION", "RUNNING", "PER HOUR"}}
	for _, t := range state.Targets {
		targets = append(targets, []string{t.Name, t.Runner, cmp.Or(t.Region, "-"), load(t.Running, t.Capacity), t.PerHour.String()})
	}
	text += "\n\n" + table(targets...)
	accounts := [][]string{{"ACCOUNT", "PROVIDER", "RUNNING", "STATE"}}
	for _, a := range state.Accounts {
		standing := "open"
		if t := a.Trouble; t != nil && t.ItemID != "" {
			standing = t.Cause() + "; see agentos inbox"
		} else if t != nil {
			standing = t.Cause() + ", until " + when(t.Until)
		}
		accounts = append(accounts, []string{a.ID, a.Provider, load(a.Running, a.Concurrency), standing})
	}
	if len(accounts) > 1 {
		text += "\n\n" + table(accounts...)
	}
	return text
}

func choiceText(who string, choice domain.RouteChoice) string {
	return fmt.Sprintf("%s, by %s: %s\n%s", who, choice.Policy, choice.Reason, indent(candidatesText(choice.Candidates, true), "  "))
}

func (s *session) showRoutes(ctx context.Context, c *connection, args []string) error {
	it, err := c.subject(ctx, args[0])
	if err != nil {
		return err
	}
	run, err := client.Get[api.RunDetail](ctx, c.Client, client.Path("runs", it.RunID))
	if err != nil {
		return err
	}
	attempts := slices.DeleteFunc(run.Attempts, func(a *domain.Attempt) bool { return a.Routing == nil && a.Wait == nil })
	var parts []string
	for _, a := range attempts {
		who := strings.TrimPrefix(fmt.Sprintf("%s: attempt %d of %s", a.Task, a.Number, cmp.Or(a.Agent, "the checks")), ": ")
		if a.Wait != nil {
			parts = append(parts, who+" waits: "+a.Wait.Cause)
		} else {
			parts = append(parts, choiceText(who, *a.Routing))
		}
	}
	return s.print(store.Page[*domain.Attempt]{Items: attempts}, cmp.Or(strings.Join(parts, "\n\n"), "No attempt has been routed yet."))
}

// dryRun shows what a goal would be, and files nothing.
func (s *session) dryRun(ctx context.Context, request intake.GoalRequest) error {
	c, _, err := s.settle(ctx, &request)
	if err != nil {
		return err
	}
	run, err := client.Post[api.DryRun](ctx, c.Client, "/goals/dry-run", request)
	if err != nil {
		return err
	}
	if s.json {
		return s.printJSON(run)
	}
	paint := painterFor(s.stdout)
	it := subject{id: "dry run", project: run.Project}
	it.Agent, it.Mandate, it.Manifest = domain.Builder, run.Mandate, run.Manifest
	f := &fields{paint: paint}
	var grants []string
	for _, grant := range run.Manifest.Grants {
		grants = append(grants, fmt.Sprint(grant.Kind, " ", grant.Resource))
	}
	for _, grant := range run.Manifest.Withheld {
		grants = append(grants, fmt.Sprintf("not %s %s, which the %s withholds", grant.Kind, grant.Resource, grant.NarrowedBy))
	}
	f.add("grants", strings.Join(grants, "\n"))
	f.add("forecast", forecastText(run.Forecast))
	fmt.Fprint(s.stdout, header(paint, it), f.String())
	for _, each := range run.Routes {
		text := choiceText(fmt.Sprintf("\nThe %s, to %s", each.Agent, each.Role), each.Routing)
		if each.Wait != nil {
			text += "\n  It would wait: " + each.Wait.Cause
		}
		fmt.Fprintln(s.stdout, plain(text))
	}
	return s.print(nil, "\nNothing was filed or spent.")
}

func forecastText(f api.CostForecast) string {
	basis := "from estimates alone"
	if f.Observed > 0 {
		basis = "from estimates and " + domain.Count(f.Observed, "earlier attempt")
	}
	switch {
	case f.Unknown && f.Time == 0:
		return fmt.Sprintf("none for a command that names no model; at most %s", f.Most)
	case f.Cost > f.Most:
		return fmt.Sprintf("about %s and %s, %s; it would stop at its cap of %s", f.Cost, f.Time, basis, f.Most)
	}
	return fmt.Sprintf("about %s and %s, %s; at most %s", f.Cost, f.Time, basis, f.Most)
}

// routeLine says in short what an agent of a mandate runs on.
func routeLine(m domain.Mandate, agent string) string {
	leeway := m.Routing.Agents[agent]
	line := fmt.Sprintf("%s: %s with %s, in %s", agent, m.Route.Backend, cmp.Or(m.Route.Model, "any priced model"), m.Route.Target)
	if len(leeway.Routes) > 1 {
		var names []string
		for _, r := range leeway.Routes {
			names = append(names, r.Backend+" with "+r.Model)
		}
		line = fmt.Sprintf("%s: %s, among %s", agent, cmp.Or(leeway.Policy, "by runner"), strings.Join(names, ", "))
	}
	if m.Routing.Runner != "" {
		line += "; only on " + m.Routing.Runner + " runners"
	}
	return line
}
