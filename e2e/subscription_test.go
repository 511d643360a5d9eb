package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/codex"
	"agentos/internal/backend/harness"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

func TestASubscriptionIsAGrantThatIsShownCountedAndNeverStored(t *testing.T) {
	part := func(json string) string { return base64.RawURLEncoding.EncodeToString([]byte(json)) }
	jwt := part(`{"alg":"none"}`) + "." + part(`{"exp":9999999999,"https://api.openai.com/auth":{"chatgpt_account_id":"made-up-account","chatgpt_plan_type":"plus"}}`) + ".bWFkZS11cA"
	for _, c := range []struct {
		release                harness.Release
		token, variable, path  string
		header, value, outputs string
	}{
		{claude.Release, "sk-ant-oat01-made-up-Jd72mQp1", "ANTHROPIC_BASE_URL", "", "Anthropic-Beta", "oauth", "32000"},
		{codex.Release, jwt, "CHATGPT_BASE_URL", "/v1", "Chatgpt-Account-Id", "made-up-account", "0"},
	} {
		t.Run(c.release.Backend, func(t *testing.T) {
			w := newWorld(t, broken).with(c.release)
			w.provider = scripted.New(c.token, scripted.Sequence(scripted.Bash(fix+"; echo mine is "+c.token)))
			server := httptest.NewServer(w.provider)
			t.Cleanup(server.Close)
			w.env[c.variable] = server.URL + c.path
			agents := "agents: {builder: {backend: " + c.release.Backend + ", subscription: mine}}\n"
			run := []string{"run", "Find the answer", "--check", fixedCheck + " && ! env | grep -q " + c.token[len(c.token)-8:]}

			w.declare("policy: {secrets: []}\n%s", agents)
			w.keepSecret("mine", c.token)
			expectText(t, w.agentos(1, run...).stderr, "does not allow secret mine")
			w.declare("%s", agents)
			out := w.agentos(4, append(run, "--json")...)
			expectText(t, out.stderr, "subscription", "can read its token (mine)", "Its terms apply: https://")
			goal := parse[api.GoalState](w, out.stdout)
			expect(t, "what waits", goal.Question.Kind, domain.AboutResult)
			expect(t, "spend", goal.Spend, w.provider.Meter())
			sent := w.provider.Requests()[0]
			expectText(t, sent.Header.Get(c.header), c.value)
			expect(t, "the output cap", fmt.Sprint(sent.MaxTokens), c.outputs)

			everything := out.stdout + out.stderr + w.agentos(0, "logs", goal.ID, "--json").stdout
			for _, artifact := range w.detail(goal).Artifacts {
				if artifact.Kind != domain.ArtifactCommit {
					everything += w.agentos(0, "artifact", artifact.ID).stdout
				}
			}
			expectText(t, everything, "mine is [redacted]")
			onDisk, _ := exec.Command("grep", "-rlF", c.token, string(w.home)).Output()
			if strings.Contains(everything, c.token) || len(onDisk) > 0 || strings.Contains(everything, `"refused"`) {
				t.Errorf("the token is shown, or is in %q, or a call was refused", onDisk)
			}
		})
	}
}
