package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/target/container/enginetest"
)

// enginePatience lets an engine start, and copy the harness, beside all the other tests.
const enginePatience = 3 * patience

// inAnImage is a repository whose check needs its setup, a service, and what only the image has.
func inAnImage() repotest.Files {
	files := maps.Clone(broken)
	files["db.sh"] = "#!/bin/sh\ninitdb --auth trust --no-sync /tmp/db && exec postgres -D /tmp/db\n"
	files["check.sh"] = `#!/bin/sh
test "$(cat "$HOME/installed") $(psql -h 127.0.0.1 -Atc 'select 6 * 7' postgres)" = "yes $(cat answer.txt)"` + "\n"
	return files
}

// claudeSurvivesAKill has the real harness do half of the work before the server is
// killed, and the rest after. The first half is only in the volume by then.
func claudeSurvivesAKill(w *world, target string, flags ...string) {
	t, marker, calling := w.t, newMarker(), make(chan struct{})
	w.script(func(r scripted.Request) scripted.Reply {
		switch resumed := strings.Contains(r.Prompt(), "# Attempt 2"); {
		case !resumed && r.Step() == 0:
			return scripted.Bash("env | grep -c made-up >keys.txt; setsid sleep " + marker + " >/dev/null 2>&1 &")
		case !resumed:
			close(calling)
			return scripted.Reply{Text: "Thinking", Hold: make(chan struct{})}
		case r.Step() == 0:
			return scripted.Bash(fix)
		}
		return scripted.Say("Done.")
	})
	goal := w.goal(0, append([]string{
		"run", "Find the answer", "--check", fixedCheck, "--detach", "--setup", `echo "$FROM_THE_IMAGE" >"$HOME/installed"`,
		"--service", "db=./db.sh", "--ready", "db=pg_isready -h 127.0.0.1",
	}, flags...)...)
	ended := w.start("logs", goal.ID, "--follow")
	gaveUp := make(chan output, 1)
	go func() { gaveUp <- ended() }()
	select {
	case <-calling:
	case out := <-gaveUp:
		t.Fatalf("the agent never got to work: %s", out)
	}
	expect(t, "the agent's processes", len(processesWith(marker)), 1)
	w.kill()
	<-gaveUp

	goal = w.rest(goal)
	expect(t, "status and attempts", fmt.Sprint(goal.Status, " ", goal.Attempts), fmt.Sprint(domain.Completed, " 2"))
	expect(t, "the work of both, and keys in the sandbox", w.onBranch(goal, "answer.txt")+" "+w.onBranch(goal, "keys.txt"), "42 0")
	expect(t, "the target", goal.Route.Target, target)
	w.expectClean(goal, marker)
}

func TestWithoutBubblewrapClaudeWorksOnDocker(t *testing.T) {
	t.Parallel()
	w := worldFor(t, inAnImage(), enginePatience)
	w.env["DOCKER_HOST"] = enginetest.Host(t, "docker")
	w.env["PATH"] = filepath.Dir(harnesstest.Install(t, claude.Release).Pinned()) + ":" + onlyPrograms(w, "git")
	enginetest.Docker(t, "docker", "tag", enginetest.Image, "buildpack-deps:bookworm") // in place of a pull
	claudeSurvivesAKill(w, "docker")
	expect(t, "what the engine still has", enginetest.Docker(t, "docker", "ps", "--all", "--quiet")+enginetest.Docker(t, "docker", "volume", "ls", "--quiet"), "")

	said := w.agentos(1, "run", "Find the answer", "--command", fix, "--check", fixedCheck, "--image", "localhost/absent").String()
	expectText(t, said, "cannot pull the image localhost/absent", "docker pull")
	expect(t, "it speaks of work that never was", strings.Contains(said, "could not be saved"), false)
}
