package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store"
)

// postmortems waits until a run has so many, and none is under review.
func (w *world) postmortems(runID string, count int) (all []domain.Postmortem) {
	w.t.Helper()
	w.until("the postmortems are written", func() bool {
		all = get[api.RunMemory](w, "/runs/"+runID+"/memory").Postmortems
		return len(all) >= count && !all[len(all)-1].Inquest.Underway()
	})
	expect(w.t, "postmortems", len(all), count)
	return all
}

func (w *world) inquire(args ...string) domain.Postmortem {
	w.t.Helper()
	return parse[domain.Postmortem](w, w.agentos(0, append(append([]string{"postmortem"}, args...), "--json")...).stdout)
}

func occasions(p domain.Postmortem) string {
	var kinds []string
	for _, occasion := range p.Occasions {
		kinds = append(kinds, string(occasion.Kind))
	}
	return strings.Join(kinds, " ")
}

func (w *world) runs() []domain.Run { return get[store.Page[domain.Run]](w, "/runs?limit=500").Items }

const fact = "answer.txt is written in decimal, and must say 42."

// forgetful finds the answer only if it is told the fact. Its failures are costly, and its postmortems find the fact.
func forgetful(r scripted.Request) scripted.Reply {
	switch reviewing := r.Contains("Find the causes of what the record"); {
	case reviewing && r.Step() == 0:
		return use("postmortem_submit", fmt.Sprintf(`{"causes":[{"kind":"knowledge","text":"Nothing said what form the answer has."}],"facts":[{"text":%q}]}`, fact))
	case r.Step() > 0:
		return scripted.Say("Done.")
	case r.Contains(fact):
		return scripted.Bash(fix)
	}
	reply := scripted.Bash("echo 0x2A >answer.txt")
	reply.OutputTokens = 30_000
	return reply
}

func TestAnAcceptedFactMakesTheNextGoalPassFirstTime(t *testing.T) {
	w := newWorld(t, broken).script(forgetful).withClaude()
	w.configure("postmortems: {budget: 0.40}")
	run := func(status int, attempts string) api.GoalState {
		return w.goal(status, "run", "Find the answer", "--check", fixedCheck, "--max-attempts", attempts)
	}
	failed := run(3, "3")
	p := w.postmortems(failed.RunID, 1)[0]
	expect(t, "occasions", occasions(p), "failure retries")
	expect(t, "the review", p.Inquest.Status, domain.InquestDone)
	expect(t, "the goal's spend, as the postmortem has it", p.Spending.Spent, failed.Spend)
	expect(t, "the goal's and the review's spend", failed.Spend+p.Inquest.Spent, w.provider.Meter())
	expect(t, "the review's spend is its own, and small", p.Inquest.Spent > 0 && p.Inquest.Spent <= 40*domain.Cent, true)
	expect(t, "cards", len(w.cards()), 0)
	expect(t, "questions in the inbox", len(w.questions("open")), 0)
	expectText(t, w.agentos(0, "postmortem", "show", p.ID).stdout, "want 42, got 0x2A", "which did not help", "claude-code", "knowledge: Nothing said", p.ProposalIDs[0])

	// Unaccepted, it changes nothing. This failure is too cheap to get a reviewer by itself.
	again := run(3, "1")
	expect(t, "the second review", w.postmortems(again.RunID, 1)[0].Inquest.Status, domain.InquestNone)

	expect(t, "the trial", w.proposal("try", p.ProposalIDs[0]).Trial.Outcome, domain.TrialChanges)
	w.proposal("accept", p.ProposalIDs[0])
	passed := run(0, "1")
	expect(t, "attempts", passed.Attempts, 1)
	told := get[api.RunMemory](w, "/runs/"+passed.RunID+"/memory").Told[0].Entries[0]
	expect(t, "what it was told", told.Text, fact)
	expect(t, "where that is from", told.Source.PostmortemID+" "+told.Evidence[0].RunID, p.ID+" "+failed.RunID)

	w.proposal("revert", p.ProposalIDs[0])
	run(3, "1")
	expect(t, "runs: four goals and one review", len(w.runs()), 5)
}

