package trigger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/payload"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
)

// job is a source's definition as it stands.
type job struct {
	id      domain.SourceID
	catalog *project.Catalog
	// Trigger is filled only as far as its Job for an automation, and not at all for a card.
	catalog.Trigger
	when   domain.Schedule
	card   *domain.RunState
	limits domain.Budget
	gone   bool // it is no longer defined
}

// once reports a card that runs itself at a time.
func (j job) once() bool { return j.card != nil && j.when.Cron == "" }

func (j job) concurrency() int {
	if j.id.Kind == domain.FromTrigger || j.when.Overlap == domain.OverlapAllow {
		return cmp.Or(j.Concurrency, 4)
	}
	return 1
}

func (s *Service) define(ctx context.Context, id domain.SourceID) (j job, err error) {
	j.id = id
	if j.catalog, err = s.Projects.Current(ctx, id.Project); err != nil {
		return j, err
	}
	var found bool
	var hint string
	switch file := j.catalog.File; id.Kind {
	case domain.FromTrigger:
		if j.Trigger, found = file.Triggers[id.Name]; j.fromIssues() {
			j.Repeats = "attach"
		}
	case domain.FromAutomation:
		var automation catalog.Automation
		automation, found = file.Automations[id.Name]
		j.Job, j.when, hint = automation.Job, automation.Schedule(), yamldoc.Hint(id.Name, maps.Keys(file.Automations))
	case domain.FromTask:
		return s.defineCard(ctx, j)
	}
	if j.limits, j.gone = j.catalog.LimitsOf(j.Job), !found; j.gone {
		return j, domain.Problemf(domain.CodeNotFound, "the project %s has no %s %s%s", id.Project, id.Kind, yamldoc.Quote(id.Name), hint).Then("See what it has with: agentos %s list", id.Kind)
	}
	return j, nil
}

func (s *Service) defineCard(ctx context.Context, j job) (job, error) {
	runID, err := s.Store.RunOfTask(ctx, j.id.Name)
	if err == nil {
		j.card, err = s.Store.RunState(ctx, runID)
	}
	if err != nil {
		return j, err
	}
	card := j.card.Tasks[0]
	if j.gone = card.AsSource() != j.id || card.Schedule == nil || j.card.Run.Ending != nil; j.gone {
		return j, domain.Problemf(domain.CodeNotFound, "the task %s has no schedule, or has ended", j.id.Name).Then("See it with: agentos task show %s", j.id.Name)
	}
	j.Agent, j.when, j.limits = card.Agent, *card.Schedule, j.card.Run.Budget
	return j, nil
}

// filing turns a fire into the run that its job asks for. Of all that, a payload can reach only the context, its own
// attachment, and as plain words the title and the variables that name one of its fields.
func (s *Service) filing(ctx context.Context, j job, fire domain.Fire) (f domain.Filing, err error) {
	values := map[string]string{"id": fire.ID, "date": cmp.Or(fire.Slot, fire.CreatedAt).Format(time.DateOnly)}
	prompt := catalog.Fill(j.Prompt, values)
	var given input
	switch {
	case j.fromIssues():
		given, err = s.asked(ctx, j, fire, values)
	case j.id.Kind == domain.FromTrigger:
		given, err = s.delivered(ctx, j, fire, values)
	default:
		given, err = s.earlier(ctx, j)
	}
	if err != nil {
		return f, err
	}
	title := j.id.Name + " " + values["date"]
	if j.id.Kind == domain.FromTrigger {
		title = j.id.Name + " " + cmp.Or(plainWords(fire.Key), fire.ID)
	}
	title = cmp.Or(domain.Headline(catalog.Fill(j.Title, values), 200), given.title, title)
	sending := domain.Sending{PR: j.PR}
	switch {
	case j.card != nil:
		f, err = s.recurrence(ctx, j)
	case j.Template != "":
		request := intake.ChainRequest{Name: title, Description: prompt, Policy: j.Policy, Sending: sending, Variables: map[string]string{}}
		if template := j.catalog.File.Templates[j.Template]; template.Repo == "" && j.catalog.WantsRepo(template) {
			request.Repo = j.GitHub.Repo
		}
		for name, value := range j.Variables {
			request.Variables[name] = catalog.Fill(value, values)
		}
		f, err = s.Intake.Chain(ctx, j.id.Project, j.Template, request)
	case j.Goal != "":
		f, err = s.goal(ctx, j, title, prompt)
	default:
		f, err = s.Intake.Task(ctx, j.id.Project, intake.TaskRequest{Name: title, Description: prompt, Agent: j.Agent, Gate: j.ApprovalGate, Policy: j.Policy, Sending: sending})
	}
	m := &f.Mandate
	m.Budget, m.Stated, m.Context, m.Priority = m.Budget.With(j.limits), j.limits, given.text, m.Priority-1
	f.Files, f.Start, m.Issue = append(f.Files, given.files...), true, given.issue
	f.Source = &domain.Source{SourceID: j.id, FireID: fire.ID, ArchiveAfter: cmp.Or(j.ArchiveAfter, domain.Duration(time.Hour))}
	return f, err
}

