package domain

import "time"

// Hold is a legal hold. While it is in force, nothing of its run, or of its whole project, is removed.
type Hold struct {
	ID         string    `json:"id"`
	Project    string    `json:"project"`
	RunID      string    `json:"runId,omitempty" doc:"Empty if the whole project is held."`
	SubjectID  string    `json:"subjectId,omitempty" doc:"That run's goal or task."`
	Reason     string    `json:"reason"`
	By         string    `json:"by"`
	CreatedAt  time.Time `json:"createdAt"`
	ReleasedBy string    `json:"releasedBy,omitempty"`
	ReleasedAt time.Time `json:"releasedAt,omitzero"`
}

// Released reports whether it is in force no more.
func (h Hold) Released() bool { return !h.ReleasedAt.IsZero() }
