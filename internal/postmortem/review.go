package postmortem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/settings"
	"agentos/internal/store"
)

const (
	filer      = "AgentOS"
	reviewTime = 15 * time.Minute
)

// unasked decides whether a postmortem gets a reviewer that the operator has not asked for.
func (s *Service) unasked(run domain.Run, p domain.Postmortem) domain.Inquest {
	config := s.Settings()
	budget, spent := domain.Money(config.Budget), p.Spending.Spent
	costly := run.Source == nil && has(p.Occasions, domain.OnFailure) && spent >= 2*budget && spent+budget <= p.Spending.Cap
	if config.Review == settings.ReviewAlways || config.Review == settings.ReviewCostly && costly {
		return domain.Inquest{Status: domain.InquestDue}
	}
	return domain.Inquest{Status: domain.InquestNone}
}

var errNotDue = errors.New("the review is not due")

// startReview files the reviewer's run in the transaction that marks the review as running. If it cannot, the postmortem says why.
func (s *Service) startReview(ctx context.Context, id string) error {
	p, err := s.Store.Learned().Postmortem(ctx, id)
	if err != nil || p.Inquest.Status != domain.InquestDue {
		return err
	}
	err = s.fileReview(ctx, p)
	if problem, public := errors.AsType[*domain.Problem](err); public {
		err = s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
			return id, whileDue(ctx, l, id, func(review *domain.Inquest) {
				*review = domain.Inquest{Status: domain.InquestNone, Note: fmt.Sprintf("It has no review, as %s. %s", problem.Message, problem.Next)}
			})
		})
	}
	if errors.Is(err, errNotDue) {
		return nil
	}
	return err
}

func whileDue(ctx context.Context, l store.Learning, id string, change func(*domain.Inquest)) error {
	p, err := l.Postmortem(ctx, id)
	if err != nil || p.Inquest.Status != domain.InquestDue {
		return cmp.Or(err, errNotDue)
	}
	change(&p.Inquest)
	return l.PutPostmortem(ctx, p)
}

func (s *Service) fileReview(ctx context.Context, p domain.Postmortem) error {
	state, err := s.Store.RunState(ctx, p.RunID)
	if err != nil {
		return err
	}
	config, source := s.Settings(), state.Run.Source
	afford := func(ctx context.Context, l store.Learned) error {
		cost, ofSource, err := l.InquestsOn(ctx, s.Now(), source)
		switch {
		case config.Review == settings.ReviewNever:
			return domain.Problemf(domain.CodeSettings, "reviews are turned off").Then("Change postmortems.review in config.yml.")
		case cost+domain.Money(config.Budget) > domain.Money(config.DailyBudget):
			return domain.Problemf(domain.CodeTooMany, "today's %s for reviews is used up", domain.Money(config.DailyBudget)).Then("Ask again tomorrow, or raise postmortems.dailyBudget.")
		case source != nil && ofSource > 0 && !p.Inquest.Asked:
			return domain.Problemf(domain.CodeTooMany, "%s has had one today", source).Then("Ask for it with: agentos postmortem request %s", p.SubjectID)
		}
		return err
	}
	if err := afford(ctx, s.Store.Learned()); err != nil {
		return err
	}
	budget := intake.DefaultBudget.With(domain.Budget{Cost: domain.Money(config.Budget), Time: domain.Duration(reviewTime), Attempts: 1})
	filing, err := s.Intake.Inquest(ctx, state, domain.Mandate{
		Postmortem: p.ID, Title: domain.Headline("Postmortem: "+p.Title, 200), Objective: assignment(state.Run), Context: dossier(p), Budget: budget, Stated: budget,
	})
	if err != nil {
		return err
	}
	_, err = s.Engine.File(ctx, filing, filer, func(ctx context.Context, tx *store.Tx, filed *domain.RunState) error {
		l, err := tx.Learn(ctx)
		if err != nil {
			return err
		}
		// Both are tried, as the transaction is dropped if either fails. One that is no longer due must not be marked as unaffordable.
		affordErr := afford(ctx, l.Learned)
		err = whileDue(ctx, l, p.ID, func(review *domain.Inquest) { review.Status, review.RunID = domain.InquestRunning, filed.Run.ID })
		if err = cmp.Or(err, affordErr); err != nil {
			return err
		}
		return l.CountInquest(ctx, filed.Run, source, budget.Cost)
	})
	return err
}

