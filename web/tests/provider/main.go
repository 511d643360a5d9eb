// Command provider is the scripted model of the browser tests. It reads its script from standard input, prints its
// address and that of the pinned Claude Code, and serves until its input ends.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/scripted"
)

// scene is a turn's replies, for a prompt that holds When and whose own part holds Part.
type scene struct {
	When, Part string
	Replies    []scripted.Reply
}

type play struct {
	Key    string
	Scenes []scene
}

func (p play) reply(request scripted.Request) scripted.Reply {
	_, part, _ := strings.Cut(request.Prompt(), "# Your part")
	part, _, _ = strings.Cut(part, "\n# ")
	for _, s := range p.Scenes {
		if strings.Contains(request.Prompt(), s.When) && strings.Contains(part, s.Part) {
			if request.Step() < len(s.Replies) {
				return s.Replies[request.Step()]
			}
			break
		}
	}
	return scripted.Say("Done.")
}

func main() {
	var script play
	if err := json.NewDecoder(os.Stdin).Decode(&script); err != nil {
		log.Fatal(err)
	}
	harness, err := harnesstest.Cached(context.Background(), claude.Release)
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(scripted.New(script.Key, script.reply))
	if err := json.NewEncoder(os.Stdout).Encode(map[string]string{"url": server.URL, "harness": harness.Pinned()}); err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // any end of it is the sign to go
}
