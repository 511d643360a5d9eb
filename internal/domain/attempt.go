package domain

import (
	"cmp"
	"time"
)

// AttemptKind says who or what performs an attempt. All kinds share one life
// cycle: queued, leased, ended, and recovered after a crash.
type AttemptKind string

// The kinds of attempt.
const (
	KindAgent    AttemptKind = "agent"    // a harness works on the task
	KindBaseline AttemptKind = "baseline" // the checks run on the base
	KindCheck    AttemptKind = "check"    // the checks run on an agent's result
	KindMerge    AttemptKind = "merge"    // a task's work joins that of its parent
	KindFetch    AttemptKind = "fetch"    // the branch that the base came from is read again
	KindDelivery AttemptKind = "delivery" // the result goes to its branch
	KindPush     AttemptKind = "push"     // work that is ready goes to its remote
	KindPublish  AttemptKind = "publish"  // GitHub is made to show the run as it stands
)

// AttemptStatus is an attempt's place in its life cycle.
type AttemptStatus string

// The statuses of an attempt.
const (
	Queued  AttemptStatus = "queued"
	Running AttemptStatus = "running"
	Ended   AttemptStatus = "ended"
)

// EndReason says why an attempt ended. Each has its own remedy in package decide.
type EndReason string

// The reasons.
const (
	EndFinished    EndReason = "finished"    // it ran to its end; that proves nothing yet
	EndFailed      EndReason = "failed"      // the harness reported or exited with a failure
	EndIdle        EndReason = "idle"        // no sign of life within the idle limit
	EndLimit       EndReason = "limit"       // memory, processes, disk or output
	EndLost        EndReason = "lost"        // the link to the sandbox broke
	EndSpend       EndReason = "spend"       // a model call did not fit the budget
	EndSlice       EndReason = "slice"       // it did not fit the task's share of the budget
	EndConflict    EndReason = "conflict"    // a merge needs a builder
	EndProvider    EndReason = "provider"    // its provider gave trouble, which End.Trouble describes
	EndHalted      EndReason = "halted"      // the run is ending
	EndInterrupted EndReason = "interrupted" // the server stopped or lost its lease
	EndWaiting     EndReason = "waiting"     // the operator's answer took longer than a sandbox is kept
	EndExpired     EndReason = "expired"     // its sandbox reached the lifetime limit
	EndRevoked     EndReason = "revoked"     // it lost a grant that cannot be taken from a live sandbox
	EndDenied      EndReason = "denied"      // policy forbids it
	EndError       EndReason = "error"       // another try would fare no better
)

// Failure reports whether the reason counts against the agent's allowance of attempts.
func (r EndReason) Failure() bool {
	return r == EndFailed || r == EndIdle || r == EndLimit || r == EndLost
}

// NeedsSandbox reports whether attempts of the kind take one of a node's slots.
func (k AttemptKind) NeedsSandbox() bool {
	return k != KindDelivery && k != KindMerge && k != KindFetch && !k.Outward()
}

