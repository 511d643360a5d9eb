package scripted

import (
	"hash/fnv"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

const (
	bytesPerToken = 4
	mediaTokens   = 1600 // one image or PDF
)

func tokensIn(text string) int64 { return int64(len(text)+bytesPerToken-1) / bytesPerToken }

// prefix is a request's input up to the end of one tool, system block or content block.
type prefix struct {
	hash   uint64
	tokens int64
	marker gjson.Result // the cache_control that ends it, if any
}

// prefixesOf returns the ever longer prefixes of a request, in the order in which
// the real provider caches them.
func prefixesOf(r Request) []prefix {
	request := gjson.ParseBytes(r.Body)
	blocks := slices.Concat(request.Get("tools").Array(), request.Get("system").Array(), request.Get("instructions").Array())
	for _, item := range r.items() {
		if r.API == domain.Messages {
			item = item.Get("content")
		}
		blocks = append(blocks, item.Array()...)
	}

	hash := fnv.New64a()
	hash.Write([]byte(request.Get("model").Str))
	prefixes := []prefix{{tokens: 8}} // the framing of any request
	for _, block := range blocks {
		text, media := contentOf(block)
		hash.Write([]byte(text))
		tokens := prefixes[len(prefixes)-1].tokens + tokensIn(text) + media*mediaTokens
		prefixes = append(prefixes, prefix{hash.Sum64(), tokens, block.Get("cache_control")})
	}
	if automatic := request.Get("cache_control"); automatic.Exists() {
		prefixes[len(prefixes)-1].marker = automatic
	}
	return prefixes
}

// contentOf returns what the model reads of a value, and how many images and PDFs
// it holds. It is the same for a text block as for its string shorthand, and
// wherever the cache markers are.
func contentOf(value gjson.Result) (text string, media int64) {
	switch kind := value.Get("type").Str; {
	case value.Type != gjson.JSON:
		return value.Raw, 0
	case kind == "text":
		return value.Get("text").Raw, 0
	case kind == "base64" || kind == "input_image" || kind == "image_url":
		return "", 1
	}
	var all strings.Builder
	value.ForEach(func(key, child gjson.Result) bool {
		if key.Str != "cache_control" {
			childText, childMedia := contentOf(child)
			all.WriteString(key.Raw + childText)
			media += childMedia
		}
		return true
	})
	return all.String(), media
}

// usage is the API's account of one call.
type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	ByLifetime struct {
		Minutes int64 `json:"ephemeral_5m_input_tokens"`
		Hour    int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	ServerTools struct {
		Searches int64 `json:"web_search_requests"`
	} `json:"server_tool_use,omitzero"`
}

// promptCache holds the hashes of cached prefixes. Entries never expire.
type promptCache map[uint64]bool

// read accounts for a request's input: the longest known prefix is read, the rest
// up to the last marker is written, and what follows is plain input. OpenAI's APIs
// cache all of a request unasked, and xAI charges nothing for writing it.
func (c promptCache) read(prefixes []prefix, r Request) usage {
	var u usage
	var known int64
	for i, p := range prefixes {
		if c[p.hash] {
			known = p.tokens
		}
		if p.marker.IsObject() || r.API != domain.Messages && i == len(prefixes)-1 {
			c[p.hash] = true
			u = usage{CacheRead: known, CacheWrite: p.tokens - known}
			if p.marker.Get("ttl").Str == "1h" {
				u.ByLifetime.Hour = u.CacheWrite
			}
		}
	}
	if isGrok(r.Model) {
		u.CacheWrite = 0
	}
	u.ByLifetime.Minutes = u.CacheWrite - u.ByLifetime.Hour
	u.Input = prefixes[len(prefixes)-1].tokens - u.CacheRead - u.CacheWrite
	return u
}

// cost is the provider's own bill for a call, rounded up to a micro-dollar. It
// shares nothing with package budget, so that tests can hold one against the
// other. An unknown model is billed as Opus.
func (u usage) cost(model string) domain.Money {
	input, cacheRead, output := int64(4000), int64(200), int64(20_000) // nano-dollars a token
	switch read := u.read(); {
	case strings.Contains(model, "fable"):
		input, cacheRead, output = 8000, 200, 40_000
	case strings.Contains(model, "sonnet"), strings.HasSuffix(model, "-sol") && read <= 272_000:
		input, cacheRead, output = 2000, 100, 10_000
	case strings.Contains(model, "haiku") && read > 100_000:
		input, cacheRead, output = 500, 50, 2500
	case strings.Contains(model, "haiku"):
		input, cacheRead, output = 100, 10, 500
	case strings.HasSuffix(model, "-sol"):
		input, cacheRead, output = 4000, 200, 15_000
	case strings.HasSuffix(model, "-terra") && read > 272_000:
		input, cacheRead, output = 2000, 100, 7500
	case strings.HasSuffix(model, "-terra"):
		input, cacheRead, output = 1000, 50, 5000
	case isGrok(model) && read >= 200_000:
		input, cacheRead, output = 4000, 1000, 12_000
	case isGrok(model):
		input, cacheRead, output = 2000, 500, 6000
	}
	nano := input*(u.Input+2*u.ByLifetime.Hour) + input*5/4*u.ByLifetime.Minutes + cacheRead*u.CacheRead + output*u.Output
	return domain.Money((nano+999)/1000) + domain.Money(u.ServerTools.Searches)*domain.Cent
}

// read is all the input, cached or not.
func (u usage) read() int64 { return u.Input + u.CacheWrite + u.CacheRead }

func isGrok(model string) bool { return strings.HasPrefix(model, "grok-") }