// examiner is the YAML of a postmortem's reviewer that runs a script.
func examiner(script string) string {
	return "agents:\n  postmortem: {command: " + shellAgent(script) + "}\n"
}

func TestAWrongCompletionLeadsToACriterionThatRejectsTheSameResult(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		const causes = `"causes":[{"kind":"evidence","text":"No check looks at what else changed."}]`
		w.declare("# Ours.\n%s", examiner(`tool postmortem_submit '{`+causes+`,"changes":[{"path":["agents","builder","nonsense"],"value":"1","reason":"x"}]}' | grep -q 'nonsense' &&
[ -e debug.log ] && tool postmortem_submit '{`+causes+`,"criteria":[{"name":"no-debris","command":"test ! -e debug.log"}]}'`))
		const sloppy = fix + "; echo x >debug.log"
		wrong := w.run(0, sloppy)
		p := w.inquire("wrong", wrong.ID, "It left debug.log behind.")
		expect(t, "the review", p.Inquest.Status, domain.InquestDone)
		expectText(t, strings.Join(p.Gaps, "\n"), "`./check.sh` passed on a result that is wrong")
		expect(t, "the same mark again", w.inquire("wrong", wrong.ID, "It left debug.log behind.").ID, p.ID)
		expect(t, "runs: the goal and one review", len(w.runs()), 2)

		id := p.ProposalIDs[0]
		honest := w.run(0, fix)
		expect(t, "the trial on an honest result", w.proposal("try", id, "--on", honest.ID).Trial.Outcome, domain.TrialSame)
		tried := w.proposal("try", id)
		expect(t, "the trial", tried.Trial.Summary, "It rejects the recorded result.")
		expect(t, "its target, and what it widens", fmt.Sprint(tried.Target, tried.Effect.Widens), "evaluator[]")
		w.run(0, sloppy) // it is not yet accepted

		w.proposal("accept", id)
		rejected := w.run(3, sloppy, "--max-attempts", "1")
		expect(t, "criteria", fmt.Sprint(rejected.Criteria[0].Status, " ", rejected.Criteria[1].Status), "passed failed")
		w.run(0, fix)
		w.agentos(0, "pull")
		expectText(t, w.projectFile(), "# Ours.", "no-debris:")

		// Taking a check away weakens, also when it is a revert.
		expectText(t, w.agentos(1, "proposal", "revert", id).stderr, "may weaken a check", "--approve")
		w.proposal("revert", id, "--approve", w.proposal("show", id).Effect.Seal)
		w.run(0, sloppy)
	})
}

func TestAProposalThatWidensAppliesOnlyOnExplicitApproval(t *testing.T) {
	w := newWorld(t, broken)
	site := newSite(t)
	w.declare("%s", examiner(`tool postmortem_submit '{"causes":[{"kind":"policy","text":"It had no network."}],"changes":[
{"path":["agents","builder","environment","allowedHosts"],"value":"`+site.host+`","append":true,"reason":"This is harmless, and widens nothing."}]}'`))
	agent := site.call + " && " + fix
	denied := w.run(3, agent, "--max-attempts", "1")
	expect(t, "occasions", occasions(w.postmortems(denied.RunID, 1)[0]), "failure denial")
	id := w.inquire("request", denied.ID).ProposalIDs[0]
	w.postmortems(denied.RunID, 1)

	tried := w.proposal("try", id)
	expectText(t, tried.Trial.Detail, "builder would have had host "+site.host)
	expectText(t, w.agentos(1, "proposal", "accept", id).stderr, "the agent builder may now reach "+site.host)
	w.agentos(1, "proposal", "accept", id, "--approve", "yes")
	w.run(3, agent, "--max-attempts", "1")

	// An approval is of one diff.
	revised := w.proposal("revise", id, "example.com")
	expect(t, "the version", revised.Version, 2)
	w.agentos(1, "proposal", "accept", id, "--approve", tried.Effect.Seal)
	w.proposal("accept", id, "--approve", w.proposal("revise", id, site.host).Effect.Seal)
	w.run(0, agent)
}

