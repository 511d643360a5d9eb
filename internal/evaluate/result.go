package evaluate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/testreport"
)

// finding is what the examination of a result has come to so far.
type finding struct {
	base, delivered series
	doubts          []domain.Doubt
	doubted         map[int]string // why a check's pass is not proof, by its index
	// identity is what makes these doubts the same as those of another result.
	identity []string
}

func (f *finding) doubt(d domain.Doubt, identity string) {
	f.doubts, f.identity = append(f.doubts, d), append(f.identity, string(d.Kind), identity)
}

// result judges an agent's work.
func (x *examination) result(ctx context.Context) (domain.Evaluation, error) {
	f := &finding{doubted: map[int]string{}}
	var err error
	if f.base, err = x.baseline(ctx); err != nil {
		return domain.Evaluation{}, err
	}
	change, err := x.change(ctx)
	if err != nil {
		return domain.Evaluation{}, err
	}
	unchanged := len(change.paths) == 0 && !x.restsOnAttachments()
	if f.delivered = f.base; !unchanged || x.has(domain.EvaluatorPolicy) || x.has(domain.EvaluatorHTTP) {
		if f.delivered, err = x.deliveredSeries(ctx, f.base); err != nil {
			return domain.Evaluation{}, err
		}
	}
	if x.anyCheck(func(i int) bool { return f.delivered.verdict(i) == domain.Failed }) {
		evaluation := x.rejection(f, unchanged)
		evaluation.Lines = grade.Lines(change.stat)
		return evaluation, nil
	}

	x.doubtFlaky(f)
	if unchanged {
		x.doubtAll(f, "but the agent changed nothing")
		f.doubt(domain.Doubt{Kind: domain.DoubtUnchanged, Summary: "No file changed.", Detail: x.lastWords()}, "")
	} else if err := x.guard(ctx, f, change); err != nil {
		return domain.Evaluation{}, err
	}
	if len(f.doubts) == 0 && !x.has(domain.EvaluatorHuman) && !x.failedOnBase(f, change) {
		if err := x.requireNewTests(ctx, f, change); err != nil {
			return domain.Evaluation{}, err
		}
	}
	risk := grade.RiskOfChange(change.stat)
	if !unchanged {
		err = x.askOperator(ctx, f, x.run.Risk.Raised(risk))
	}
	evaluation := x.conclude(f)
	evaluation.Risk, evaluation.Lines = risk, grade.Lines(change.stat)
	return evaluation, err
}

// restsOnAttachments reports whether the attachments have changed, and they are what the goal asks for.
func (x *examination) restsOnAttachments() bool {
	same := maps.EqualFunc(x.job.Attempt.Attached, x.run.Workspace.Attached, func(a, b domain.Attachment) bool { return a.Hash == b.Hash })
	return !same && (x.repo == "" || slices.ContainsFunc(x.criteria, func(c domain.Criterion) bool { return c.Evaluator.Artifact != "" }))
}

// has reports whether a criterion of a type is in force.
func (x *examination) has(kind domain.EvaluatorType) bool {
	return slices.ContainsFunc(x.run.Unwaived(x.job.Attempt.Waived), func(c domain.Criterion) bool { return c.Evaluator.Type == kind })
}

// failedOnBase does not count a failure that may be only for want of a test that the agent was to write.
func (x *examination) failedOnBase(f *finding, c *change) bool {
	return x.anyCheck(func(i int) bool { return f.base.worst(i).broke() }) && (len(c.paths) == 0 || !c.rules.AwaitedTests(c.paths, c.base, c.result))
}

// deliveredSeries runs the checks on the result, and again if a repeat could change the verdict.
func (x *examination) deliveredSeries(ctx context.Context, base series) (series, error) {
	first, err := x.pass(ctx, x.commit, onResult)
	if err != nil {
		return nil, err
	}
	stillFails := x.anyCheck(func(i int) bool {
		return first.Checks[i].NotRun || !first.Checks[i].passed() && base.verdict(i) == domain.Failed
	})
	asOnBase := !x.anyCheck(func(i int) bool { return !first.Checks[i].passed() || base.verdict(i) != domain.Passed })
	if stillFails || asOnBase || !first.worthRepeating() {
		return series{first}, nil
	}
	second, err := x.pass(ctx, x.commit, onResult)
	return series{first, second}, err
}

