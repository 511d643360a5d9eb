package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/secret"
)

// memory is a word that only the first conversation holds.
const memory = "heliotrope"

// remembering does half of a job, says so on halfway, and waits. In a later attempt it
// finishes, and writes in talk.txt whether its conversation is the same.
func remembering(first string, halfway chan<- struct{}) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		steps := []scripted.Reply{
			scripted.Bash("echo half >half.txt; " + first + " # " + memory),
			// The brackets keep it from finding its own words, which are in the transcript too.
			scripted.Bash(`until grep -rq '"tool_resul[t]"' "$CLAUDE_CONFIG_DIR/projects"; do sleep 0.05; done`),
			{Text: "Thinking", Hold: make(chan struct{})},
		}
		if strings.Contains(r.Prompt(), "# Attempt ") {
			talk := map[bool]string{true: "same", false: "new"}[r.Contains(memory)]
			steps = []scripted.Reply{scripted.Bash(fix + "; echo " + talk + " >talk.txt"), scripted.Say("Done.")}
		} else if r.Step() == 2 {
			close(halfway)
		}
		return steps[r.Step()]
	}
}

const writer = "repos: {app: {url: %q}}\nagents: {writer: {repos: [{id: app, permissions: git-write}], %s}}\n%s"

// pausedHalfway returns a paused task of a remembering agent with the grants, and its checkpoint. more ends the project file.
func (w *world) pausedHalfway(grants, more, first string) (api.TaskState, domain.Artifact) {
	halfway := make(chan struct{})
	w.withClaude().script(remembering(first, halfway))
	w.declare(writer, w.repo.Dir, grants, more)
	task := w.taskCommand(0, "task", "create", "Do the job", "--agent", "writer")
	w.receive(halfway)
	w.agentos(0, "task", "pause", task.ID)
	return task, get[domain.Artifact](w, "/artifacts/"+w.detail(runOf(task)).Attempts[0].Checkpoint)
}

func (w *world) receive(signal <-chan struct{}) {
	w.t.Helper()
	select {
	case <-signal:
	case <-w.ctx.Done():
		w.t.Fatal("the agent never got that far")
	}
}

// expectResumed resumes a task that was paused halfway, and returns its log.
func (w *world) expectResumed(task api.TaskState, conversation string) string {
	w.t.Helper()
	w.agentos(0, "task", "resume", task.ID)
	done := runOf(w.restTask(task))
	expect(w.t, "the earlier work", w.onBranch(done, "half.txt"), "half")
	expect(w.t, "the conversation", w.onBranch(done, "talk.txt"), conversation)
	return w.agentos(0, "logs", task.ID).stdout
}

// loseVolumes kills the server, and removes all that its sandboxes had on disk.
func (w *world) loseVolumes() {
	w.kill()
	_ = exec.Command("chmod", "-R", "u+rwX", w.home.Path("sandboxes")).Run() // what it misses fails the removal
	w.must(os.RemoveAll(w.home.Path("sandboxes")))
}

func (w *world) sealedBlobs() (count int) {
	files, err := filepath.Glob(w.home.Path("blobs/*"))
	w.must(err)
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.HasPrefix(string(content), "age-encryption.org/") {
			count++
		}
	}
	return count
}

func TestACheckpointIsRedactedEncryptedReadableAndResumed(t *testing.T) {
	w, value := newWorld(t, broken), rand.Text()
	w.keepSecret("word", value)
	task, sealed := w.pausedHalfway("environment: {secrets: {WORD: word}}", "", `echo "the word is $WORD"`)

	stored := w.read(w.home.Path("blobs/" + sealed.ContentHash))
	expect(t, "the stored transcript is legible", strings.Contains(stored, memory), false)
	transcript := w.agentos(0, "artifact", sealed.ID).stdout
	expectText(t, transcript, memory, "the word is [redacted]")
	expect(t, "the transcript holds the secret", strings.Contains(transcript, value), false)

	expectText(t, w.expectResumed(task, "same"), "goes on from the checkpoint "+sealed.ID)
	used := w.await(runOf(task), func(e domain.Event) bool {
		return e.Type == domain.EventCheckpoint && strings.Contains(e.Text, "goes on")
	})
	held, maker := parse[domain.Checkpoint](w, string(used.Data)), w.detail(runOf(task)).Attempts[0]
	expect(t, "what it holds", [3]any{held.Commits["app"], held.ProfileID, len(held.ManifestDigest)}, [3]any{maker.Commits["app"], maker.ProfileID, 64})
}

