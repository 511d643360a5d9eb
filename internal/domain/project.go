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
