package scripted

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is one call to /v1/messages.
type Request struct {
	Model     string
	MaxTokens int64
	Stream    bool
	Header    http.Header
	Body      []byte
}

// Prompt returns the text of the latest user message that is more than a tool
// result. What Claude Code adds, such as <system-reminder> blocks, is left out.
func (r Request) Prompt() string {
	prompt, _ := r.turn()
	return prompt
}

// Step returns the number of tool results since the prompt.
func (r Request) Step() int {
	_, results := r.turn()
	return len(results)
}

// LastToolResult returns the text of the latest tool result since the prompt, or "".
func (r Request) LastToolResult() string {
	_, results := r.turn()
	if len(results) == 0 {
		return ""
	}
	return results[len(results)-1]
}

// Contains reports whether any string in the request contains text.
func (r Request) Contains(text string) bool { return contains(gjson.ParseBytes(r.Body), text) }

func contains(value gjson.Result, text string) (found bool) {
	if value.Type != gjson.JSON {
		return strings.Contains(value.Str, text)
	}
	value.ForEach(func(_, child gjson.Result) bool {
		found = contains(child, text)
		return !found
	})
	return found
}

// turn returns the prompt and the tool results that follow it. A resumed
// conversation has its new prompt in the same message as the last tool result.
func (r Request) turn() (prompt string, results []string) {
	for _, message := range gjson.GetBytes(r.Body, `messages.#(role=="user")#`).Array() {
		content := message.Get("content")
		for _, result := range content.Get(`#(type=="tool_result")#`).Array() {
			results = append(results, strings.Join(texts(result.Get("content")), "\n"))
		}
		said := slices.DeleteFunc(texts(content), isFromHarness)
		if len(said) > 0 {
			prompt, results = strings.Join(said, "\n"), nil
		}
	}
	return prompt, results
}

func isFromHarness(text string) bool {
	text = strings.TrimSpace(text)
	return text == "Tool loaded." || strings.HasPrefix(text, "<system-reminder>") && strings.HasSuffix(text, "</system-reminder>")
}

// texts returns the text blocks of content, which is a string or a list of blocks.
func texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, text := range content.Get(`#(type=="text")#.text`).Array() {
		all = append(all, text.Str)
	}
	return all
}
