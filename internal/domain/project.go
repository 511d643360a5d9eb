package domain

import "time"

// DefaultProject is the slug of the project that every home starts with.
const DefaultProject = "default"

// Project groups goals and agents.
type Project struct {
	Slug      string    `json:"slug"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
}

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
