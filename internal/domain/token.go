package domain

import "time"

// Token describes a credential: an operator's, unless it is for a worker or for metrics. Only a hash of the secret is kept.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Worker    string    `json:"worker,omitempty"`
	Metrics   bool      `json:"metrics,omitempty"`
}

// Expired reports whether its time is over.
func (t Token) Expired(now time.Time) bool { return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt) }
