package domain

import "time"

// SourceKind says what starts work without the operator.
type SourceKind string

// The kinds of source.
const (
	FromTrigger    SourceKind = "trigger"
	FromAutomation SourceKind = "automation"
	FromTask       SourceKind = "task" // a card with a schedule
)

// SourceID names a trigger, an automation or a scheduled card.
type SourceID struct {
	Project string     `json:"project"`
	Kind    SourceKind `json:"kind" enum:"trigger,automation,task"`
	Name    string     `json:"name" doc:"For a scheduled card, its id."`
}

func (s SourceID) String() string { return "the " + string(s.Kind) + " " + s.Name }

// Command is the operator's command that does verb to the source.
func (s SourceID) Command(verb string) string {
	noun := string(s.Kind)
	if s.Kind == FromTask {
		noun = "task schedule"
	}
	return "agentos " + noun + " " + verb + " " + s.Name + " --project " + s.Project
}

// Source is what started a routine run, whose success needs nobody's attention.
type Source struct {
	SourceID
	FireID       string   `json:"fireId"`
	ArchiveAfter Duration `json:"archiveAfter"`
}

// FireStatus says what came of a delivery or a slot.
type FireStatus string

// The statuses of a fire. Only a queued one changes, and an attached one that no agent heard.
const (
	FireQueued   FireStatus = "queued"
	FireStarted  FireStatus = "started"
	FireAttached FireStatus = "attached" // to open work with the same key
	FireSkipped  FireStatus = "skipped"  // as its source says it should be
	FireRefused  FireStatus = "refused"  // for its signature, its form or a limit
	FireFailed   FireStatus = "failed"   // its work could not be started
)

// Fire is the record of one delivery to a trigger, or of one slot of a schedule.
type Fire struct {
	ID     string     `json:"id"`
	Source SourceID   `json:"source"`
	Status FireStatus `json:"status" enum:"queued,started,attached,skipped,refused,failed"`
	Reason string     `json:"reason,omitempty"`
	// Delivery is what tells a sender's retry from a new delivery.
	Delivery string    `json:"delivery,omitempty"`
	Event    string    `json:"event,omitempty"`
	Key      string    `json:"key,omitempty" doc:"What the trigger's key came to."`
	Slot     time.Time `json:"slot,omitzero"`
	// By is set if the operator asked for it.
	By         string    `json:"by,omitempty"`
	ReplayOf   string    `json:"replayOf,omitempty"`
	Repeats    int       `json:"repeats,omitempty" doc:"How often the same delivery came again."`
	Replayable bool      `json:"replayable,omitempty"`
	RunID      string    `json:"runId,omitempty"`
	SubjectID  string    `json:"subjectId,omitempty" doc:"The goal or task that it started or joined."`
	CreatedAt  time.Time `json:"createdAt"`
	AttachedAt time.Time `json:"attachedAt,omitzero" doc:"When it joined that work. It may have been queued before."`
}

// SourceState is what is kept of a source besides its definition.
type SourceState struct {
	SourceID
	// Schedule is what DueAt was worked out from. Both are unset for a trigger.
	Schedule *Schedule `json:"schedule,omitempty"`
	DueAt    time.Time `json:"dueAt,omitzero"`
	// Paused says why it is paused, if it is.
	Paused string `json:"paused,omitempty"`
	// AlarmRunID is the run of the card that asks whether it may go on.
	AlarmRunID string `json:"alarmRunId,omitempty"`
	// ReadUpTo is the time from which a trigger's repository is searched for labels and mentions.
	ReadUpTo time.Time `json:"readUpTo,omitzero"`
	// ResumedAt is the time from which its fires' failures count anew.
	ResumedAt time.Time `json:"resumedAt,omitzero"`
}
