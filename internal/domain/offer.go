package domain

// Offer is what a worker says of itself.
type Offer struct {
	// Instance tells two machines apart that were given one token.
	Instance string   `json:"instance"`
	Version  string   `json:"version"`
	Arch     string   `json:"arch"`
	Sandbox  string   `json:"sandbox" doc:"What isolates its sandboxes."`
	Tools    []string `json:"tools,omitempty"`
	Capacity int      `json:"capacity"`
	// MemoryBytes is the limit of each sandbox there.
	MemoryBytes int64    `json:"memoryBytes"`
	Labels      []string `json:"labels,omitempty"`
	Region      string   `json:"region,omitempty"`
	Cloud       bool     `json:"cloud,omitempty"`
	PerHour     Money    `json:"pricePerHourUsd,omitempty"`
	Draining    bool     `json:"draining,omitempty"`
}