func assignment(run domain.Run) string {
	text := "Find the causes of what the record below shows, and propose what would keep it from happening again."
	if len(run.Workspace.Checkouts) > 0 {
		text += fmt.Sprintf(" If the run's last work is checked out, `git diff %s` shows what it changed.", domain.Short(run.Workspace.Checkouts[0].Base))
	}
	return text + `

Answer with postmortem_submit. A criterion has a name and, as a rule, a command: a shell line that must exit with 0.
A change sets, appends to or removes one key of agentos.yml, such as agents.NAME.prompt, agents.NAME.model,
agents.NAME.budget.attempts, templates.NAME.steps.0.prompt, goalTemplates.NAME.criteria or policy.deny.`
}

// dossier labels the whole record, as agents' and strangers' words run all through it.
func dossier(p domain.Postmortem) string {
	var b strings.Builder
	list := func(title string, count int, item func(i int) string) {
		fmt.Fprintf(&b, "\n%s:\n", title)
		for i := range count {
			b.WriteString("- " + item(i) + "\n")
		}
	}
	list("Why it is looked at", len(p.Occasions), func(i int) string { return p.Occasions[i].Text })
	list("Expected", len(p.Expected), func(i int) string { return p.Expected[i] })
	fmt.Fprintf(&b, "\n%s\nIt spent %s of %s.\n%s\n", p.Actual, p.Spending.Spent, p.Spending.Cap, p.Output)
	list("Gaps in the evidence", len(p.Gaps), func(i int) string { return p.Gaps[i] })
	list("Attempts", len(p.Attempts), func(i int) string { return p.Attempts[i].String() })
	list("Timeline", len(p.Timeline), func(i int) string { return p.Timeline[i].Text })
	return domain.Untrusted("the record of "+p.RunID, domain.Clip(b.String(), 32<<10))
}

// endReview takes the answer of a reviewer whose run has come to rest.
func (s *Service) endReview(ctx context.Context, r record) (write, error) {
	review, found := r.state.Run, r.state.Tasks[0].Findings
	// Nobody is to resume it past its budget, and retention removes nothing of a run that could go on.
	if review.Status == domain.Stopped {
		if _, err := s.Engine.Do(ctx, review.ID, func(t *decide.Turn) error { return t.Cancel(filer) }); err != nil {
			return nil, err
		}
	}
	p, err := s.Store.Learned().Postmortem(ctx, review.Postmortem)
	if err != nil {
		return nil, err
	}
	reviewed, err := s.Store.RunState(ctx, p.RunID)
	if err != nil {
		return nil, err
	}
	teachings, err := s.teachings(ctx, reviewed.Run, found)
	return func(ctx context.Context, l store.Learning) error {
		p, err := l.Postmortem(ctx, p.ID)
		if err != nil || p.Inquest.Status != domain.InquestRunning || p.Inquest.RunID != review.ID {
			return err
		}
		if p.Inquest.Status, p.Inquest.Spent = domain.InquestDone, r.total(); found == nil {
			p.Inquest.Status, p.Inquest.Note = domain.InquestFailed, "The reviewer gave no answer: "+r.ending().Ending.Cause
		} else {
			p.Causes, p.Missed = found.Causes, append([]string{}, found.Missed...)
		}
		source := domain.Author{Kind: domain.ByPostmortem, Name: domain.Examiner, RunID: p.RunID, PostmortemID: p.ID, Outside: reviewed.Run.Outside()}
		return cmp.Or(s.propose(ctx, l, &p, teachings, source), l.CountInquest(ctx, review, reviewed.Run.Source, r.total()), l.PutPostmortem(ctx, p))
	}, err
}

// teachings leaves out what the project no longer has room for. A fact is as sensitive as anything that the run was told.
func (s *Service) teachings(ctx context.Context, run domain.Run, found *domain.Findings) ([]domain.Teaching, error) {
	if found == nil {
		return nil, nil
	}
	sound, err := s.Lessons.Teachings(ctx, run, *found)
	if err != nil && !errors.As(err, new(*domain.Problem)) {
		return nil, err
	}
	told, err := s.Lessons.Memory.Told(ctx, run.ID)
	level := domain.Internal
	for _, retrieval := range told {
		for _, m := range retrieval.Entries {
			level = level.Higher(m.Sensitivity)
		}
	}
	for _, t := range sound {
		if t.Memory != nil {
			t.Memory.Sensitivity, t.Memory.Evidence = level, []domain.EvidenceLink{{RunID: run.ID, Claim: run.Title}}
		}
	}
	return sound, err
}
