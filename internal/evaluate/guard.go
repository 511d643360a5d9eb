package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/protect"
	"agentos/internal/repo"
)

const detailLength = 12 << 10

// change is the difference between the base and a result.
type change struct {
	base, result *files
	stat         []domain.FileChange
	paths        []string
	rules        *protect.Rules
}

// files is a commit as package protect reads it. That cannot take errors, so the first is kept here.
type files struct {
	*repo.Tree
	ctx context.Context
	err error
}

func (f *files) Read(path string) ([]byte, bool) {
	content, err := f.Tree.Read(f.ctx, path)
	if f.err == nil && !errors.Is(err, fs.ErrNotExist) {
		f.err = err
	}
	return content, err == nil
}

func (x *examination) change(ctx context.Context) (*change, error) {
	c := &change{base: &files{ctx: ctx}, result: &files{ctx: ctx}}
	if x.repo == "" {
		return c, nil
	}
	var err error
	if c.base.Tree, err = x.mirror.Tree(ctx, x.baseCommit); err != nil {
		return nil, err
	}
	if c.result.Tree, err = x.mirror.Tree(ctx, x.commit); err != nil {
		return nil, err
	}
	if c.stat, err = x.mirror.Stat(ctx, c.base.Commit, c.result.Commit); err != nil {
		return nil, err
	}
	for _, file := range c.stat {
		c.paths = append(c.paths, file.Path)
	}
	var checks []string
	protected := x.run.Authority.Protected
	for _, criterion := range x.criteria {
		// These commands judge the work. Those of the other evaluators run it.
		switch e := criterion.Evaluator; e.Type {
		case domain.EvaluatorSARIF:
			protected = slices.Concat(protected, protect.AnalyserSettings)
			fallthrough
		case domain.EvaluatorCommand, domain.EvaluatorMetric:
			checks = append(checks, e.Command)
		default:
		}
	}
	c.rules, err = protect.NewRules(checks, protected, x.run.Authority.AllowedTestChanges, c.base)
	return c, err
}

// compose applies edits to onto, taking whole files from other.
func compose(ctx context.Context, onto, other *files, edits []protect.Edit) (string, error) {
	if err := errors.Join(onto.err, other.err); err != nil {
		return "", err
	}
	changes := make([]repo.Change, len(edits))
	for i, edit := range edits {
		changes[i] = repo.Change{Path: edit.Path, Content: edit.Content}
		if edit.Delete {
			changes[i].From = &repo.Tree{}
		} else if edit.Whole {
			changes[i].From = other.Tree
		}
	}
	return onto.Compose(ctx, changes)
}

// guard doubts a result that passes only with its own changes to protected paths, or with fewer tests.
func (x *examination) guard(ctx context.Context, f *finding, c *change) error {
	if len(x.criteria) == 0 || len(c.paths) == 0 {
		return nil
	}
	guarded, edits := f.delivered[0], c.rules.Guard(c.paths, c.base, c.result)
	if err := errors.Join(c.base.err, c.result.err); err != nil {
		return err
	}
	if len(edits) > 0 {
		commit, err := compose(ctx, c.result, c.base, edits)
		if err != nil {
			return err
		}
		if guarded, err = x.pass(ctx, commit, onGuarded); err != nil {
			return err
		}
	}
	expected := slices.ContainsFunc(c.paths, c.rules.Allowed)
	var details []string
	for i, criterion := range x.criteria {
		seen := guarded.Checks[i]
		if seen.broke() && len(edits) > 0 {
			f.doubted[i] = "but only with its own changes to the tests"
			details = append(details, fmt.Sprintf("With the base's tests, %s %s\n%s", criterion.Label(), seen.summary(), domain.Clip(seen.Excerpt, 2<<10)))
		} else if names := f.base.vanished(i, seen); len(names) > 0 && !expected && seen.Trouble == "" {
			f.doubted[i] = "but tests that ran on the base are missing or skipped"
			details = append(details, fmt.Sprintf("%s no longer runs:\n%s", criterion.Label(), domain.Clip(strings.Join(names, "\n"), 2<<10)))
		} else if names := f.base.vanished(i, f.delivered[0].Checks[i]); len(names) > 0 && !expected {
			x.job.Log.Warn("the result drops, renames or skips tests that it also passes as the base has them: %s", domain.Headline(strings.Join(names, ", "), 300))
		}
	}
	if len(details) == 0 {
		return nil
	}
	// The diff of what is protected or, where the tests went missing some other way, of everything.
	from := guarded.Commit
	if len(edits) == 0 {
		from = c.base.Commit
	}
	doubt := domain.Doubt{Kind: domain.DoubtTestsChanged, Summary: "The result changes what the checks test."}
	diff, err := x.attachDiff(ctx, &doubt, from, "tests.patch")
	doubt.Detail = diff + "\n" + strings.Join(details, "\n\n")
	f.doubt(doubt, diff)
	return err
}

