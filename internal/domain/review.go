package domain

// Review is a reviewer's answer.
type Review struct {
	Verdict  string   `json:"verdict" jsonschema:"approve, reject or unsure"`
	Summary  string   `json:"summary" jsonschema:"what you examined, and what you found"`
	MustFix  []string `json:"mustFix,omitempty" jsonschema:"with reject: each fault, with its file and line"`
	Criteria []Grade  `json:"criteria,omitempty" jsonschema:"one for each criterion that has a rubric"`
	Assessment
}

// The verdicts of a review.
const (
	ReviewApproves = "approve"
	ReviewRejects  = "reject"
	ReviewIsUnsure = "unsure"
)

// Grade is a reviewer's verdict on one rubric.
type Grade struct {
	ID       string `json:"id"`
	Met      bool   `json:"met"`
	Evidence string `json:"evidence" jsonschema:"what you saw that shows it"`
}
