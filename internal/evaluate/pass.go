package evaluate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/protect"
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
	// Reports are read up to these bounds, which leave room for a large multi-module build.
	maxReports    = 2000
	maxReportSize = 32 << 20
	maxTestFile   = 1 << 20
)

// pass runs every check once, in order, in one fresh sandbox.
func (x *examination) pass(ctx context.Context, commit, tree string) (p pass, err error) {
	p = pass{Tree: tree, Commit: commit}
	if len(x.criteria) == 0 {
		return p, nil
	}
	defer func() {
		x.report = append(x.report, p)
		err = errors.Join(err, x.Workspaces.Discard(ctx, x.job.Attempt.ID))
	}()
	x.job.Log.Phase("checking %s", tree)
	request := x.job.Request(x.permit.Access)
	request.Commits = request.Commits.With(domain.Commits{x.repo: commit})
	sandbox, err := x.Workspaces.Open(ctx, request)
	var failure *workspace.Failure
	if errors.As(err, &failure) && tree != onBase && ctx.Err() == nil {
		// It works on the base, so this is the agent's to mend.
		for range x.criteria {
			p.Checks = append(p.Checks, observation{Trouble: failure.Cause, Excerpt: failure.Output, NotRun: true})
		}
		return p, nil
	}
	if err != nil {
		return p, err
	}
	defer sandbox.Close()
	for _, criterion := range x.criteria {
		seen, err := x.check(ctx, sandbox, criterion, p)
		if err != nil {
			return p, err
		}
		p.Checks = append(p.Checks, seen)
	}
	return p, nil
}

var (
	errCheckTimeout = errors.New("the check took too long")
	pipe            = regexp.MustCompile(`\|&?\s*[a-z]`)
)

// check runs one check and records it as evidence.
func (x *examination) check(ctx context.Context, sandbox *workspace.Sandbox, criterion domain.Criterion, p pass) (observation, error) {
	line, log := criterion.Evaluator.Command, x.job.Log
	progress := domain.CheckProgress{CriterionID: criterion.ID, Tree: p.Tree, Status: domain.Pending, Before: strings.HasPrefix(p.Tree, onBase)}
	log.Note(domain.EventCheck, fmt.Sprintf("`%s` on %s", line, p.Tree), progress)
	provenance := x.provenance(line, p.Commit)
	provenance.Layers, provenance.StartedAt = sandbox.Layers, log.Now()

	seen, output, err := x.observe(ctx, sandbox, criterion)
	if err != nil {
		return seen, err
	}
	provenance.EndedAt = log.Now()
	seen.Took = domain.Duration(provenance.EndedAt.Sub(provenance.StartedAt).Round(time.Millisecond))
	if seen.Log, err = x.keep(output, domain.ArtifactLog, criterion.ID+".log", "text/plain", provenance); err != nil {
		return seen, err
	}
	claim := fmt.Sprintf("`%s` on %s %s", line, p.Tree, seen.summary())
	x.evidence = append(x.evidence, domain.Evidence{
		ID: store.NewID("e"), RunID: x.run.ID, CriterionID: criterion.ID, Claim: claim, Kind: domain.EvidenceTestResult,
		Digest: x.job.Attempt.From.Digest(), ArtifactIDs: []string{seen.Log}, ObservedAt: provenance.EndedAt, Producer: x.job.Attempt.ID,
		Provenance: provenance, Reproducibility: domain.Reproducible,
	})
	progress.Status = series{{Checks: []observation{seen}}}.verdict(0)
	log.Note(domain.EventCheck, claim, progress)
	return seen, nil
}

// observe fails only when ctx ends. What goes wrong in the sandbox is the check's failure.
func (x *examination) observe(ctx context.Context, sandbox *workspace.Sandbox, criterion domain.Criterion) (seen observation, output []byte, _ error) {
	reports := "/tmp/.agentos-reports-" + criterion.ID
	started := path.Join(reports, "started")
	parser, kept := testreport.NewParser(), x.job.Log.Capture(logKept)
	limit := x.run.Budget.CheckTime
	bounded, cancel := context.WithTimeoutCause(ctx, limit.Std(), errCheckTimeout)
	defer cancel()

	parser.ReadFile = func(file string) ([]byte, bool) {
		if !path.IsAbs(file) {
			file = path.Join(sandbox.Dir, file)
		}
		var content bytes.Buffer
		err := sandbox.ReadFile(bounded, file, maxTestFile, &content)
		return content.Bytes(), err == nil
	}
	err := sandbox.WriteFile(bounded, started, 0o644, strings.NewReader(""))
	if err == nil {
		line := testreport.Instrument(protect.Unmask(criterion.Evaluator.Command), reports)
		seen.ExitCode, err = sandbox.Shell(bounded, sandbox.Dir, line, io.MultiWriter(parser, kept))
	}
	if err == nil {
		err = readReports(bounded, sandbox, parser, started, reports, sandbox.Dir)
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
	output, seen.Tests, seen.Piped = kept.Bytes(), parser.Report(), pipe.MatchString(criterion.Evaluator.Command)
	if !seen.passed() {
		seen.Excerpt = testreport.Excerpt(output, excerptLength)
	}
	return seen, output, nil
}

// readReports gives the parser the JUnit files that the check wrote.
func readReports(ctx context.Context, sandbox *workspace.Sandbox, parser *testreport.Parser, since string, dirs ...string) error {
	files, err := sandbox.Find(ctx, "*.xml", since, dirs...)
	if err != nil {
		return err
	}
	slices.Sort(files)
	for _, file := range files[:min(len(files), maxReports)] {
		var document bytes.Buffer
		err := sandbox.ReadFile(ctx, file, maxReportSize, &document)
		if errors.Is(err, link.ErrLost) {
			return err
		}
		if err == nil {
			_ = parser.AddJUnit(document.Bytes()) // other XML is refused, and changes nothing
		}
	}
	return nil
}
