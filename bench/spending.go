package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/scripted"
)

func request(model string, maxTokens, size int) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":%d,"stream":true,"messages":[{"role":"user","content":%q}]}`, model, maxTokens, strings.Repeat("word ", size/5))
}

// firstByte is the median time from sending a 50 kB request to the first byte of its answer.
func firstByte(baseURL, apiKey string) time.Duration {
	body := []byte(request("claude-haiku-5-5", 1000, 50_000))
	return median(300, func() time.Duration {
		call := must(http.NewRequest(http.MethodPost, baseURL+"/v1/messages", bytes.NewReader(body)))
		call.Header.Set("X-Api-Key", apiKey)
		call.Header.Set("Content-Type", "application/json")
		began := time.Now()
		response, err := http.DefaultClient.Do(call)
		check(err)
		defer response.Body.Close()
		must(response.Body.Read(make([]byte, 1)))
		took := time.Since(began)
		if must(io.Copy(io.Discard, response.Body)); response.StatusCode != http.StatusOK {
			panic(response.Status)
		}
		return took
	})
}

func gateway(r *rig) {
	check(os.WriteFile(r.path("tools/bench"), must(os.ReadFile(must(os.Executable()))), 0o755))
	r.serve("home")
	r.agent("client", "bench -client")
	direct := firstByte(r.site.URL, key)
	through := must(time.ParseDuration(r.finish(r.task("client", intake.Limits{}), domain.Completed)))
	row("Added to first byte, 50 kB request from a sandbox", through-direct, ms(direct)+": a direct call", "2 ms")
}

// addClaude puts the pinned Claude Code on the server's PATH.
func (r *rig) addClaude() {
	installed := claude.Backend{Dir: filepath.Join(must(os.UserCacheDir()), "agentos-tests")}.Harness()
	check(installed.Install(r.ctx, harness.Registry()))
	check(os.Symlink(installed.Pinned(), r.path("tools/claude")))
}

func budget(r *rig) {
	r.addClaude()
	r.serve("home")
	r.agent("loops", `for i in $(seq 20); do while curl -sf -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" `+
		`-H content-type:application/json -d '`+request("claude-opus-5-6", 32000, 4000)+`'; do :; done & done; wait`)
	// Each turn writes 1,500 tokens, and reads a result of 4 kB into a conversation that only grows.
	r.script.Store(new(scripted.Script(func(scripted.Request) scripted.Reply {
		reply := scripted.Bash("seq 1000")
		reply.OutputTokens = 1500
		return reply
	})))
	for _, agent := range [][2]string{{"loops", "20 looping clients"}, {"default", "Claude Code"}} {
		for _, limit := range []domain.Money{domain.Dollar, 5 * domain.Dollar, 10 * domain.Dollar} {
			before := r.provider.Meter()
			r.finish(r.task(agent[0], intake.Limits{Budget: &limit}), domain.Stopped)
			used := fmt.Sprintf("%.1f%%", 100*(r.provider.Meter()-before).Dollars()/limit.Dollars())
			row(fmt.Sprintf("Share of a %s cap that is billed: %s", limit, agent[1]), used, "the provider's own meter", "85% to 100%")
		}
	}
}
