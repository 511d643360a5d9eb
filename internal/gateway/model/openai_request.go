package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// defaultOutput is the cap of a request that has none.
	defaultOutput = 32_000
	// mostOutput is where OpenAI's models stop by themselves.
	mostOutput = 128_000
	// largeImageTokens bounds one image, which OpenAI may read at its original size.
	largeImageTokens = 32_768
)

// readOpenAIField reads the fields that Responses and Chat Completions share.
func (r *request) readOpenAIField(name string, value gjson.Result) error {
	switch name {
	case "model":
		r.model = value.Str
	case "tools":
		return r.readOpenAITools(value, 0)
	case "tool_choice":
		return checkToolChoice(value)
	case "service_tier":
		return checkPriced(name, value, "auto", "default")
	case "prompt_cache_options":
		return cmp.Or(checkFields(value, name, "mode", "ttl"), checkLifetime(value))
	case "stream_options":
		_, err := readObject(value, name)
		return err
	case "stream":
		if !value.IsBool() {
			return badRequest("stream must be true or false")
		}
	case "store", "metadata", "user", "safety_identifier", "prompt_cache_key", "prompt_cache_retention",
		"temperature", "top_p", "top_logprobs", "parallel_tool_calls":
	case "search_parameters", "web_search_options":
		return badRequest("%s is not granted: it would have the provider act outside the sandbox", name)
	case "moderation", "access_programs":
		return badRequest("%s is not granted: it changes what the call is billed", name)
	default:
		return unknownField(name)
	}
	return nil
}

// capBy makes sure that the request goes with an output cap in the field with that name.
func (r *request) capBy(name string) {
	if r.maxTokens < 0 {
		r.maxTokens = defaultOutput
	}
	if !slices.Contains(r.capFields, name) {
		r.capFields = append(r.capFields, name)
	}
}

// readOpenAITools allows only the tools that the sandbox runs.
func (r *request) readOpenAITools(list gjson.Result, nesting int) error {
	return eachItem(list, "tools", func(_ int, value gjson.Result) error {
		tool, err := readObject(value, "a tool")
		if err != nil {
			return err
		}
		switch kind := tool.get("type").Str; {
		case kind == "function" || kind == "custom":
		case kind == "namespace" && nesting == 0:
			return r.readOpenAITools(tool.get("tools"), nesting+1)
		case kind == "local_shell" || kind == "apply_patch" || kind == "tool_search" && tool.get("execution").Str == "client":
			r.tokens += builtInToolTokens
		default:
			return badRequest("the provider-side tool %.100q is not granted", kind)
		}
		return nil
	})
}

// checkToolChoice refuses a choice that names a provider-side tool.
func checkToolChoice(value gjson.Result) error {
	if value.Type == gjson.String {
		return nil
	}
	choice, err := readObject(value, "tool_choice")
	if kind := choice.get("type").Str; err == nil && !slices.Contains([]string{"function", "custom", "allowed_tools", "apply_patch"}, kind) {
		return badRequest("the provider-side tool %.100q is not granted", kind)
	}
	return err
}

// checkLifetime refuses a cache entry that is kept for longer than the one whose price is known.
func checkLifetime(value gjson.Result) error {
	if !isSet(value) {
		return nil
	}
	options, err := readObject(value, "a cache option")
	if ttl := options.get("ttl"); err == nil && isSet(ttl) {
		return checkPriced("the cache lifetime", ttl, "30m")
	}
	return err
}

// readParts reads text, or a list of parts of either API.
func (r *request) readParts(content gjson.Result) error {
	if content.Type == gjson.String {
		return nil
	}
	return eachItem(content, "content", func(_ int, value gjson.Result) error {
		part, err := readObject(value, "a content part")
		if err != nil {
			return err
		}
		switch kind := part.get("type").Str; kind {
		case "text", "input_text", "output_text", "refusal":
		case "input_image":
			err = r.readImage(part, part.get("image_url"))
		case "image_url":
			var image object
			if image, err = readObject(part.get("image_url"), "image_url"); err == nil {
				err = r.readImage(image, image.get("url"))
			}
		case "input_file":
			err = r.readFile(part)
		case "file":
			var file object
			if file, err = readObject(part.get("file"), "file"); err == nil {
				err = r.readFile(file)
			}
		default:
			err = badRequest("content of type %.100q is not granted", kind)
		}
		return cmp.Or(err, checkLifetime(part.get("prompt_cache_breakpoint")), r.readCacheControl(part.get("cache_control")))
	})
}

func (r *request) readImage(image object, url gjson.Result) error {
	if isSet(image.get("file_id")) || !strings.HasPrefix(url.Str, "data:") {
		return errFetched
	}
	r.tokens += largeImageTokens - int64(len(url.Raw)) // it is not read as text
	return nil
}

func (r *request) readFile(file object) error {
	data := file.get("file_data").Str
	if isSet(file.get("file_id")) || isSet(file.get("file_url")) || !strings.HasPrefix(data, "data:") && strings.Contains(data, ":") {
		return errFetched
	}
	r.opaque = true
	return nil
}
