package domain

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// LessonStatus is where a learning proposal stands.
type LessonStatus string

// The statuses. Only an accepted proposal has any effect.
const (
	LessonPending  LessonStatus = "pending"
	LessonAccepted LessonStatus = "accepted"
	LessonRejected LessonStatus = "rejected"
	LessonReverted LessonStatus = "reverted"
)

// Amendment changes one key of agentos.yml.
type Amendment struct {
	Path   []string `json:"path" doc:"The keys down to it, such as [agents, builder, prompt]. An item of a list goes by its number, from 0."`
	Value  any      `json:"value,omitempty" doc:"Without one, the key is removed."`
	Append bool     `json:"append,omitempty" doc:"Add the value to the end of a list, or as a paragraph to a text."`
}

// LooseValue reads JSON, and takes anything else as text.
func LooseValue(text string) (value any) {
	if text != "" && json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

// Key writes the path as people do.
func (a Amendment) Key() string { return strings.Join(a.Path, ".") }

// Teaching is one version of what a proposal would change: memory, or agentos.yml.
type Teaching struct {
	Reason string     `json:"reason,omitempty"`
	Memory *Knowledge `json:"memory,omitempty"`
	Edit   *Amendment `json:"edit,omitempty"`
}

// Target names what it changes.
func (t Teaching) Target() string {
	if t.Edit == nil {
		return "memory"
	}
	path := slices.Concat(t.Edit.Path, []string{"", "", ""})
	switch section, key := path[0], path[2]; {
	case section == "criteria" || section == "goalTemplates" && key == "criteria":
		return "evaluator"
	case section == "policy" && path[1] == "routing", section == "agents" && slices.Contains([]string{"backend", "model", "target", "runner", "routing"}, key):
		return "routing"
	case section == "agents" || section == "skills" || section == "foundationalPrompt":
		return "profile"
	case section == "templates" || section == "goalTemplates" || section == "triggers" || section == "automations":
		return "template"
	}
	return "policy"
}

// Lesson is a learning proposal.
type Lesson struct {
	ID      string       `json:"id"`
	Project string       `json:"project"`
	Target  string       `json:"target" enum:"memory,profile,template,evaluator,routing,policy"`
	Status  LessonStatus `json:"status" enum:"pending,accepted,rejected,reverted"`
	Teaching
	Version int          `json:"version"`
	Earlier []Teaching   `json:"earlier,omitempty" doc:"The versions before, from the first."`
	Source  Author       `json:"source"`
	Trial   *LessonTrial `json:"trial,omitempty" doc:"Of this version."`
	Applied *Applied     `json:"applied,omitempty"`
	History []LessonStep `json:"history"`

	CreatedAt time.Time `json:"createdAt"`
}

// LessonStep is one thing that was done with a proposal.
type LessonStep struct {
	Action string    `json:"action" enum:"proposed,revised,tried,accepted,rejected,reverted"`
	By     string    `json:"by"`
	Note   string    `json:"note,omitempty"`
	At     time.Time `json:"at"`
	// Approved are the widenings that the operator agreed to with this step.
	Approved []string `json:"approved,omitempty"`
}

// Applied is what an acceptance did, and so what a revert undoes.
type Applied struct {
	Diff     string   `json:"diff"`
	EntryID  string   `json:"entryId,omitempty"`
	Replaced []string `json:"replaced,omitempty"`
	// Was and Is are the key's values before and after, and Revision is the file's after.
	Was      any    `json:"was,omitempty"`
	Is       any    `json:"is,omitempty"`
	Revision string `json:"revision,omitempty"`
}

// TrialOutcome says what a proposal would have done to a recorded run.
type TrialOutcome string

// The outcomes.
const (
	TrialChanges    TrialOutcome = "changes"
	TrialSame       TrialOutcome = "same"
	TrialImpossible TrialOutcome = "impossible" // the record cannot tell
)

// LessonTrial is a proposal held against a recorded run.
type LessonTrial struct {
	RunID   string       `json:"runId"`
	Outcome TrialOutcome `json:"outcome" enum:"changes,same,impossible"`
	Summary string       `json:"summary"`
	Detail  string       `json:"detail,omitempty"`
}