func (s *Service) goal(ctx context.Context, j job, title, prompt string) (f domain.Filing, err error) {
	goal := j.catalog.File.GoalTemplates[j.Goal]
	goal.Repo = cmp.Or(goal.Repo, j.GitHub.Repo)
	f = domain.Filing{Project: j.id.Project, Goal: true, Agent: domain.Builder}
	f.Mandate, err = s.Intake.Goal(ctx, j.id.Project, intake.GoalRequest{
		Title: title, Objective: strings.TrimSpace(catalog.Fill(goal.Objective, nil) + "\n\n" + prompt), Repo: goal.Repo, NoRepo: goal.Repo == "",
		Done: intake.Done{Criteria: goal.Criteria}, Constraints: goal.Constraints, Risk: goal.Risk, Policy: j.Policy,
		AllowHosts: goal.AllowHosts, Protect: goal.Protect, AllowTestChanges: goal.AllowTestChanges, Sending: domain.Sending{PR: cmp.Or(j.PR, goal.PR)},
	})
	return f, err
}

// recurrence is a new card like a recurring one.
func (s *Service) recurrence(ctx context.Context, j job) (domain.Filing, error) {
	f, err := s.Intake.Recast(ctx, *j.card, intake.TaskEdit{})
	if err != nil {
		return f, err
	}
	f.Schedule = nil
	f.Files, err = s.copies(ctx, j.card.Run.Attachments, "")
	return f, err
}

// input is what a fire brings besides its job's own words.
type input struct {
	text  string
	files []domain.Artifact
	title string
	issue *domain.Issue
}

// shownBytes is how much of a payload or a summary stands in the brief.
const shownBytes = 8 << 10

// delivered returns a fire's payload as its agent gets it, and adds its fields to values.
func (s *Service) delivered(ctx context.Context, j job, fire domain.Fire, values map[string]string) (given input, err error) {
	content, err := s.Store.Payload(ctx, fire.ID)
	if err != nil {
		return given, err
	}
	content, fields, err := j.mapped(content, fire.Event)
	if err != nil {
		return given, err
	}
	for name, value := range fields {
		values[name] = cmp.Or(plainWords(payload.Text(value)), "none")
	}
	given.text = fmt.Sprintf("A delivery to %s started this. It is also in $AGENTOS_ATTACHMENTS/payload.json.\n\n%s", j.id, labelled(j.id, content))
	given.files, err = s.Intake.Files([]intake.Attach{{Name: "payload.json", Text: string(content)}}, j.id.String())
	return given, err
}

// mapped returns the part of a payload that a trigger passes on.
func (j job) mapped(content json.RawMessage, event string) (json.RawMessage, map[string]any, error) {
	if len(j.Fields) == 0 {
		return content, nil, nil
	}
	fields := payload.Read(content, event).Fields(j.Fields)
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(fields)
	return json.RawMessage(text.String()), fields, err
}

func labelled(id domain.SourceID, content json.RawMessage) string {
	return domain.Untrusted("webhook "+id.Name, domain.Clip(strings.TrimSpace(string(content)), shownBytes))
}

var plainWord = regexp.MustCompile(`[A-Za-z0-9_]+`)

// plainWords reduces outside text to a short name that is safe in a title, a branch and a shell line.
func plainWords(text string) string {
	name := strings.Join(plainWord.FindAllString(text, 32), "-")
	return strings.TrimRight(name[:min(len(name), 48)], "-")
}

// earlierFirings is how many of a schedule's last runs a new one is told of.
const earlierFirings = 5

// earlier returns what a schedule's last runs said and attached.
func (s *Service) earlier(ctx context.Context, j job) (given input, err error) {
	firings, err := s.Store.Backlog(j.id).Latest(ctx, time.Time{}, earlierFirings)
	var accounts []string
	for _, firing := range firings {
		if firing.Run == nil {
			continue
		}
		state, err := s.Store.RunState(ctx, firing.RunID)
		if err != nil {
			return given, err
		}
		made := maps.Clone(state.Run.Attachments)
		maps.DeleteFunc(made, func(name string, a domain.Attachment) bool { return state.Run.Workspace.Attached[name] == a })
		files, err := s.copies(ctx, made, fmt.Sprintf("earlier-%d-", len(accounts)+1))
		if err != nil {
			return given, err
		}
		account := fmt.Sprintf("%d. %s, %s.", len(accounts)+1, cmp.Or(firing.Slot, firing.CreatedAt).Format("2006-01-02 15:04"), state.Run.Status)
		if last := state.LatestBuilder(); last != nil && last.Summary != "" {
			account += " Its agent said:\n" + domain.Untrusted("an earlier firing", domain.Clip(last.Summary, shownBytes/4))
		}
		accounts, given.files = append(accounts, account), append(given.files, files...)
	}
	if len(accounts) > 0 {
		given.text = "This runs on a schedule. These were its last firings, latest first. What each attached is in $AGENTOS_ATTACHMENTS, as earlier-NUMBER-NAME.\n\n" + strings.Join(accounts, "\n\n")
	}
	return given, err
}

// copies describes attachments anew for another run. Their content is shared.
func (s *Service) copies(ctx context.Context, attached domain.Attachments, prefix string) (files []domain.Artifact, _ error) {
	for _, name := range slices.Sorted(maps.Keys(attached)) {
		file, err := store.Get[domain.Artifact](ctx, s.Store, attached[name].ArtifactID)
		if err != nil {
			return nil, err
		}
		file.ID, file.Name, file.AttemptID = store.NewID("f"), prefix+name, ""
		files = append(files, file)
	}
	return files, nil
}