func TestACheckpointNamesTheOpenQuestions(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(
		scripted.Bash(`until grep -rq 'Do the job' "$CLAUDE_CONFIG_DIR/projects"; do sleep 0.05; done`), use("inbox_ask", question("Which colour?", "1h"))))
	w.configure("sandbox: {wait: 200ms}\n")
	w.declare("agents: {painter: {}}\n")
	task := w.task(4, "painter")
	taken := w.await(runOf(task), func(e domain.Event) bool { return e.Type == domain.EventCheckpoint })
	expect(t, "its questions", strings.Join(parse[domain.Checkpoint](w, string(taken.Data)).Questions, " "), task.Run.Question.ID)
}

func TestAnUnreadableCheckpointCostsTheConversationAndNoWork(t *testing.T) {
	t.Parallel()
	for why, harm := range map[string]func(w *world, blob string) error{
		"damaged": func(w *world, blob string) error {
			content := []byte(w.read(blob))
			content[len(content)-1] ^= 1
			return os.WriteFile(blob, content, 0o600)
		},
		"key is missing": func(w *world, _ string) error { return os.Remove(w.home.Path("secrets/checkpoints/key.txt")) },
	} {
		t.Run(why, func(t *testing.T) {
			w := newWorld(t, broken)
			task, sealed := w.pausedHalfway("", "", "true")
			w.must(harm(w, w.home.Path("blobs/"+sealed.ContentHash)))
			expectText(t, w.agentos(1, "artifact", sealed.ID).stderr, why, "backup")
			expectText(t, w.expectResumed(task, "new"), sealed.ID+" cannot be read", why)
		})
	}
}

func TestAConversationOutlivesWiderGrantsButNotNarrowerOnes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ folder, policy, conversation, said string }{
		"wider":          {"/wiki", "", "same", "goes on from the checkpoint"},
		"narrower":       {"/wiki/team/public", "", "new", "has since lost folder.read /wiki/team"},
		"a class denied": {"/wiki/team", "policy: {deny: [tool.destructive]}\n", "new", "has since lost tool.destructive"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, broken)
			const grants = "files: [{path: %s, allow: [read]}], mcp: [front]"
			server := "mcp: {front: " + w.newDesk().entry("") + "}\n"
			task, _ := w.pausedHalfway(fmt.Sprintf(grants, "/wiki/team"), server, "true")
			w.declare(writer, w.repo.Dir, fmt.Sprintf(grants, c.folder), server)
			w.configure(c.policy)
			expectText(t, w.expectResumed(task, c.conversation), c.said)
		})
	}
}

func TestAResumeNeedsItsKeyItsSecretsAndItsBase(t *testing.T) {
	w := newWorld(t, broken)
	w.keepSecret("word", rand.Text())
	task, _ := w.pausedHalfway("environment: {secrets: {WORD: word}}", "", "true")
	calls := len(w.provider.Requests())
	refusal := func() string { return w.agentos(1, "task", "resume", task.ID).String() }

	w.agentos(0, "stop")
	delete(w.env, "ANTHROPIC_API_KEY")
	expectText(t, refusal(), "no API key", "ANTHROPIC_API_KEY")
	w.env["ANTHROPIC_API_KEY"] = key

	w.agentos(0, "secret", "delete", "word")
	expectText(t, refusal(), "word", "agentos secret set")
	w.keepSecret("word", rand.Text())

	w.must(os.Rename(w.home.Path("repos"), w.home.Path("backup")))
	expectText(t, refusal(), "the base", "no longer in the server's mirror", "Restore a backup", "agentos task resume")
	w.must(os.Rename(w.home.Path("backup"), w.home.Path("repos")))

	expect(t, "model calls meanwhile", len(w.provider.Requests()), calls)
	w.expectResumed(task, "same")
}

func TestAResumeNeedsBudget(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	goal := w.run(3, "echo half >half.txt; "+callModel(sonnet, 2000)+" && "+fix, "--budget", "0.001")
	again := w.start("goal", "resume", goal.ID)()
	expect(t, "it went on", again.status == 0, false)
	expectText(t, again.String(), "--budget")
	expect(t, "model calls", len(w.provider.Requests()), 0)
	expect(t, "status with more", w.goal(0, "goal", "resume", goal.ID, "--budget", "1").Status, domain.Completed)
}

func TestAtItsLifetimeASandboxIsDestroyedAndTheWorkGoesOn(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.configure("sandbox: {lifetime: 3s}\n")
	const status = `curl -s -o /dev/null -w '%{http_code} ' "$AGENTOS_MCP_URL" -H "Authorization: Bearer $1" -H content-type:application/json ` +
		`-d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`
	goal := w.run(0, `try() { `+status+`; }
		test -e old.txt || { echo "$AGENTOS_TOKEN" | rev | fold -w4 >old.txt; sleep `+marker+`; }
		{ try "$(tr -d '\n' <old.txt | rev)"; try "$AGENTOS_TOKEN"; } >tokens.txt; `+fix, "--max-attempts", "1")

	first := w.detail(goal).Attempts[0]
	expect(t, "how the first attempt ended", first.End.Reason, domain.EndExpired)
	expect(t, "the old token, and the new", strings.TrimSpace(w.onBranch(goal, "tokens.txt")), "401 200")
	expect(t, "the clean-up is recorded", slices.ContainsFunc(w.expectChain(goal), func(e domain.Event) bool {
		return e.Type == domain.EventCleanup && e.AttemptID == first.ID
	}), true)
	w.expectClean(goal, marker)
}

