package model

import (
	"math"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// ticksPerMicroDollar is the unit in which xAI states what it billed.
const ticksPerMicroDollar = 10_000

// readOpenAIUsage takes in a usage report, in which the two APIs have their own words for in and out.
func (m *meter) readOpenAIUsage(usage gjson.Result, in, out string, final bool) {
	if !usage.IsObject() {
		return
	}
	input, output := tokenCount(usage.Get(in+"_tokens")), usage.Get(out+"_tokens")
	// The input includes what was read from the cache and written to it.
	m.used.CacheReadTokens = min(input, tokenCount(usage.Get(in+"_tokens_details.cached_tokens")))
	m.used.CacheWriteTokens = min(input-m.used.CacheReadTokens, tokenCount(usage.Get(in+"_tokens_details.cache_write_tokens")))
	m.used.InputTokens = input - m.used.CacheReadTokens - m.used.CacheWriteTokens
	// OpenAI counts reasoning in the output, and xAI only in the total.
	m.used.OutputTokens = max(tokenCount(output), tokenCount(usage.Get("total_tokens"))-input)
	m.billed = domain.Money(math.Ceil(min(usage.Get("cost_in_usd_ticks").Num, 1e16) / ticksPerMicroDollar))
	m.counted(output, final)
}
