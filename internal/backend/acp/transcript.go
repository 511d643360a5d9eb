package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/redact"
)

// The protocol does not say where an agent keeps its sessions, and some keep them in a database, which
// could be neither copied while it runs nor redacted. So the adapter writes down what it sees, and
// a resumed agent reads that at the start of a new session.

// The roles of a transcript's entries.
const (
	user     = "user"
	agent    = "assistant"
	called   = "tool call"
	returned = "tool result"
)

const (
	maxToolEntry = 8 << 10
	maxRecalled  = 256 << 10
)

type transcript struct {
	redactor *redact.Redactor
	lines    *io.PipeWriter
	writing  sync.WaitGroup
	giveUp   context.CancelFunc
}

// keep adds to the conversation's file until close.
func keep(ctx context.Context, s backend.Session) *transcript {
	// A last line that was cut off must not swallow the next.
	const add = `mkdir -p "${1%/*}"; if [ -s "$1" ] && [ -n "$(tail -c 1 "$1")" ]; then echo >>"$1"; fi; exec cat >>"$1"`
	reader, writer := io.Pipe()
	ctx, giveUp := context.WithCancel(ctx)
	t := &transcript{redactor: s.Log.Redactor, lines: writer, giveUp: giveUp}
	t.writing.Go(func() {
		// If this fails, the next attempt starts with less, or the harness's own failure says why.
		_, _ = s.Sandbox.Run(ctx, link.Command{Args: []string{"/bin/sh", "-c", add, "sh", files{}.Conversation(s.Place)}, Env: []string{backend.OwnPath}, Stdin: reader})
		_ = reader.Close()
	})
	return t
}

func (t *transcript) add(role, text string) {
	if role == called || role == returned {
		text = domain.Clip(t.redactor.String(text), maxToolEntry) // in this order, as half a secret is not found
	}
	_ = json.NewEncoder(t.lines).Encode(map[string]string{"role": role, "text": text})
}

// close returns once all is written, or after a few seconds if the agent keeps that from happening.
func (t *transcript) close() {
	_ = t.lines.Close()
	defer time.AfterFunc(5*time.Second, t.giveUp).Stop()
	t.writing.Wait()
	t.giveUp()
}

// recall returns the newest part of a resumed conversation, as the start of a prompt. It takes about a quarter of the model's context.
func recall(ctx context.Context, s backend.Session) (string, error) {
	if !s.Resumed {
		return "", nil
	}
	tail, err := s.Shell(ctx, `tail -c "$2" "$1"`, files{}.Conversation(s.Place), fmt.Sprint(min(maxRecalled, s.Window)))
	if err != nil {
		return "", err
	}
	var entries []string
	for line := range strings.Lines(tail) {
		if gjson.Valid(line) && gjson.Get(line, "role").Exists() {
			entries = append(entries, strings.TrimSpace(line))
		}
	}
	if len(entries) == 0 {
		s.WarnNotResumed("it has no whole entry")
		return "", nil
	}
	// Each stays a line of JSON, so that a tool's output cannot pass for the operator's words.
	return "# Your work so far\n\nThis is the latest part of your earlier conversation on this task, an entry to a line.\n\n" + strings.Join(entries, "\n") + "\n\n", nil
}
