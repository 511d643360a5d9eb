package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/store"
	"agentos/internal/testreport"
	"agentos/internal/workspace"
)

// The trees that checks run on.
const (
	onBase        = "the base"
	onResult      = "the result"
	onGuarded     = "the result, with the base's tests"
	onNewTests    = "the base, with the result's tests"
	logKept       = 8 << 20
	excerptLength = 6 << 10
)

// pass runs every check once, in order, in one fresh sandbox.
func (x *examination) pass(ctx context.Context, commit, tree string) (p pass, err error) {
	p = pass{Tree: tree, Commit: commit}
	if len(x.criteria) == 0 {
		return p, nil
	}
	defer func() {
		x.report = append(x.report, p)
		err = errors.Join(err, x.Workspaces.Discard(ctx, x.job.Target(), x.job.Attempt.ID))
	}()
	x.job.Log.Phase("checking %s", tree)
	request := x.job.Request(x.permit.Access)
	if x.repo != "" {
		request.Commits = request.Commits.With(domain.Commits{x.repo: commit})
	}
	sandbox, err := x.Workspaces.Open(ctx, request)
	var failure *workspace.Failure
	if errors.As(err, &failure) && tree != onBase && ctx.Err() == nil {
		// It works on the base, so this is the agent's to mend.
		for _, criterion := range x.criteria {
			p.Checks = append(p.Checks, observation{ID: criterion.ID, Trouble: failure.Cause, Excerpt: failure.Output, NotRun: true})
		}
		return p, nil
	}
	if err != nil {
		return p, err
	}
	defer sandbox.Close()
	attached := x.job.Attempt.Attached
	if p.before() {
		attached = x.run.Workspace.Attached
	}
	if err := attempt.PutAttachments(ctx, x.attached, sandbox, attached); err != nil {
		return p, err
	}
	for _, criterion := range x.criteria {
		seen, err := x.check(ctx, sandbox, criterion, p)
		if err != nil {
			return p, err
		}
		p.Checks = append(p.Checks, seen)
	}
	return p, nil
}

var errCheckTimeout = errors.New("the check took too long")

// check runs one check and records it as evidence.
func (x *examination) check(ctx context.Context, sandbox *workspace.Sandbox, criterion domain.Criterion, p pass) (observation, error) {
	e, log := criterion.Evaluator, x.job.Log
	progress := domain.CheckProgress{CriterionID: criterion.ID, Tree: p.Tree, Status: domain.Pending, Before: p.before()}
	log.Note(domain.EventCheck, fmt.Sprintf("%s on %s", criterion.Label(), p.Tree), progress)
	provenance := x.provenance(method(criterion), p.Commit)
	provenance.Layers, provenance.StartedAt = sandbox.Layers, log.Now()

	seen, output, err := x.observe(ctx, sandbox, criterion, p)
	if err != nil {
		return seen, err
	}
	provenance.EndedAt = log.Now()
	seen.Took = domain.Duration(provenance.EndedAt.Sub(provenance.StartedAt).Round(time.Millisecond))
	evidence := domain.Evidence{
		ID: store.NewID("e"), RunID: x.run.ID, CriterionID: criterion.ID, Kind: grade.EvidenceKind(e), Digest: x.job.Attempt.Digest(),
		Claim:      fmt.Sprintf("%s on %s %s", criterion.Label(), p.Tree, seen.summary()),
		ObservedAt: provenance.EndedAt, Producer: x.job.Attempt.ID, Provenance: provenance, Reproducibility: domain.Reproducible,
	}
	if e.URL != "" && e.Command == "" {
		evidence.Reproducibility = domain.Snapshot
	}
	for _, kept := range []struct {
		content        []byte
		kind           domain.ArtifactKind
		name, mimeType string
	}{
		{output, domain.ArtifactLog, ".log", "text/plain"},
		{seen.document, domain.ArtifactReport, ".txt", "text/plain"},
		{seen.picture, domain.ArtifactReport, ".png", "image/png"},
	} {
		if kept.content == nil && kept.kind != domain.ArtifactLog {
			continue
		}
		id, err := x.keep(kept.content, kept.kind, criterion.ID+kept.name, kept.mimeType, provenance)
		if err != nil {
			return seen, err
		}
		evidence.ArtifactIDs = append(evidence.ArtifactIDs, id)
	}
	seen.Log, seen.document, seen.picture = evidence.ArtifactIDs[0], nil, nil
	x.evidence = append(x.evidence, evidence)
	progress.Status = series{{Checks: []observation{seen}}}.verdict(0)
	log.Note(domain.EventCheck, evidence.Claim, progress)
	return seen, nil
}

// method says how a criterion is observed.
func method(c domain.Criterion) string {
	e := c.Evaluator
	if e.Type == domain.EvaluatorCommand {
		return e.Command
	}
	parts := []string{string(e.Type), e.Command, e.File, e.Artifact, e.URL, c.PassCondition}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " | ")
}

// observe fails only when ctx ends. What goes wrong in the sandbox is the check's failure.
func (x *examination) observe(ctx context.Context, sandbox *workspace.Sandbox, c domain.Criterion, p pass) (seen observation, output []byte, err error) {
	kept, limit := x.job.Log.Capture(logKept), x.run.Budget.CheckTime
	bounded, cancel := context.WithTimeoutCause(ctx, limit.Std(), errCheckTimeout)
	defer cancel()
	var finding grade.Finding
	switch c.Evaluator.Type {
	case domain.EvaluatorCommand:
		err = command(bounded, sandbox, c, &seen, kept)
	case domain.EvaluatorHTTP:
		finding, err = x.probe(bounded, sandbox, c, &seen, kept)
	case domain.EvaluatorPolicy:
		finding, err = x.policy(bounded, c, p)
	default:
		finding, err = x.inspect(bounded, sandbox, c, &seen, kept)
	}
	switch {
	case ctx.Err() != nil:
		return seen, nil, context.Cause(ctx)
	case errors.Is(err, errCheckTimeout):
		seen.Trouble = fmt.Sprintf("it did not finish in %s", limit)
	case (err != nil || seen.ExitCode != 0) && sandbox.Exceeded() != "":
		seen.Trouble = "it passed the sandbox's limit on " + sandbox.Exceeded()
	case err != nil:
		seen.Trouble = "its sandbox broke down: " + domain.Headline(err.Error(), 200)
	}
	seen.ID, seen.Finding, seen.Met, output = c.ID, x.job.Log.Redactor.String(finding.Summary), finding.Met, kept.Bytes()
	if !seen.passed() {
		seen.Excerpt = strings.TrimSpace(x.job.Log.Redactor.String(finding.Detail) + "\n" + testreport.Excerpt(output, excerptLength))
	}
	return seen, output, nil
}

// policy judges the diff that would be delivered, whichever of its variants the pass is on. The base has none.
func (x *examination) policy(ctx context.Context, c domain.Criterion, p pass) (grade.Finding, error) {
	if p.before() {
		return grade.Finding{Met: true, Summary: "there is no change to judge"}, nil
	}
	if x.repo == "" {
		return grade.Policy(c, nil), nil
	}
	changes, err := x.mirror.Stat(ctx, x.baseCommit, x.commit)
	return grade.Policy(c, changes), err
}
