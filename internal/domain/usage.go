package domain

// Usage counts the tokens of one model call, or of several.
type Usage struct {
	InputTokens      int64 `json:"inputTokens"` // neither read from nor written to a cache
	OutputTokens     int64 `json:"outputTokens"`
	CacheWriteTokens int64 `json:"cacheWriteTokens"`
	CacheReadTokens  int64 `json:"cacheReadTokens"`
}

// Tokens is the total that a token cap counts.
func (u Usage) Tokens() int64 {
	return u.InputTokens + u.OutputTokens + u.CacheWriteTokens + u.CacheReadTokens
}

// Charge is what one model call is booked at.
type Charge struct {
	Model string `json:"model"`
	Cost  Money  `json:"costUsd"`
	Usage Usage  `json:"usage"`
	// Estimated marks a call of unknown outcome, charged what it could have cost.
	Estimated bool `json:"estimated"`
}
