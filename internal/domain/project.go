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

// Profile is one immutable version of an agent's configuration. Its ID is a hash
// of its content, so an attempt's citation can never come to mean something else.
type Profile struct {
	ID           string   `json:"id"`
	Project      string   `json:"project"`
	Agent        string   `json:"agent"`
	Prompt       string   `json:"prompt"`
	Capabilities []string `json:"capabilities"`
}

// Token describes an operator's credential. Only a hash of the secret is kept.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}
