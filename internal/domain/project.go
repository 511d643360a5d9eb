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

// Token describes an operator's credential. Only a hash of the secret is kept.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}
