package domain

import "time"

// Level grades confidence, risk and severity.
type Level string

// The levels. Confidence is High when deterministic checks alone support a claim,
// Moderate when it also rests on someone's judgement, and Low when evidence conflicts.
const (
	Low      Level = "low"
	Moderate Level = "moderate"
	High     Level = "high"
	Critical Level = "critical"
)

// Assessment says how far a plan, result or decision can be trusted.
type Assessment struct {
	Confidence      Level         `json:"confidence,omitempty"`
	Uncertainties   []Uncertainty `json:"uncertainties,omitempty"`
	Assumptions     []Assumption  `json:"assumptions,omitempty"`
	Disagreement    string        `json:"disagreement,omitempty"`
	InformationGaps []string      `json:"informationGaps,omitempty"`
}

// Uncertainty is something unknown that could change a decision.
type Uncertainty struct {
	Unknown      string `json:"unknown"`
	Impact       Level  `json:"impact"`
	Resolvable   bool   `json:"resolvable"`
	ProposedTest string `json:"proposedTest,omitempty"`
}

// Assumption is something taken as true without proof.
type Assumption struct {
	Statement string     `json:"statement"`
	Evidence  string     `json:"evidence,omitempty"`
	Owner     string     `json:"owner"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
}
