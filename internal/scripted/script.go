// Package scripted is a model provider that speaks the Messages, Responses and Chat
// Completions APIs, and answers from a script. Tests and the demo run real harnesses against it, with no key
// and no network.
package scripted

import (
	"sync/atomic"
	"time"
)

// Reply is one answer of the model.
type Reply struct {
	Text string
	// Tool is called after Text. "Bash" and "mcp__agentos__NAME" are Claude Code's names,
	// and become those of whichever harness asks.
	Tool  string
	Input any // the tool's input, as a value that encodes to a JSON object
	// Status answers with an API error instead, which is not billed. Text is its message.
	Status     int
	RetryAfter time.Duration // the reset that the error states
	Quota      bool          // the error says that an allowance is used up, and not that calls come too fast
	// NoUsage leaves the usage out of the answer. The call is billed all the same.
	NoUsage bool
	// Cut breaks the connection midway through the answer.
	Cut bool
	// Hold stalls the answer, after its first event if it is streamed, until it is
	// closed or the client leaves.
	Hold <-chan struct{}
	// OutputTokens is derived from the content when 0. Above the request's
	// max_tokens, the answer stops there, without its tool call.
	OutputTokens int64
	// ReasoningTokens are billed as output. A Grok model spends them beyond the request's cap.
	ReasoningTokens int64
	// Searches are the web searches that a Messages answer reports, and is billed for.
	Searches int64
}

// Say returns a reply that ends the turn with text.
func Say(text string) Reply { return Reply{Text: text} }

// Bash returns a reply that runs a command with the harness's shell tool.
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