// End is how an attempt ended.
type End struct {
	Reason EndReason `json:"reason"`
	Cause  string    `json:"cause,omitempty"`
	Output string    `json:"output,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
	// Trouble is set when the provider, and not the agent, is the cause.
	Trouble *Trouble `json:"trouble,omitempty"`
}

// Dispatch asks for an attempt.
type Dispatch struct {
	Kind   AttemptKind `json:"kind"`
	TaskID string      `json:"taskId"`
	// From is what it works on, checks or delivers.
	From     Commits     `json:"from"`
	Attached Attachments `json:"attached,omitempty"`
	// Onto is what a merge joins From to.
	Onto Commits `json:"onto,omitempty"`
	// Waived are the criteria that a check leaves out.
	Waived []string `json:"waived,omitempty"`
	// Subject is the attempt whose result a check judges.
	Subject string `json:"subject,omitempty"`
	// Feedback tells an agent what went wrong before. It is what a retry changes.
	Feedback string `json:"feedback,omitempty"`
	// Resume is the checkpoint whose conversation an agent continues.
	Resume string `json:"resume,omitempty"`
	// OfPull has a fetch read the branch that the pull request is to be merged into.
	OfPull bool `json:"ofPullRequest,omitempty"`
	// Showing is what a publication is to show.
	Showing *Showing `json:"showing,omitempty"`
}

// Attempt is one bounded execution of a task.
type Attempt struct {
	ID    string `json:"id"`
	RunID string `json:"runId"`
	Dispatch
	Number int `json:"number,omitempty"` // among the task's agent attempts, from 1
	// Task is its task's name, unless that is the run's own.
	Task      string        `json:"task,omitempty"`
	Role      Role          `json:"role,omitempty"`
	Agent     string        `json:"agent,omitempty"`
	ProfileID string        `json:"profileId,omitempty"`
	Route     Route         `json:"route,omitzero"`
	Manifest  *Manifest     `json:"manifest,omitempty"`
	Status    AttemptStatus `json:"status"`

	// Routing says how an agent's attempt came by its Route, and Wait why it has none yet.
	Routing *RouteChoice `json:"routing,omitempty"`
	Wait    *Wait        `json:"wait,omitempty"`
	// Account is the provider account among whose attempts it counts.
	Account string `json:"account,omitempty"`
	// Reserved was held for its first model call before it started.
	Reserved Money   `json:"reservedUsd,omitempty"`
	Compute  Compute `json:"compute,omitzero"`
	Remote   Remote  `json:"remote,omitzero"`
	// Cost and Fate are set once it has ended, if it had a sandbox.
	Cost Money `json:"costUsd,omitempty"`
	Fate Fate  `json:"fate,omitempty" enum:"open,succeeded,failed,trouble,neutral"`

	// Node holds the lease. Fence grows each time the lease changes hands, and a
	// write that carries an older one is refused.
	Node  string `json:"node,omitempty"`
	Fence int64  `json:"fence,omitempty"`
	// Halted revokes the attempt's authority and tells its node to end it.
	Halted bool `json:"halted,omitempty"`

	// Interim are the last checkpoints taken while it works, oldest first. They go once its work is saved.
	Interim []Checkpoint `json:"interim,omitempty"`

	// End is recorded as soon as it is known, so that a crash while the work is
	// being saved does not run a finished agent again.
	End *End `json:"end,omitempty"`
	Result

	CreatedAt time.Time `json:"createdAt"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// ClockJump is the part of the time between those two that never passed for it, as the clock was set or the machine slept.
	ClockJump Duration `json:"clockJump,omitempty"`
}

// WorkedUntil is when it ended, or else now, on a clock that had not jumped since its start.
func (a *Attempt) WorkedUntil(now time.Time) time.Time {
	return cmp.Or(a.EndedAt, now).Add(-a.ClockJump.Std())
}

// Live reports whether the attempt is queued or running.
func (a *Attempt) Live() bool { return a.Status != Ended }

// Result is what an agent leaves behind.
type Result struct {
	Summary string `json:"summary,omitempty"` // the agent's last words; never evidence
	// Saved says that the fields below are final, and the sandbox's volume may go.
	Saved       bool        `json:"saved,omitempty"`
	Commits     Commits     `json:"commits,omitempty"`    // of the repositories that changed; they are in the mirrors
	Checkpoint  string      `json:"checkpoint,omitempty"` // an artifact id
	Attachments Attachments `json:"attachments,omitempty"`
	Aside       []Aside     `json:"aside,omitempty"`
}

// Aside is a stash or another branch that an agent left. It is in the mirror, and is never delivered.
type Aside struct {
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// Outcome is what an attempt hands back. It is stored in one transaction.
type Outcome struct {
	End End
	Result
	Delivered  []RepoChange
	Pushed     []RepoChange
	Pull       *PullRequest // as a publication left it
	Conflicts  []string     // the paths that a merge could not join
	Questions  []Question   // that the attempt leaves behind
	Artifacts  []Artifact
	Evidence   []Evidence
	Evaluation *Evaluation
}

// Remote names what an attempt on a hosted route has made at its provider.
type Remote struct {
	Source      string `json:"source,omitempty"` // the upload
	Environment string `json:"environment,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Session     string `json:"session,omitempty"`
}

// Fate is what came of an attempt, as routing and the cost reports count it.
type Fate string

// The fates. All but FateOpen are final.
const (
	FateOpen      Fate = "open" // it finished, and its work has yet to prove good or bad
	FateSucceeded Fate = "succeeded"
	FateFailed    Fate = "failed"
	FateTrouble   Fate = "trouble" // its provider's
	FateNeutral   Fate = "neutral" // it was cut short, or was no agent's
)

// Outward reports whether attempts of the kind act on a remote. They cost nothing, and no time limit counts them.
func (k AttemptKind) Outward() bool { return k == KindPush || k == KindPublish }