func TestAConversationOutlivesItsSandbox(t *testing.T) {
	w, halfway := newWorld(t, broken).withClaude(), make(chan struct{})
	w.script(remembering("true", halfway))
	w.configure("sandbox: {lifetime: 20s}\n")
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--max-attempts", "1")
	expect(t, "how the first attempt ended", w.detail(goal).Attempts[0].End.Reason, domain.EndExpired)
	expect(t, "the work and the conversation", w.onBranch(goal, "half.txt")+" "+w.onBranch(goal, "talk.txt"), "half same")
}

func TestPeriodicCheckpointsDisturbNothingAndOutliveTheVolume(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.configure("sandbox: {checkpoint: 20ms}\n")
	// Git passes an untracked file through its filter once for each checkpoint, which is how the agent counts them.
	goal := w.run(0, `test -e step.txt && { `+fix+`; exit; }
		git config filter.count.clean 'echo >>/tmp/rounds; cat'; echo 'probe filter=count' >.git/info/attributes; touch /tmp/rounds probe
		rounds() { until=$(($(wc -l </tmp/rounds) + $1)); while [ $(wc -l </tmp/rounds) -lt $until ]; do sleep 0.02; done; }
		echo own >own.txt; git add own.txt; git commit -qm 'Its own'; echo staged >staged.txt; git add staged.txt
		git init -q inner; git init -q inner/most; echo deep >inner/most/deep.txt; touch .git/index.lock
		state() { cat .git/index .git/HEAD | cksum; git for-each-ref; ls -d .git/index.lock inner/.git inner/most/.git; }
		before=$(state)
		for step in 1 2 3 4; do echo $step >step.txt; rounds 3; done
		echo resting; rounds 5; [ "$(state)" = "$before" ] && echo verdict: untouched || echo verdict: disturbed; sleep `+marker, "--detach")
	resting, verdict := w.await(goal, printed("resting")), w.await(goal, printed("verdict"))
	expectText(t, verdict.Text, "untouched")
	kept := w.detail(goal).Attempts[0].Interim
	expect(t, "checkpoints on record", len(kept), 3)
	w.loseVolumes()

	goal = w.rest(goal)
	expect(t, "status", goal.Status, domain.Completed)
	for file, want := range map[string]string{"step.txt": "4", "staged.txt": "staged", "inner/most/deep.txt": "deep"} {
		expect(t, file, w.onBranch(goal, file), want)
	}
	expectText(t, w.repo.Git("log", "--format=%s", goal.Branch), "Its own")
	expect(t, "a placeholder is on the branch", strings.Contains(w.repo.Git("ls-tree", "-r", goal.Branch), "agentos-absent"), false)
	expect(t, "a checkpoint was taken of no change", slices.ContainsFunc(w.expectChain(goal)[resting.Seq:verdict.Seq], func(e domain.Event) bool {
		return e.Type == domain.EventCheckpoint
	}), false)
	w.expectClean(goal, marker)
}

func TestAConversationOutlivesTheVolume(t *testing.T) {
	w, halfway := newWorld(t, broken).withClaude(), make(chan struct{})
	w.script(remembering("true", halfway))
	w.configure("sandbox: {checkpoint: 50ms}\n")
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--detach")
	w.receive(halfway)
	w.await(goal, func(e domain.Event) bool {
		if e.Type != domain.EventCheckpoint {
			return false
		}
		sealed := parse[domain.Checkpoint](w, string(e.Data)).Sealed
		return sealed != nil && w.transcriptHolds(*sealed, "tool_result")
	})
	w.loseVolumes()

	goal = w.rest(goal)
	expect(t, "the work and the conversation", w.onBranch(goal, "half.txt")+" "+w.onBranch(goal, "talk.txt"), "half same")
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "the workspace is gone")
	expect(t, "transcripts kept, one for each attempt", w.sealedBlobs(), 2)
}

// transcriptHolds decrypts a periodic checkpoint, unless that is off the record already.
func (w *world) transcriptHolds(sealed domain.Artifact, text string) bool {
	stored, err := os.ReadFile(w.home.Path("blobs/" + sealed.ContentHash))
	if err != nil {
		return false
	}
	opened, err := secret.Sealer{Dir: secret.Disk(w.home.Path("secrets/checkpoints"))}.Open(bytes.NewReader(stored))
	w.must(err)
	content, err := io.ReadAll(opened)
	w.must(err)
	return bytes.Contains(content, []byte(text))
}
