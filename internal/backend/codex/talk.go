package codex

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
)

// talk is one turn of one thread.
type talk struct {
	session      backend.Session
	instructions string
	conversation string
	ended        chan backend.Result

	lastWords string // only hear uses it
}

func input(text string) []rpc.Object { return []rpc.Object{{"type": "text", "text": text}} }

func (t *talk) drive(ctx context.Context, peer *rpc.Peer) (none backend.Result, _ error) {
	token := t.session.Subscription
	hello := rpc.Object{"clientInfo": rpc.Object{"name": "agentos", "version": "1"}, "capabilities": rpc.Object{"experimentalApi": token != ""}}
	if _, err := peer.Call(ctx, "initialize", hello); err != nil {
		return none, err
	}
	if err := peer.Notify(ctx, "initialized"); err != nil {
		return none, err
	}
	if token != "" {
		if err := signIn(ctx, peer, token); err != nil {
			return none, err
		}
	}
	thread, err := t.open(ctx, peer)
	if err != nil {
		return none, err
	}
	if _, err := t.session.Shell(ctx, `ln -sf "$1" "$2"`, thread.Get("path").Str, t.conversation); err != nil {
		return none, err
	}
	id := thread.Get("id").Str
	started, err := peer.Call(ctx, "turn/start", rpc.Object{"threadId": id, "input": input(t.session.Brief)})
	if err != nil {
		return none, err
	}
	peer.SteerWith(func(message string) (string, rpc.Object) {
		return "turn/steer", rpc.Object{"threadId": id, "expectedTurnId": started.Get("turn.id").Str, "input": input(message)}
	})
	select {
	case result := <-t.ended:
		return result, nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// placeSaved copies the saved conversation to where Codex looks for it, by the thread's id, and prints that.
const placeSaved = `id=$(head -n 1 "$1" | grep -o '"id":"[0-9a-f-]\{36\}"' | head -n 1 | cut -d '"' -f 4) && [ -n "$id" ] &&
	mkdir -p "$2" && cp "$1" "$2/rollout-2000-01-01T00-00-00-$id.jsonl" && echo "$id"`

// open returns the saved thread if it can be resumed, or else a new one.
func (t *talk) open(ctx context.Context, peer *rpc.Peer) (gjson.Result, error) {
	s := t.session
	options := rpc.Object{"cwd": s.Dir, "model": s.Route.Model, "approvalPolicy": "never", "sandbox": "danger-full-access", "developerInstructions": t.instructions}
	if s.Resumed {
		id, err := s.Shell(ctx, placeSaved, t.conversation, home(s.Place)+"/sessions/2000/01/01")
		if err != nil {
			return gjson.Result{}, err
		}
		options["threadId"], options["excludeTurns"] = id, true
		resumed, err := peer.Call(ctx, "thread/resume", options)
		if !rpc.Refused(err) {
			return resumed.Get("thread"), err
		}
		s.WarnNotResumed(err.Error())
		delete(options, "threadId")
		delete(options, "excludeTurns")
	}
	started, err := peer.Call(ctx, "thread/start", options)
	return started.Get("thread"), err
}

func (t *talk) hear(peer *rpc.Peer, method string, params gjson.Result) rpc.Object {
	item := params.Get("item")
	id := item.Get("id").Str
	tool, arguments, output := toolIn(item)
	switch {
	case method == "item/started" && tool != "":
		peer.ToolStarted(id, tool, arguments)
	case method == "item/completed" && tool != "":
		peer.ToolEnded(id, output, item.Get("status").Str != "completed")
	case method == "item/completed" && item.Get("type").Str == "agentMessage":
		t.lastWords = item.Get("text").Str
		t.session.Log.Note(domain.EventMessage, t.lastWords, nil)
	case method == "turn/completed":
		result := backend.Result{Summary: t.lastWords}
		if turn := params.Get("turn"); turn.Get("status").Str != "completed" {
			result.Failure, result.Output = "Codex gave up", cmp.Or(turn.Get("error.message").Str, turn.Get("status").Str)
		}
		select {
		case t.ended <- result:
		default:
		}
	}
	return nil
}

// toolIn reads an item as a tool call. Its name is empty if the item is none.
func toolIn(item gjson.Result) (name string, arguments gjson.Result, output string) {
	switch item.Get("type").Str {
	case "commandExecution":
		return "shell", item.Get("{command}"), item.Get("aggregatedOutput").Str
	case "mcpToolCall":
		return backend.ToolPrefix + item.Get("tool").Str, item.Get("arguments"), cmp.Or(item.Get("error.message").Str, backend.TextOf(item.Get("result.content")))
	case "fileChange":
		return "apply_patch", item.Get(`{changes.0.path,changes}`), item.Get("status").Str
	default:
		return "", arguments, ""
	}
}