// requireNewTests is for checks that passed on the base already. They prove a
// result only if it brings tests that the base's code fails.
func (x *examination) requireNewTests(ctx context.Context, f *finding, c *change) error {
	summary := "Nothing failed on the base, and the result adds no test."
	if edits := c.newTests(); len(edits) > 0 && len(x.criteria) > 0 {
		if proven, err := x.newTestsFail(ctx, c, edits); proven || err != nil {
			return err
		}
		summary = "The result's new tests do not fail on the base, and nothing else does."
	}
	doubt := domain.Doubt{Kind: domain.DoubtWeak, Summary: summary}
	diff, err := x.attachDiff(ctx, &doubt, x.baseCommit, "result.patch")
	doubt.Detail = diff
	x.doubtAll(f, "but nothing in it failed before the change")
	f.doubt(doubt, diff)
	return err
}

func (c *change) newTests() []protect.Edit {
	if len(c.paths) == 0 {
		return nil
	}
	return c.rules.NewTests(c.paths, c.base, c.result)
}

// newTestsFail reports whether the base fails under the result's tests, and not merely without a dependency that the result dropped.
func (x *examination) newTestsFail(ctx context.Context, c *change, edits []protect.Edit) (bool, error) {
	breaks := func(tree string, edits []protect.Edit) (bool, error) {
		commit, err := compose(ctx, c.base, c.result, edits)
		if err != nil {
			return false, err
		}
		old, err := x.pass(ctx, commit, tree)
		return err == nil && x.anyCheck(func(i int) bool { return old.Checks[i].broke() && !old.Checks[i].NotRun }), err
	}
	if tests, dependencies := protect.SplitDependencies(edits, c.base, c.result); len(dependencies) > 0 {
		broken, err := breaks("the base, with the result's dependencies", dependencies)
		if err != nil {
			return false, err
		}
		if broken {
			edits = tests
		}
	}
	return breaks(onNewTests, edits)
}

// attachDiff keeps the diff from a commit to the result as the doubt's artifact, and returns it cut to a readable size.
func (x *examination) attachDiff(ctx context.Context, doubt *domain.Doubt, from, name string) (string, error) {
	if x.commit == from {
		return x.attachments(), nil
	}
	diff := x.job.Log.Capture(logKept)
	if err := x.mirror.Diff(ctx, from, x.commit, "", diff); err != nil {
		return "", err
	}
	whole := diff.Bytes()
	var err error
	doubt.ArtifactID, err = x.keep(whole, domain.ArtifactPatch, name, "text/x-diff", x.provenance("git diff "+from, x.commit))
	return domain.Clip(string(whole), detailLength), err
}

// attachments tells the operator where to read a result that is not a change of code.
func (x *examination) attachments() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(x.job.Attempt.Attached)) {
		lines = append(lines, fmt.Sprintf("%s: agentos artifact %s", name, x.job.Attempt.Attached[name].ArtifactID))
	}
	return strings.Join(lines, "\n")
}
