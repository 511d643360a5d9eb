package domain

import (
	"cmp"
	"time"
)

// TaskStatus is a task's column on the board.
type TaskStatus string

// The columns. A task that failed waits in TaskReview with its cause.
const (
	TaskTodo   TaskStatus = "todo"
	TaskDoing  TaskStatus = "doing"
	TaskReview TaskStatus = "review"
	TaskDone   TaskStatus = "done"
)

// Role says what a task is to give. Only a builder's changes are kept; the other agents answer through a typed tool.
type Role string

// The roles.
const (
	RoleBuild    Role = "build"
	RoleDraft    Role = "draft"    // a definition of done, with risk, hosts and a forecast
	RolePlan     Role = "plan"     // the next version of the plan
	RoleReview   Role = "review"   // a verdict on the run's result
	RoleAccept   Role = "accept"   // whether its agent takes over the task above
	RoleAdvise   Role = "advise"   // why the work is stuck, and what to try next
	RoleExamine  Role = "examine"  // the causes of what a postmortem shows
	RoleOperator Role = "operator" // something that only the operator can do
)

// Origin says how a task came to be below another.
type Origin string

// The origins. The tasks of the roles that answer through a tool have none.
const (
	Planned   Origin = "plan"
	Rival     Origin = "fork"
	Delegated Origin = "delegation"
	Consulted Origin = "specialist"   // it reports to a template's step before that step's agent starts
	Carried   Origin = "earlier-plan" // its work is what its parent had done under an earlier plan
	Upstream  Origin = "base"         // its work is the commits by which the base has moved
)

// Closure is how a task below the run's own has ended.
type Closure string

// The closures.
const (
	Finished Closure = "finished" // its work, if any, has joined its parent's
	GivenUp  Closure = "failed"
	Dropped  Closure = "dropped" // it lost to a rival, or is no longer needed; its commits stay in the mirror
)

// Task is one piece of work. A run's tasks form a tree.
type Task struct {
	ID              string   `json:"id"`
	RunID           string   `json:"runId"`
	GoalID          string   `json:"goalId,omitempty"`
	Project         string   `json:"project"`
	Name            string   `json:"name"`
	Description     string   `json:"description"` // its intent
	Agent           string   `json:"agent"`
	Role            Role     `json:"role"`
	Capabilities    []string `json:"capabilities,omitempty"` // that it requires
	Inputs          []string `json:"inputs,omitempty"`       // artifact ids
	ExpectedOutputs []string `json:"expectedOutputs,omitempty"`
	CriterionIDs    []string `json:"criterionIds,omitempty"`
	DependsOn       []string `json:"dependsOn,omitempty"`
	// Slice is the part of the run's cap that it has with the tasks below it. Zero leaves it the whole. See RunState.Share.
	Slice  Money      `json:"sliceUsd,omitempty"`
	Status TaskStatus `json:"status"`
	Cause  string     `json:"cause,omitempty"` // why it is in review
	// Unverified marks a task that is done on its agent's word alone.
	Unverified bool      `json:"unverified,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`

	// Gate says that only the operator can mark it done.
	Gate     bool         `json:"approvalGate,omitempty"`
	Schedule *Schedule    `json:"schedule,omitempty"`
	Source   *Source      `json:"source,omitempty"`
	Pull     *PullRequest `json:"pullRequest,omitempty" doc:"Its run's."`
	Archived bool         `json:"archived,omitempty"`
	Template string       `json:"templateId,omitempty"`
	// ChainID is the task that holds a template's steps, and ChainIndex this one's place among them, from 1.
	ChainID    string `json:"chainId,omitempty"`
	ChainIndex int    `json:"chainIndex,omitempty"`
	// Spawns, unless nil, are the only ones of its agent's collaborators that it may delegate to.
	Spawns []string `json:"spawns,omitzero"`
	// Apart keeps the attachments of earlier steps from it.
	Apart bool `json:"apart,omitempty"`
	// Checked says that its work must meet the template's criteria.
	Checked bool `json:"checked,omitempty"`
	// Accepted says that the operator has taken a step's work as it stands.
	Accepted bool `json:"accepted,omitempty"`

	ParentID string  `json:"parentId,omitempty"`
	Origin   Origin  `json:"origin,omitempty"`
	Key      string  `json:"key,omitempty"`    // its name in the planner's graph
	Rivals   int     `json:"rivals,omitempty"` // how many are to compete for it
	Closed   Closure `json:"closed,omitempty"`
	// Subject is the attempt whose result a review judges, or that gave rise to the task.
	Subject string `json:"subject,omitempty"`
	// Repos, unless nil, are the only repositories that it gets, each with whether it may write.
	Repos map[string]bool `json:"repos"`
	// Since is how many attempts the run had when the task last started afresh.
	Since int    `json:"since,omitempty"`
	Order *Order `json:"order,omitempty"`

	// Commits and Attachments are its work since Base, until that joins its parent's. The run's own task has the run's.
	Base        Commits     `json:"base"`
	Commits     Commits     `json:"commits"`
	Attachments Attachments `json:"attachments,omitempty"`
	Conflicts   []string    `json:"conflicts,omitempty"` // of its last merge

	// What its agent has submitted, by its role.
	Proposal   *Proposal   `json:"proposal,omitempty"`
	Review     *Review     `json:"review,omitempty"`
	Acceptance *Acceptance `json:"acceptance,omitempty"`
	Advice     *Advice     `json:"advice,omitempty"`
	Findings   *Findings   `json:"findings,omitempty"`
}

