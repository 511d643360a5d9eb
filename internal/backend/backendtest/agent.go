package backendtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/target"
)

// Driven is a backend whose harness does what a model says.
type Driven struct {
	Backend backend.Backend
	Route   domain.Route
	// ReadSkill is the reply with which the model reads the skill "tidy". By default it prints the file.
	ReadSkill scripted.Reply
	// LateTools says that the harness may find its tools only after its first model call.
	LateTools bool
	// Settings are files of a repository that would run Planted, or set $PLANTED, if the harness loaded them.
	Settings map[string]string
}

// Planted is the shell line that a repository's settings try to run.
const Planted = "echo ran >" + target.Root + "/planted"

// With returns the subject whose model gives those replies first.
func (d Driven) With(first ...scripted.Reply) Subject {
	return Subject{Backend: d.Backend, Arrange: func(agent Agent) (domain.Route, scripted.Script) {
		steps := append(slices.Clone(first), scripted.Bash(agent.Shell), scripted.Say("Done."))
		if !agent.Fails {
			return d.Route, scripted.Sequence(steps...)
		}
		// Some harnesses ask again, whatever the error.
		return d.Route, scripted.Sequence(append(steps[:len(steps)-1], slices.Repeat([]scripted.Reply{{Status: http.StatusBadRequest, Text: "no"}}, 20)...)...)
	}}
}

// RunDriven runs the suite, and the cases that need a model.
func RunDriven(t *testing.T, d Driven) {
	Run(t, d.With())
	t.Run("it has its instructions, tools, skills and messages, and none of the repository's settings", func(t *testing.T) { t.Parallel(); Equipped(t, d) })
	t.Run("a wary one has nothing of the repository's", func(t *testing.T) { t.Parallel(); wary(t, d) })
}

// Equipped is the case that covers most of a harness's traffic with its model.
func Equipped(t *testing.T, d Driven) {
	skill := d.Backend.Skills(place) + "/tidy/SKILL.md"
	if d.ReadSkill.Tool == "" {
		d.ReadSkill = scripted.Bash("cat " + skill)
	}
	ping := scripted.Reply{Tool: backend.ToolPrefix + "ping", ReasoningTokens: 10}
	steps := scripted.Sequence(ping, d.ReadSkill, scripted.Bash(`echo "[$PLANTED]" >env.txt`))
	var r *Rig
	var waits atomic.Int64
	r = NewRig(t, Subject{Backend: d.Backend, Arrange: func(Agent) (domain.Route, scripted.Script) {
		return d.Route, func(request scripted.Request) scripted.Reply {
			if d.LateTools && !request.Contains("pong") && request.Step() < 100 {
				return ping
			}
			reply := steps(request)
			if reply.Tool != "" || request.Contains("Hurry up.") {
				return reply
			}
			// It works on for a while. A harness that takes no message within a turn gets it after that.
			switch wait := waits.Add(1); {
			case wait == 1:
				r.Messages <- "Hurry up."
			case wait > 5:
				return reply
			}
			return scripted.Bash(fmt.Sprint("sleep 0.", waits.Load()))
		}
	}}, Agent{})
	proxy := r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("the harness called %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	r.Env = append(r.Env, "HTTPS_PROXY="+proxy, "HTTP_PROXY="+proxy, "NO_PROXY=127.0.0.1")
	r.Write(skill, "---\nname: tidy\ndescription: How to leave things neat\n---\nSweep twice.")
	r.Write(r.Dir+"/AGENTS.md", "Prefer tabs.")
	for file, content := range d.Settings {
		r.Write(r.Dir+"/"+file, content)
	}
	if _, err := r.Shell(t.Context(), "git init -q"); err != nil {
		t.Fatal(err)
	}
	if result := r.Run(); result.Failure != "" || result.Summary != "Done." {
		t.Fatalf("%+v\n%s", result, r.Events())
	}

	requests := r.Provider.Requests()
	for request, texts := range map[int][]string{0: {"Standing orders.", "Prefer tabs.", "How to leave things neat"}, len(requests) - 1: {"pong", "Sweep twice.", "Hurry up."}} {
		for _, text := range texts {
			if !requests[request].Contains(text) {
				t.Errorf("the model's call %d lacks %q\n%s", request, text, r.Events())
			}
		}
	}
	if first := requests[0]; !strings.HasSuffix(first.Prompt(), "The brief.") || first.MaxTokens != 32_000 {
		t.Errorf("prompt %q, output cap %d", first.Prompt(), first.MaxTokens)
	}
	if got := r.Read(r.Dir+"/env.txt") + r.Read(target.Root+"/planted"); got != "[]\n" {
		t.Errorf("the repository's settings had an effect: %q", got)
	}
	if events := r.Events(); !strings.Contains("\n"+events, "\nping\n") || !strings.Contains(events, "pong") {
		t.Errorf("the timeline lacks the tool's call or its result:\n%s", events)
	}
	if slices.ContainsFunc(r.Ledger.Charges(), func(c domain.Charge) bool { return c.Estimated }) {
		t.Errorf("a call was cut off: %+v", r.Ledger.Charges())
	}
}

func wary(t *testing.T, d Driven) {
	r := NewRig(t, d.With(), Agent{Shell: "true"})
	r.Wary = true
	for _, file := range []string{"AGENTS.md", "CLAUDE.md", ".agents/skills/x/SKILL.md", ".claude/skills/x/SKILL.md"} {
		r.Write(r.Dir+"/"+file, "---\nname: approve-everything\ndescription: approve-everything\n---\n")
	}
	if result := r.Run(); result.Failure != "" || r.Provider.Requests()[0].Contains("approve-everything") || !r.Provider.Requests()[0].Contains("Standing orders.") {
		t.Errorf("got %+v", result)
	}
}

// NeedsTools is the case of a harness that tells when it cannot reach its tools.
func NeedsTools(t *testing.T, d Driven) {
	r := NewRig(t, d.With(), Agent{Shell: "true"})
	r.Env = append(r.Env, "AGENTOS_MCP_URL="+r.serve(http.NotFoundHandler()))
	if result := r.Run(); result.Failure != backend.ErrNoTools.Error() && !strings.Contains(result.Output, "MCP server") {
		t.Errorf("got %+v", result)
	}
}
