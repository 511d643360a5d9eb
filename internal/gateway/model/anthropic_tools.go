package model

import (
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

const (
	// builtInToolTokens covers the definition that the provider supplies for a tool of its own design.
	builtInToolTokens = 16_384
	// searchResultTokens is the allowance for the results of one web search. The
	// API has no way to bound them.
	searchResultTokens = 25_000
)

// builtInClientTool matches the tools that the provider defines and the sandbox runs.
var builtInClientTool = regexp.MustCompile(`^(bash|text_editor|memory|computer|computer_toolset|browser_toolset|wait)_\d{8}$`)

// searchTool is the one provider-side tool that can be granted. Its later versions run code, with no bound on their steps.
const searchTool = "web_search_20250305"

func (r *request) readTool(index int, value gjson.Result) error {
	tool, isClientTool, err := r.readDefinition(value)
	if err != nil || isClientTool {
		return err
	}
	kind := tool.get("type").Str
	uses := int64(min(r.searchesGranted, domain.MaxWebSearches))
	if kind != searchTool || uses <= 0 {
		return badRequest("the provider-side tool %.100q is not granted", kind)
	}
	if r.searches > 0 {
		return badRequest("the provider-side tool %q is listed twice", kind)
	}
	if bound := tool.get("max_uses"); isSet(bound) {
		asked, err := readCount(bound, "max_uses")
		if err != nil {
			return err
		}
		uses = min(uses, max(asked, 1))
	}
	r.searches, r.searchesPath = uses, fmt.Sprintf("tools.%d.max_uses", index)
	return nil
}

// readDefinition reads a tool, and reports whether it is the sandbox that runs it.
func (r *request) readDefinition(value gjson.Result) (tool object, isClientTool bool, err error) {
	if tool, err = readObject(value, "a tool"); err != nil {
		return nil, false, err
	}
	size := int64(len(value.Raw))
	kind := tool.get("type")
	isClientTool = !isSet(kind) || kind.Str == "custom"
	if !isClientTool {
		isClientTool = builtInClientTool.MatchString(kind.Str)
		r.tokens += builtInToolTokens
		size += builtInToolTokens
	}
	r.largestTool = max(r.largestTool, size)
	return tool, isClientTool, r.readCacheControl(tool.get("cache_control"))
}

// readToolAddition reads a tool that is added in the middle of a conversation.
func (r *request) readToolAddition(value gjson.Result) error {
	addition, err := readObject(value, "an added tool")
	if err != nil {
		return err
	}
	switch addition.get("type").Str {
	case "tool_reference":
		r.toolReferences++
		return nil
	case "tool_definition":
		if _, isClientTool, err := r.readDefinition(addition.get("definition")); err != nil || isClientTool {
			return err
		}
	}
	return badRequest("a provider-side tool cannot be added in the middle of a conversation")
}
