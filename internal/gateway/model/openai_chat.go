package model

import (
	"bytes"
	"cmp"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

var chatAPI = &dialect{
	api: domain.Chat, path: "/v1/chat/completions", upstream: "/chat/completions",
	readField: (*request).readChatField, complete: (*request).completeChat,
	readAnswer: (*meter).readCompletion, readEvent: (*meter).readChunk,
}

func (r *request) readChatField(name string, value gjson.Result) error {
	switch name {
	case "max_tokens", "max_completion_tokens":
		return r.readCap(name, value)
	case "messages":
		return eachItem(value, name, r.readChatMessage)
	case "frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "seed", "stop", "top_k", "response_format", "reasoning_effort", "verbosity":
		return nil
	case "n", "modalities", "audio", "prediction":
		if value.Raw != "1" && value.Raw != `["text"]` {
			return badRequest("%s is not granted: it changes what the call is billed", name)
		}
		return nil
	default:
		return r.readOpenAIField(name, value)
	}
}

func (r *request) completeChat() {
	switch {
	case r.compatible:
		r.capBy("max_tokens")
	case r.maxTokens < 0:
		r.capBy("max_completion_tokens")
	}
	r.wantsUsage = r.fields.get("stream").Bool()
}

func (r *request) readChatMessage(_ int, value gjson.Result) error {
	message, err := readObject(value, "a message")
	if err != nil {
		return err
	}
	if isSet(message.get("audio")) {
		return errFetched
	}
	return cmp.Or(r.readParts(message.get("content")), r.readCacheControl(message.get("cache_control")))
}

func (m *meter) readCompletion(completion gjson.Result) {
	m.stopReason = completion.Get("choices.0.finish_reason").Str
	m.readOpenAIUsage(completion.Get("usage"), "prompt", "completion", true)
}

func (m *meter) readChunk(data []byte) {
	chunk := gjson.ParseBytes(data)
	switch {
	case string(bytes.TrimSpace(data)) == "[DONE]":
		m.ended = true
	case isSet(chunk.Get("error")):
		m.fail(data)
	case chunk.IsObject():
		m.started, m.stopReason = true, cmp.Or(chunk.Get("choices.0.finish_reason").Str, m.stopReason)
		m.mayEnd = m.stopReason != "" // not every server sends [DONE]
		m.readOpenAIUsage(chunk.Get("usage"), "prompt", "completion", m.mayEnd)
	}
}
