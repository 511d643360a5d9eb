// Package scripted is a model provider that speaks the Anthropic API and answers
// from a script. Tests and the demo run real harnesses against it, with no key
// and no network.
package scripted

import "sync/atomic"

// Reply is one answer of the model.
type Reply struct {
	Text  string
	Tool  string // a tool to call, after Text
	Input any    // the tool's input, as a value that encodes to a JSON object
	// Status answers with an API error instead, which is not billed. Text is its message.
	Status int
	// Cut breaks the connection midway through the answer.
	Cut bool
	// Hold stalls the answer, after message_start if it is streamed, until it is
	// closed or the client leaves.
	Hold <-chan struct{}
	// OutputTokens is derived from the content when 0. Above the request's
	// max_tokens, the answer stops there, without its tool call.
	OutputTokens int64
}

// Say returns a reply that ends the turn with text.
func Say(text string) Reply { return Reply{Text: text} }

// Bash returns a reply that runs a command with Claude Code's shell tool.
func Bash(command string) Reply {
	return Reply{Tool: "Bash", Input: map[string]string{"command": command}}
}

// Script chooses the reply to a request. It may be called concurrently.
type Script func(Request) Reply

// Sequence returns a script that gives replies in order, whoever asks, and then says "Done.".
func Sequence(replies ...Reply) Script {
	var calls atomic.Int64
	return func(Request) Reply {
		if n := calls.Add(1); n <= int64(len(replies)) {
			return replies[n-1]
		}
		return Say("Done.")
	}
}
