package model

import "github.com/tidwall/gjson"

const (
	// imageTokens bounds one image of any size, since the provider scales it down.
	imageTokens = 8192
	// maxNesting is deeper than the API nests blocks, and keeps reading linear.
	maxNesting = 4
)

func (r *request) readMessage(_ int, value gjson.Result) error {
	message, err := readObject(value, "a message")
	if err != nil {
		return err
	}
	if err := r.readCacheControl(message.get("cache_control")); err != nil {
		return err
	}
	return r.readContent(message.get("content"), 0)
}

// readContent reads text, a block or a list of blocks. It follows only the places
// where the API takes blocks, so text and tool inputs may look like anything.
func (r *request) readContent(content gjson.Result, nesting int) error {
	switch {
	case content.Type != gjson.JSON:
		return nil
	case nesting > maxNesting:
		return badRequest("content blocks are nested more than %d deep", maxNesting)
	case content.IsObject():
		return r.readBlock(content, nesting)
	default:
		return eachItem(content, "content", func(_ int, block gjson.Result) error { return r.readBlock(block, nesting) })
	}
}

func (r *request) readBlock(value gjson.Result, nesting int) error {
	block, err := readObject(value, "a content block")
	if err != nil {
		return err
	}
	switch kind := block.get("type").Str; kind {
	case "text", "thinking", "redacted_thinking", "tool_use", "tool_result", "tool_removal", "browser_state",
		"server_tool_use", "web_search_tool_result", "web_search_tool_result_error",
		"web_fetch_tool_result", "web_fetch_result", "web_fetch_tool_result_error":
	case "image":
		r.tokens += imageTokens
		err = r.readSource(block.get("source"), nesting)
	case "document":
		r.opaque = true // a PDF is compressed, and citations add to any document
		err = r.readSource(block.get("source"), nesting)
	case "search_result", "web_search_result":
		r.opaque = true
	case "tool_reference":
		r.toolReferences++
	case "tool_addition":
		err = r.readToolAddition(block.get("tool"))
	default:
		err = badRequest("content of type %.100q is not granted", kind)
	}
	if err != nil {
		return err
	}
	if err := r.readCacheControl(block.get("cache_control")); err != nil {
		return err
	}
	return r.readContent(block.get("content"), nesting+1)
}

// readSource allows only content that is in the request itself.
func (r *request) readSource(value gjson.Result, nesting int) error {
	source, err := readObject(value, "a source")
	if err != nil {
		return err
	}
	switch kind := source.get("type").Str; {
	case isSet(source.get("url")) || isSet(source.get("file_id")) || (kind != "base64" && kind != "text" && kind != "content"):
		return errFetched
	case kind == "base64":
		r.tokens -= int64(len(source.get("data").Raw)) // it is not read as text
	}
	return r.readContent(source.get("content"), nesting+1)
}

func (r *request) readCacheControl(value gjson.Result) error {
	if !isSet(value) {
		return nil
	}
	control, err := readObject(value, "cache_control")
	if ttl := control.get("ttl"); err == nil && isSet(ttl) {
		r.hourCache = r.hourCache || ttl.Str == "1h"
		return checkPriced("the cache lifetime", ttl, "5m", "1h")
	}
	return err
}
