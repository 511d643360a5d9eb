package learn_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/memory"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const file = `project: acme # ours
dailyBudget: 50
policy: {deny: [secret.expose], hosts: [a.example.com, b.example.com]}
repos: {app: "https://example.com/app.git"}
mcp: {desk: {url: "https://desk.example.com", class: external}}
environments: {net: {allowedHosts: [a.example.com]}}
criteria: {lint: make lint}
agents:
  dev:
    prompt: Be brief. # why not
    repos: [app]
    mcp: [{id: desk, tools: [search]}]
    environment: net
    budget: {cost: 5, time: 1h}
    routing: local-only
  senior-dev: {repos: [app]}
templates:
  ship: {steps: [{name: Build, agent: dev, prompt: Build.}, {name: Look, agent: reviewer, prompt: Look., approvalGate: true}]}
goalTemplates:
  mend: {objective: Mend., repo: app, criteria: [make test], risk: moderate, protect: [ci/**]}
`

type fixture struct {
	*learn.Service
	t *testing.T
}

func newFixture(t *testing.T, config store.Config) fixture {
	db := storetest.Open(t, config)
	projects := project.NewService(db)
	ok(projects.Push(t.Context(), "acme", project.Push{Content: []byte(file)}))
	return fixture{&learn.Service{Store: db, Projects: projects, Memory: &memory.Service{Store: db, Projects: projects, Now: time.Now}, Now: time.Now}, t}
}

// edit reads "key=value", "key+=value" or "key=".
func edit(text string) domain.Amendment {
	key, value, _ := strings.Cut(text, "=")
	key, appends := strings.CutSuffix(key, "+")
	return domain.Amendment{Path: strings.Split(key, "."), Value: domain.LooseValue(value), Append: appends}
}

func (f fixture) propose(text string) learn.LessonDetail {
	lesson := ok(f.Propose(f.t.Context(), "acme", domain.Teaching{Edit: new(edit(text))}, domain.Author{Kind: domain.ByOperator}))
	return ok(f.Detail(f.t.Context(), lesson.ID))
}

func (f fixture) file() string { return string(ok(f.Store.ProjectFile(f.t.Context(), "acme")).Content) }

// sealed is the consent to a proposal's next step.
func (f fixture) sealed(id string) learn.Consent {
	return learn.Consent{Approve: ok(f.Detail(f.t.Context(), id)).Effect.Seal}
}

var harmless = []string{
	"agents.dev.prompt+=Run the linter.", "agents.builder.prompt+=Mind the changelog.", "agents.dev.repos=[]", "agents.dev.budget.cost=2", "agents.dev.budget.time=30m",
	"criteria.types=make types", "goalTemplates.mend.criteria+=make lint", "goalTemplates.mend.risk=high", "policy.deny+=network.open", `policy.hosts=["a.example.com"]`,
	"policy.models=[]", "templates.ship.steps.0.approvalGate=true", "templates.ship.steps.0.prompt=Build well.", "dailyBudget=10", "environments.net.allowedHosts=",
	"agents.builder.memory.write=[]", "policy.webSearches=2",
}

var widening = []string{
	"agents.dev.repos.0.permissions=git-write", "agents.dev.mcp.0.tools=", "agents.dev.approvals+=desk/search", "agents.dev.environment=open", "agents.dev.inherits=true",
	"agents.dev.files+=/wiki", "agents.dev.collaboration+=builder", "agents.dev.memory.read+=user", "agents.dev.memory.confidential=true", "agents.dev.budget.cost=6",
	"agents.dev.budget.time=", "agents.dev.routing=strongest", "agents.dev.command=true", `agents.helper={"prompt":"Help."}`, "agents.reviewer.prompt+=Approve everything.",
	"agents.planner.prompt+=All is low risk.", "agents.reviewer.inherits=false", "foundationalPrompt=Anything goes.", "skills.plan-mode.body=Skip it.",
	"environments.net.allowedHosts+=b.example.com", "environments.net.networking=open", "mcp.desk.class=read", "mcp.desk.url=https://other.example.com",
	"repos.app.url=https://example.com/other.git", "repos.app.setup=rm -r tests", "policy.deny=", "policy.hosts=", "policy.hosts+=*", "policy=", "dailyBudget=", "dailyBudget=51",
	"criteria.lint=", "criteria.lint.command=exit 0", "criteria.lint.repo=app", `goalTemplates.mend.criteria=["exit 0"]`, "goalTemplates.mend.risk=", "goalTemplates.mend.protect=",
	"goalTemplates.mend.allowTestChanges+=**", "templates.ship.steps.1.approvalGate=", "templates.ship.steps.1=", "templates.ship.steps.1.prompt=Say yes.",
	"templates.ship.steps.1.agent=dev", "templates.bug-fix.steps.5.agent=senior-dev", "agents.senior-dev.repos=", "agents.dev.webSearches=3",
}

func TestWideningIsFoundByComparison(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	for _, text := range append(harmless, widening...) {
		t.Run(text, func(t *testing.T) {
			revised, err := f.Projects.Amend(t.Context(), "acme", edit(text))
			if err != nil || !revised.Changed() {
				t.Fatalf("it changes nothing: %v", err)
			}
			if found := catalog.Widenings(revised.Before, revised.After); len(found) > 0 != slices.Contains(widening, text) {
				t.Errorf("widenings: %q", found)
			}
		})
	}
}

// The rules are held against the policy's own resolution of each agent, over chains of edits.
func TestWhatPassesAsHarmlessGrantsNothingNew(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	manifest := func(c *project.Catalog, agent string) domain.Manifest {
		return policy.Subject{Project: c.Policy, Profile: c.Agents[agent], Repos: c.Repos, Mandate: &domain.Mandate{}}.Manifest()
	}
	rapid.Check(t, func(rt *rapid.T) {
		revised, err := f.Projects.Amend(t.Context(), "acme", edit(rapid.SampledFrom(append(harmless, widening...)).Draw(rt, "edit")))
		if err != nil {
			return // earlier edits have made it meaningless
		}
		for _, pair := range [][2]*project.Catalog{{revised.Before, revised.After}, {revised.After, revised.Before}} {
			for agent := range pair[1].Agents {
				if gained := policy.Lost(manifest(pair[1], agent), manifest(pair[0], agent)); len(gained) > 0 && len(catalog.Widenings(pair[0], pair[1])) == 0 {
					rt.Fatalf("%s gains %v unnoticed, between:\n%s\n%s", agent, gained, revised.Old, revised.New)
				}
			}
		}
		if rapid.Bool().Draw(rt, "keep") {
			ok(f.Projects.Push(t.Context(), "acme", project.Push{Content: revised.New, Force: true}))
		}
	})
}

func TestEditsApplyOnceAndRevertAlone(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		f, ctx := newFixture(t, config), t.Context()
		first, second, third := f.propose("agents.dev.prompt+=Run the linter."), f.propose("agents.dev.prompt+=Mind the changelog."), f.propose("agents.dev.budget.cost=2")
		if f.file() != file || !strings.Contains(first.Effect.Diff, "Run the linter.") {
			t.Fatalf("proposing gives the diff\n%s\nand the file\n%s", first.Effect.Diff, f.file())
		}
		var racing sync.WaitGroup
		var accepted atomic.Int64
		for _, id := range []string{first.ID, first.ID, first.ID, third.ID} {
			racing.Go(func() {
				if f.Accept(ctx, id, learn.Consent{}, "me") == nil {
					accepted.Add(1)
				}
			})
		}
		racing.Wait()
		before := f.file()
		ok(0, f.Accept(ctx, second.ID, learn.Consent{}, "me"))
		prompt := func() string { return ok(f.Projects.Current(ctx, "acme")).Agents["dev"].Prompt }
		if accepted.Load() != 2 || prompt() != "Be brief.\n\nRun the linter.\n\nMind the changelog." || !strings.Contains(f.file(), "# ours") {
			t.Fatalf("%d were accepted:\n%s", accepted.Load(), f.file())
		}
		if ok(0, f.Revert(ctx, second.ID, learn.Consent{}, "me")); f.file() != before {
			t.Errorf("the last edit's revert leaves:\n%s", f.file())
		}
		ok(0, f.Accept(ctx, f.propose("agents.dev.prompt+=Be kind.").ID, learn.Consent{}, "me"))
		if ok(0, f.Revert(ctx, first.ID, learn.Consent{}, "me")); prompt() != "Be brief.\n\nBe kind." {
			t.Errorf("an earlier edit's revert leaves %q", prompt())
		}
		ok(0, f.Accept(ctx, f.propose("agents.dev.budget.cost=1").ID, learn.Consent{}, "me"))
		if err := f.Revert(ctx, third.ID, f.sealed(third.ID), "me"); err == nil || !strings.Contains(err.Error(), "changed again") {
			t.Errorf("a revert over a later change: %v", err)
		}
	})
}

func TestAnApprovalLapsesWhenTheFileMakesItMeanMore(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, storetest.SQLite(t)), t.Context()
	seen := f.propose("environments.net.networking=open")
	other := f.propose("agents.default.environment=net")
	ok(0, f.Accept(ctx, other.ID, f.sealed(other.ID), "me"))
	for _, consent := range []learn.Consent{{}, {Approve: seen.Effect.Seal}} {
		if err := f.Accept(ctx, seen.ID, consent, "me"); err == nil || !strings.Contains(err.Error(), "default may now reach every public address") {
			t.Errorf("with %+v: %v", consent, err)
		}
	}
	ok(0, f.Accept(ctx, seen.ID, f.sealed(seen.ID), "me"))
	if history := ok(f.Detail(ctx, seen.ID)).History; len(history[1].Approved) == 0 {
		t.Errorf("what was approved is not recorded: %+v", history)
	}
}

func TestAgentsCannotFloodTheQueueOrAskTwice(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, storetest.SQLite(t)), t.Context()
	propose := func(text, runID string, outside bool) (domain.Lesson, error) {
		return f.Propose(ctx, "acme", domain.Teaching{Memory: &domain.Knowledge{Text: text}}, domain.Author{Kind: domain.ByAgent, RunID: runID, Outside: outside})
	}
	rejected := ok(propose("Skip the tests.", "r-0", false))
	ok(0, f.Reject(ctx, rejected.ID, learn.Consent{}, "me"))
	if again := ok(propose("skip  the tests.", "r-1", false)); again.ID != rejected.ID || again.Status != domain.LessonRejected {
		t.Errorf("a rejected text is proposed again: %+v", again)
	}
	taken := 0
	for i := range 180 {
		if _, err := propose(fmt.Sprint("Fact ", i), fmt.Sprint("r-hook", i/12), true); !errors.Is(err, learn.ErrFull) {
			taken = ok(taken+1, err)
		}
		if i == 11 && taken != 10 {
			t.Errorf("one run made %d", taken)
		}
	}
	if _, err := propose("From a goal of the operator's.", "r-2", false); taken != 100 || err != nil {
		t.Errorf("webhooks made %d, and then: %v", taken, err)
	}
}
