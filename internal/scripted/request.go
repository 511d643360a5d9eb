package scripted

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"

	"github.com/tidwall/gjson"
)

// Request is one call to the model.
type Request struct {
	API       domain.API
	Model     string
	MaxTokens int64 // 0 if it has no cap
	Stream    bool
	Header    http.Header
	Body      []byte
}

// Prompt returns the text of the latest user message that is more than a tool
// result. What a harness adds, such as <system-reminder> blocks, is left out.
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
	for _, item := range r.items() {
		content := item.Get("content")
		switch role := item.Get("role").Str; {
		case item.Type == gjson.String:
			prompt = item.Str
		case role == "tool":
			results = append(results, strings.Join(texts(content), "\n"))
		case item.Get("output").Exists():
			results = append(results, strings.Join(texts(item.Get("output")), "\n"))
		case role == "user":
			for _, result := range content.Get(`#(type=="tool_result")#`).Array() {
				results = append(results, strings.Join(texts(result.Get("content")), "\n"))
			}
			if said := slices.DeleteFunc(texts(content), isFromHarness); len(said) > 0 {
				prompt, results = strings.Join(said, "\n"), nil
			}
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(prompt, "<user_query>\n"), "\n</user_query>"), results
}

// items returns the messages, or the input.
func (r Request) items() []gjson.Result {
	if r.API == domain.Responses {
		return gjson.GetBytes(r.Body, "input").Array()
	}
	return gjson.GetBytes(r.Body, "messages").Array()
}

var fromHarness = regexp.MustCompile(`(?s)^\s*(Tool loaded\.|<system-reminder>.*</system-reminder>|<(environment_context|user_info)>.*)\s*$`)

func isFromHarness(text string) bool { return fromHarness.MatchString(text) }

// texts returns the text blocks of content, which is a string or a list of blocks.
func texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, text := range content.Get(`#(type%"*text")#.text`).Array() {
		all = append(all, text.Str)
	}
	return all
}