// Open reports whether the task has not been closed. The run's own never is.
func (t *Task) Open() bool { return t.Closed == "" }

// Share is what a task's own attempts may spend in all, or zero if only the run's cap binds them. The slices
// of the tasks below come out of its own, and what such a task has not used comes back when it has ended.
func (s *RunState) Share(t *Task) Money {
	if t.Slice == 0 {
		return 0
	}
	share := t.Slice
	for _, below := range s.Tasks {
		if below.ParentID == t.ID && below.Slice > 0 {
			share -= s.taken(below)
		}
	}
	return max(share, Cent)
}

// taken is as much of a task's slice as is spent, or may yet be.
func (s *RunState) taken(t *Task) (spent Money) {
	if t.Open() {
		return t.Slice
	}
	for _, a := range s.Attempts {
		if a.StartedAt.IsZero() || !a.Kind.NeedsSandbox() || !s.Within(a.TaskID, t) {
			continue
		}
		if a.Fate == "" { // its cost is not booked yet
			return t.Slice
		}
		spent += a.Cost
	}
	return min(spent, t.Slice)
}

// WorkOf returns what an attempt on the task would start from.
func (s *RunState) WorkOf(t *Task) (Commits, Attachments) {
	if t.ParentID == "" {
		return s.Run.Commits, s.Run.Attachments
	}
	commits, attached := s.WorkOf(s.Task(t.ParentID))
	if t.Commits != nil {
		commits = t.Commits
	}
	if t.Apart {
		attached = s.Run.Workspace.Attached
	}
	return commits, attached.With(t.Attachments)
}

// As returns the state as an attempt is to see it: with its own route, and only the repositories that its task may have.
func (s *RunState) As(a Attempt) *RunState {
	if a.Kind != KindAgent && (!a.Kind.NeedsSandbox() || !s.Task(a.TaskID).Checked) {
		return s
	}
	s = cmp.Or(s.whole, s)
	view, task := *s, s.Task(a.TaskID)
	view.whole, view.Run.Route, view.Run.Workspace.Checkouts = s, cmp.Or(a.Route, s.Run.Route), nil
	if task.Checked {
		view.Run.Criteria, view.Run.Route = s.Run.StepCriteria, cmp.Or(a.Route, s.Run.Crew[task.Agent].Route)
	}
	for _, c := range s.Run.Workspace.Checkouts {
		if write, granted := task.Repos[c.Repo.Name]; granted || task.Repos == nil {
			c.Write = c.Write && task.Role == RoleBuild && (write || task.Repos == nil)
			view.Run.Workspace.Checkouts = append(view.Run.Workspace.Checkouts, c)
		}
	}
	return &view
}

// Tool names the tool through which an agent of the role answers, or is empty.
func (r Role) Tool() string {
	return map[Role]string{
		RoleDraft: "plan_submit", RolePlan: "plan_submit", RoleReview: "review_submit",
		RoleAccept: "task_accept", RoleAdvise: "advice_submit", RoleExamine: "postmortem_submit",
	}[r]
}
