package domain

// Offer is what a worker says of itself.
type Offer struct {
	// Instance tells two machines apart that were given one token.
	Instance string `json:"instance"`
	Version  string `json:"version"`
	Arch     string `json:"arch"`
	Sandbox  string `json:"sandbox" doc:"What isolates its sandboxes."`
	// Tools are the KnownPrograms that its sandboxes see, unless they run Images, which bring their own.
	Tools    []string `json:"tools,omitempty"`
	Images   bool     `json:"images,omitempty"`
	Capacity int      `json:"capacity"`
	// MemoryBytes is the limit of each sandbox there.
	MemoryBytes int64    `json:"memoryBytes"`
	Labels      []string `json:"labels,omitempty"`
	Region      string   `json:"region,omitempty"`
	Cloud       bool     `json:"cloud,omitempty"`
	PerHour     Money    `json:"pricePerHourUsd,omitempty"`
	Draining    bool     `json:"draining,omitempty"`
}

// Missing returns the KnownPrograms that its sandboxes are certain to lack.
func (o Offer) Missing() []string {
	if o.Images {
		return nil
	}
	return ProgramsBesides(o.Tools)
}