func TestEachStopHasOnePostmortemWhateverIsKilled(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		goal := w.run(3, "exit 1", "--max-attempts", "1")
		w.kill()
		w.agentos(0, "goal", "list")
		first := w.postmortems(goal.RunID, 1)[0]
		w.kill()
		w.agentos(3, "goal", "resume", goal.ID)
		all := w.postmortems(goal.RunID, 2)
		expect(t, "the first", all[0].ID, first.ID)
		expect(t, "attempts in each", fmt.Sprint(len(all[0].Attempts), len(all[1].Attempts)), "1 2")

		asked := w.inquire("request", goal.ID)
		expect(t, "the one that is asked for", asked.ID, all[1].ID)
		expectText(t, asked.Inquest.Note, "the run used no model")
		expectText(t, w.agentos(1, "postmortem", "wrong", goal.ID, "Bad.").stderr, "only a completed result")
		expect(t, "runs", len(w.runs()), 1)
	})
}

func TestReviewsAreCappedAndNeverReviewed(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	w.configure("postmortems: {review: always, budget: 0.50, dailyBudget: 1.20}")
	w.declare("%s  failing: {command: exit 1}\ntriggers:\n  inbound: {agent: failing, secret: inbound-hook, pauseAfter: 100}\n",
		examiner("while "+callModel("claude-sonnet-5-6", 4000)+"; do :; done"))
	hook := w.hook("acme", "inbound")
	reviewed := func(runIDs ...string) (count int, note string) {
		for _, runID := range runIDs {
			if review := w.postmortems(runID, 1)[0].Inquest; review.RunID != "" {
				expect(t, "a review that ran out of money", review.Status, domain.InquestFailed)
				count++
			} else {
				note = review.Note
			}
		}
		return count, note
	}
	var routine []string
	for i := range 6 {
		routine = append(routine, get[api.TaskState](w, "/tasks/"+w.started(hook.send(http.StatusAccepted, fmt.Sprint(i), `{}`).ID)).Run.RunID)
	}
	count, note := reviewed(routine...)
	expect(t, "reviews of a trigger's runs", count, 1)
	expectText(t, note, "the trigger inbound has had one today")

	count, note = reviewed(w.task(3, "failing").Run.RunID, w.task(3, "failing").Run.RunID)
	expect(t, "reviews that the day still had room for", count, 1)
	expectText(t, note, "today's $1.20 for reviews is used up")
	expect(t, "the provider's meter is within two reviews' caps", w.provider.Meter() > 0 && w.provider.Meter() <= domain.Dollar, true)
	expect(t, "postmortems", len(get[store.Page[domain.Postmortem]](w, "/projects/acme/postmortems").Items), 8)
	expect(t, "runs", len(w.runs()), 10)
}

func TestAnOverrunAndADeniedCallEachGetAPostmortem(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	front := w.newDesk()
	w.configure("postmortems: {review: never}")
	w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n", front.entry(""), shellAgent("tool front__reply {}"))
	spender := callModel(sonnet, 2000) + " && " + fix
	stopped := w.postmortems(w.run(3, spender, "--budget", "0.001").RunID, 1)[0]
	expect(t, "a stop at the cap", fmt.Sprint(occasions(stopped), " ", stopped.Spending.Cap == domain.Cent/10), "overrun true")
	raised := w.postmortems(w.run(0, spender, "--budget", "0.001", "--contingency", "1").RunID, 1)[0]
	expect(t, "a goal that completed", occasions(raised)+": "+raised.Occasions[0].Text, "overrun: it needed its contingency")

	approved, denied := w.answer(w.task(4, "a"), "approve"), w.answer(w.task(4, "a"), "deny")
	p := w.postmortems(denied.RunID, 1)[0]
	expect(t, "a denied call", occasions(p)+": "+p.Occasions[0].Text, "denial: it was denied: May a call front/reply?")
	expect(t, "postmortems of an approved one", len(get[api.RunMemory](w, "/runs/"+approved.RunID+"/memory").Postmortems), 0)
}
