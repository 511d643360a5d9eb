package domain

import (
	"slices"
	"time"
)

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

// Levels lists every Level, from the lowest.
var Levels = []Level{Low, Moderate, High, Critical}

// AtLeast compares levels.
func (l Level) AtLeast(other Level) bool {
	return slices.Index(Levels, l) >= slices.Index(Levels, other)
}

// Risk is the class that decides how much process a goal gets, and why.
type Risk struct {
	Class   Level    `json:"class" jsonschema:"low, moderate, high or critical"`
	Reasons []string `json:"reasons,omitempty"`
}

// Raised returns the higher of two risks.
func (r Risk) Raised(other Risk) Risk {
	if r.Class.AtLeast(other.Class) {
		return r
	}
	return other
}

// Material returns the uncertainties that must change what happens next.
func (a Assessment) Material() []Uncertainty {
	return slices.DeleteFunc(slices.Clone(a.Uncertainties), func(u Uncertainty) bool { return !u.Impact.AtLeast(High) })
}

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
