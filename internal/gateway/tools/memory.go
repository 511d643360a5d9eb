package tools

import (
	"cmp"
	"context"
	"strings"

	"agentos/internal/authority"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/memory"
)

// maxSearches bounds what one attempt can read of memory, and add to its run's log by that.
const maxSearches = 50

type memoryQuery struct {
	Query string `json:"query" jsonschema:"a few words"`
}

func (d *Door) memorySearch(ctx context.Context, live authority.Live, in memoryQuery) (string, error) {
	if strings.TrimSpace(in.Query) == "" || len(in.Query) > memory.MaxText {
		return "", invalid("a search needs a query of up to 2,000 bytes").Then("Give a few words.")
	}
	if d.searches.Add(1) > maxSearches {
		return "", domain.Problemf(domain.CodeTooMany, "an attempt may search memory %d times", maxSearches).Then("Go on with what you have.")
	}
	found, err := d.Lessons.Memory.Search(ctx, domain.ClearanceOf(d.State.Run, live.Allows), in.Query)
	if err != nil {
		return "", err
	}
	return cmp.Or(memory.Tell(d.Log, found, in.Query), "Nothing that you may read matches."), nil
}

type memoryProposal struct {
	Text       string       `json:"text" jsonschema:"one fact that will stay true, in a sentence or two that make sense without your task"`
	Subject    string       `json:"subject,omitempty" jsonschema:"what it is about, in a few words"`
	Reason     string       `json:"reason,omitempty" jsonschema:"how you know"`
	Scope      domain.Scope `json:"scope,omitempty" jsonschema:"project, user or organization. Default: project"`
	Confidence domain.Level `json:"confidence,omitempty" jsonschema:"low, moderate or high. Default: moderate"`
	AnyRepo    bool         `json:"anyRepo,omitempty" jsonschema:"it holds for the whole project, and not only for your repository"`
}

func (d *Door) memoryPropose(ctx context.Context, live authority.Live, in memoryProposal) (string, error) {
	run := d.State.Run
	k := domain.Knowledge{
		Text: in.Text, Subject: in.Subject, Scope: cmp.Or(in.Scope, domain.ScopeProject), Confidence: cmp.Or(in.Confidence, domain.Moderate),
		// What it has been told must not come back at a lower level.
		Sensitivity: domain.Internal.Higher(domain.ClearanceOf(run, live.Allows).Ceiling),
		Evidence:    []domain.EvidenceLink{{RunID: run.ID, AttemptID: d.Attempt.ID}},
	}
	if !live.Allows(domain.GrantMemoryPropose, string(k.Scope)) {
		return "", refusal("you may propose only to these scopes: [" + strings.Join(live.Resources(domain.GrantMemoryPropose), ", ") + "]")
	}
	if k.Scope == domain.ScopeProject && !in.AnyRepo {
		k.Repo = learn.RepoOf(run)
	}
	author := domain.Author{Kind: domain.ByAgent, Name: d.Attempt.Agent, RunID: run.ID, AttemptID: d.Attempt.ID, Outside: run.Outside()}
	lesson, err := d.Lessons.Propose(ctx, run.Project, domain.Teaching{Reason: in.Reason, Memory: &k}, author)
	if err != nil {
		return "", err
	}
	d.record("memory_propose: %s", lesson.ID)
	return "Proposed. The operator decides later, so do not wait for it.", nil
}

func (d *Door) postmortemSubmit(ctx context.Context, _ authority.Live, found domain.Findings) (string, error) {
	if err := decide.CheckFindings(found); err != nil {
		return "", err
	}
	if _, err := d.Lessons.Teachings(ctx, d.State.Run, found); err != nil {
		return "", err
	}
	return submitted, d.Turn(func(t *decide.Turn) error { return t.SubmitFindings(d.Attempt.ID, d.Attempt.Fence, found) })
}
