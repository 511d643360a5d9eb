// Package evaluate gathers evidence. It runs a run's checks in fresh sandboxes,
// with no model and no tools, on committed trees alone, and says what they prove.
package evaluate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"agentos/internal/attempt"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// Checks executes baseline and check attempts.
type Checks struct {
	Store      *store.Store
	Blobs      *blob.Store
	Workspaces *workspace.Manager
	Permits    attempt.Permits
}

// examination is one attempt of either kind, with what it has gathered so far.
type examination struct {
	*Checks
	job    attempt.Job
	run    *domain.Run
	permit *attempt.Permit
	// The checks run in one repository, at baseCommit and at commit. Any others are as the attempt has them.
	// A goal may have none.
	repo, baseCommit, commit string
	mirror                   repo.Mirror
	criteria                 []domain.Criterion // those that it observes
	attached                 attempt.Artifacts
	report                   []pass

	artifacts []domain.Artifact
	evidence  []domain.Evidence
}

// Run implements attempt.Executor.
func (c *Checks) Run(ctx context.Context, job attempt.Job) domain.Outcome {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	permit, err := c.Permits.Issue(ctx, job, end)
	if err == nil {
		defer permit.Close()
		err = permit.Recorded()
	}
	if err != nil {
		return domain.Outcome{End: attempt.EndOf(ctx, job, err)}
	}
	x := c.examination(job, permit)
	examine := x.result
	if job.Attempt.Kind == domain.KindBaseline {
		examine = x.base
	}
	evaluation, err := examine(ctx)
	// What ran while its doors were closing is no evidence.
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		evaluation.Report, err = x.keepReport()
	}
	attempt.Discard(ctx, c.Workspaces, job)
	if err != nil {
		return domain.Outcome{End: attempt.EndOf(ctx, job, err), Artifacts: x.artifacts}
	}
	return domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Artifacts: x.artifacts, Evidence: x.evidence, Evaluation: &evaluation}
}

func (c *Checks) examination(job attempt.Job, permit *attempt.Permit) *examination {
	run := &job.State.Run
	x := &examination{Checks: c, job: job, run: run, permit: permit, attached: c.Store}
	if len(run.Workspace.Checkouts) > 0 && run.Workspace.Checkouts[0].Write {
		main := run.Workspace.Checkouts[0]
		x.repo, x.baseCommit, x.commit, x.mirror = main.Repo.Name, main.Base, job.Attempt.From[main.Repo.Name], c.Workspaces.Mirrors.Get(main.Repo.ID)
	}
	x.criteria = slices.DeleteFunc(run.Unwaived(job.Attempt.Waived), func(c domain.Criterion) bool { return !c.Evaluator.Observes() })
	return x
}

// Recover implements attempt.Executor. Checks have nothing to save: they run again.
func (c *Checks) Recover(ctx context.Context, job attempt.Job) domain.Outcome {
	attempt.Discard(ctx, c.Workspaces, job)
	return domain.Outcome{End: *job.Attempt.End}
}

// base runs the checks on the base, twice, to learn what passing will prove.
func (x *examination) base(ctx context.Context) (domain.Evaluation, error) {
	first, err := x.pass(ctx, x.baseCommit, onBase)
	if err != nil {
		return domain.Evaluation{}, err
	}
	base := series{first}
	if first.worthRepeating() {
		second, err := x.pass(ctx, x.baseCommit, onBase)
		if err != nil {
			return domain.Evaluation{}, err
		}
		base = append(base, second)
	}
	evaluation := domain.Evaluation{Status: domain.Passed}
	for i, criterion := range x.criteria {
		result := domain.CriterionResult{CriterionID: criterion.ID, Status: base.verdict(i), Summary: base.summary(i), EvidenceIDs: x.evidenceOf(criterion)}
		if evaluation.Results = append(evaluation.Results, result); result.Status != domain.Passed {
			evaluation.Status = domain.Failed
		}
	}
	return evaluation, nil
}

// baseline reads back what the checks did on the base.
func (x *examination) baseline(ctx context.Context) (series, error) {
	_, content, err := x.Store.OpenArtifact(ctx, x.job.State.Baseline().Report)
	if err != nil {
		return nil, fmt.Errorf("read the report on the base: %w", err)
	}
	defer content.Close()
	var base series
	err = json.NewDecoder(content).Decode(&base)
	for i := range base {
		base[i].Checks = slices.DeleteFunc(base[i].Checks, func(o observation) bool { return slices.Contains(x.job.Attempt.Waived, o.ID) })
	}
	return base, err
}

func (x *examination) keepReport() (string, error) {
	report, err := json.Marshal(x.report)
	if err != nil {
		return "", err
	}
	return x.keep(report, domain.ArtifactReport, "checks.json", "application/json", x.provenance("every run of every check", x.commit))
}

// keep stores content as an artifact, and returns its id.
func (x *examination) keep(content []byte, kind domain.ArtifactKind, name, mimeType string, provenance domain.Provenance) (string, error) {
	ref, err := x.Blobs.Put(content)
	if err != nil {
		return "", err
	}
	artifact := store.BlobArtifact(ref, domain.Artifact{
		RunID: x.run.ID, AttemptID: x.job.Attempt.ID, Kind: kind, Name: name, MimeType: mimeType, Provenance: provenance,
	})
	x.artifacts = append(x.artifacts, artifact)
	return artifact.ID, nil
}

func (x *examination) provenance(method, commit string) domain.Provenance {
	return domain.Provenance{
		Method: method, Commit: commit, Target: x.job.Target(), Toolchain: x.run.Workspace.Toolchain.Digest,
		StartedAt: x.job.Attempt.StartedAt, EndedAt: x.job.Log.Now(),
	}
}

func (x *examination) evidenceOf(criterion domain.Criterion) []string {
	var ids []string
	for _, evidence := range x.evidence {
		if evidence.CriterionID == criterion.ID {
			ids = append(ids, evidence.ID)
		}
	}
	return ids
}