func (x *examination) doubtFlaky(f *finding) {
	var details []string
	for i, criterion := range x.criteria {
		var where, excerpt string
		switch {
		case f.delivered.verdict(i) == domain.Inconclusive:
			where, excerpt = "on the result", f.delivered.worst(i).Excerpt
		case x.failedBefore(criterion):
			where = "on the result, which it rejected in an earlier attempt"
		case f.base.verdict(i) == domain.Inconclusive:
			where, excerpt = "on the base", f.base.worst(i).Excerpt
		default:
			continue
		}
		f.doubted[i] = "but it is flaky " + where
		details = append(details, strings.TrimSpace(fmt.Sprintf("%s both passed and failed %s.\n%s", criterion.Label(), where, excerpt)))
	}
	if len(details) > 0 {
		f.doubt(domain.Doubt{Kind: domain.DoubtFlaky, Summary: "A check is flaky, so its pass may be luck.", Detail: strings.Join(details, "\n\n")}, x.commit)
	}
}

// failedBefore keeps an agent from getting a pass by handing in the same commit until it is lucky.
func (x *examination) failedBefore(criterion domain.Criterion) bool {
	return slices.ContainsFunc(x.job.State.Evaluations, func(e *domain.Evaluation) bool {
		return e.Digest == x.job.Attempt.Digest() && slices.ContainsFunc(e.Results, func(r domain.CriterionResult) bool {
			return r.CriterionID == criterion.ID && r.Status == domain.Failed
		})
	})
}

func (x *examination) doubtAll(f *finding, why string) {
	for i := range x.criteria {
		f.doubted[i] = why
	}
}

func (x *examination) anyCheck(holds func(i int) bool) bool {
	for i := range x.criteria {
		if holds(i) {
			return true
		}
	}
	return false
}

func (x *examination) lastWords() string {
	if summary := x.job.State.Attempt(x.job.Attempt.Subject).Summary; summary != "" {
		return "The agent says: " + summary
	}
	return ""
}

// rejection is the evaluation of a result on which a check fails.
func (x *examination) rejection(f *finding, unchanged bool) domain.Evaluation {
	var failure, signature []string
	if unchanged {
		failure = append(failure, "No file changed. Files that git ignores are not kept.")
	}
	for i, criterion := range x.criteria {
		if f.delivered.verdict(i) != domain.Failed {
			continue
		}
		seen := f.delivered.worst(i)
		failure = append(failure, strings.TrimSpace(fmt.Sprintf("%s %s\n\n%s", criterion.Label(), seen.summary(), seen.Excerpt)))
		signature = append(signature, criterion.ID, seen.Trouble, seen.Finding, testreport.Signature(seen.Tests, seen.Excerpt))
		if seen.NotRun {
			break // the rest did not run for the same reason
		}
	}
	return domain.Evaluation{
		Status: domain.Failed, Results: x.results(f), Assessment: domain.Assessment{Confidence: domain.High},
		Failure: domain.Clip(strings.Join(failure, "\n\n"), 4*excerptLength), Signature: domain.Hash(signature...),
	}
}

func (x *examination) conclude(f *finding) domain.Evaluation {
	evaluation := domain.Evaluation{Status: domain.Passed, Results: x.results(f), Assessment: domain.Assessment{Confidence: domain.High}}
	if len(f.doubts) > 0 {
		evaluation.Status, evaluation.Doubts, evaluation.Signature = domain.Inconclusive, f.doubts, domain.Hash(f.identity...)
		evaluation.Confidence = domain.Low
	}
	for _, doubt := range f.doubts {
		evaluation.Uncertainties = append(evaluation.Uncertainties, domain.Uncertainty{
			Unknown: doubt.Summary, Impact: domain.High, Resolvable: true, ProposedTest: "the operator's review of the diff",
		})
	}
	return evaluation
}

func (x *examination) results(f *finding) []domain.CriterionResult {
	var results []domain.CriterionResult
	for i, criterion := range x.criteria {
		result := domain.CriterionResult{CriterionID: criterion.ID, Status: f.delivered.verdict(i), Summary: f.delivered.summary(i), EvidenceIDs: x.evidenceOf(criterion)}
		if why, doubted := f.doubted[i]; doubted && result.Status == domain.Passed {
			result.Status, result.Summary = domain.Inconclusive, result.Summary+", "+why
		}
		results = append(results, result)
	}
	return results
}
