package domain

import (
	"slices"
	"strings"
	"time"
)

// RemoteConfig is how a project reaches a repository's remote, besides its URL and its token.
type RemoteConfig struct {
	SSHKey   string   `json:"sshKey,omitempty"` // a secret's name
	HostKeys []string `json:"hostKeys,omitempty"`
	// Push and PR are the defaults of work that does not say.
	Push   bool          `json:"push,omitempty"`
	PR     bool          `json:"pr,omitempty"`
	GitHub *GitHubConfig `json:"github,omitempty"`
}

// GitHubConfig is a repository's place on GitHub.
type GitHubConfig struct {
	API  string `json:"api"`
	Repo string `json:"repo"` // owner/name
	// App and AppKey, a secret's name, stand in for a token.
	App    int64  `json:"app,omitempty"`
	AppKey string `json:"appKey,omitempty"`
	// Allow are the people who may start and steer work. Nil: the token's owner.
	Allow         []string `json:"allow,omitzero"`
	AllowWriters  bool     `json:"allowWriters,omitempty"`
	WebhookSecret string   `json:"webhookSecret,omitempty"`
	Poll          Duration `json:"poll,omitempty"`
	Rounds        int      `json:"rounds,omitempty"`
	Checks        []string `json:"checks,omitempty"` // that CI is not green without
	Merge         string   `json:"merge,omitempty"`  // the method, if AgentOS may merge
}

// DefaultRounds is how often a remote may send a run back to work before the operator must.
const DefaultRounds = 5

// Sending says where a run's work goes besides its branch. What it leaves out follows the repository.
type Sending struct {
	PR   *bool `json:"pr,omitempty" doc:"Push the work and open a pull request. Default: the repository's pr."`
	Push *bool `json:"push,omitempty" doc:"Push the work to its remote, where CI runs it with its secrets. Default: the repository's push."`
}

// Destination is where a checkout's work is pushed, as the operator approved it.
type Destination struct {
	URL string `json:"url"`
	// Config names the project's repository whose credentials reach it, if any.
	Config string `json:"config,omitempty"`
	// Into is the branch that a pull request is to be merged into. Empty: there is no pull request.
	Into   string `json:"into,omitempty"`
	GitHub string `json:"github,omitempty" doc:"owner/name"`
	Rounds int    `json:"rounds"`
	Merge  string `json:"merge,omitempty" doc:"The method by which AgentOS merges it, if it may."`
}

// Terms says what approving a run with this remote allows.
func (r Destination) Terms() string {
	terms := "a branch is pushed to " + r.URL
	if r.Into != "" {
		terms += ", with a pull request into " + r.Into
	}
	if r.Merge != "" {
		terms += " that AgentOS merges once CI is green"
	}
	return terms + ". CI there runs the agent's code with its secrets"
}

// Issue is the GitHub issue that a run was asked for in. Its outcome is written back there.
type Issue struct {
	Config string `json:"config"` // the project's name for the repository
	Repo   string `json:"repo"`   // owner/name
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// Ask is an allowed person's label or mention on an issue. It is the payload of its fire.
type Ask struct {
	Issue
	By    string `json:"by"`
	Title string `json:"title"`
	// Text is the issue and its comments, each with its author.
	Text []Remark `json:"text"`
}

// Remark is something that a person wrote on GitHub.
type Remark struct {
	ID      string `json:"id"`
	By      string `json:"by"`
	Allowed bool   `json:"allowed"`
	Where   string `json:"where,omitempty"` // a path and a line
	Text    string `json:"text"`
}

func (r Remark) String() string {
	return strings.TrimSuffix(r.By+" on "+r.Where, " on ") + ":\n" + r.Text
}

// PullState is where a pull request stands on GitHub.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// PullRequest is a run's pull request, as last seen.
type PullRequest struct {
	Repo     string    `json:"repo" doc:"owner/name"`
	Number   int       `json:"number"`
	URL      string    `json:"url"`
	State    PullState `json:"state" enum:"open,merged,closed"`
	Draft    bool      `json:"draft,omitempty"`
	Head     string    `json:"head"`
	Conflict bool      `json:"conflict,omitempty" doc:"It conflicts with its base."`
	Clean    bool      `json:"clean,omitempty" doc:"GitHub would let it be merged."`
	By       string    `json:"by,omitempty" doc:"Who merged it."`
	CI       CI        `json:"ci,omitzero"`
	Rounds   int       `json:"rounds,omitempty" doc:"How often it has sent the work back."`
	Trouble  string    `json:"trouble,omitempty" doc:"Why GitHub cannot be read or brought up to date, if so."`
}

// CI is what a repository's own CI says of a commit that AgentOS pushed.
type CI struct {
	Commit  string  `json:"commit"`
	Verdict Verdict `json:"verdict" enum:"pending,passed,failed"`
	Summary string  `json:"summary"`
	// Failure tells one failure of the commit from another, as after a re-run.
	Failure string `json:"failure,omitempty"`
}

// PullNews is one look at a pull request.
type PullNews struct {
	PullRequest
	Log     string // of the failure, unless that has been heard
	Remarks []Remark
}

// Pushed is the last push to one remote.
type Pushed struct {
	Branch string  `json:"branch"`
	Commit string  `json:"commit"`
	Bases  Commits `json:"bases"` // of the run, at the time
}

// Showing is what GitHub is to say of a run.
type Showing struct {
	Commit string `json:"commit,omitempty"`
	Status Status `json:"status"`
	Round  int    `json:"round,omitempty"`
	Merge  bool   `json:"merge,omitempty"`  // it is to be merged now
	Merged bool   `json:"merged,omitempty"` // it has been
}

// Outward is all that a run knows of its remotes.
type Outward struct {
	Pushed map[string]Pushed `json:"pushed,omitempty"` // by the repository's name
	Pull   *PullRequest      `json:"pullRequest,omitempty"`
	Shown  Showing           `json:"shown,omitzero"`
	// Remarks wait for the next round, as does CILog.
	Remarks []Remark `json:"remarks,omitempty"`
	CILog   string   `json:"ciLog,omitempty"`
	// CIEvidence is the evidence of the latest verdict of CI.
	CIEvidence string `json:"ciEvidence,omitempty"`
	// Heard are the remarks, failures and conflicts that must not be acted on again.
	Heard []string `json:"heard,omitempty"`
	// Rounds holds how many attempts the run had as each began.
	Rounds []int `json:"rounds,omitempty"`
}

// HasHeard reports whether a remark, failure or conflict is known.
func (o Outward) HasHeard(id string) bool { return slices.Contains(o.Heard, id) }

// Open reports a pull request that can still send the run back to work.
func (o Outward) Open() bool { return o.Pull != nil && o.Pull.State == PullOpen }

// Round sends a run back to work for something that happened on its remote.
type Round struct {
	// Heard names its cause.
	Heard string `json:"heard"`
}

// Proposing returns the checkout that has the run's pull request, or nil.
func (w Workspace) Proposing() *Checkout {
	for i, c := range w.Checkouts {
		if c.Remote != nil && c.Remote.Into != "" {
			return &w.Checkouts[i]
		}
	}
	return nil
}

// Proposed returns the last push to the branch of the run's pull request, if any.
func (r *Run) Proposed() Pushed {
	if c := r.Workspace.Proposing(); c != nil {
		return r.Outward.Pushed[c.Repo.Name]
	}
	return Pushed{}
}

// CIWait is how long a criterion waits for CI's verdict on a commit.
const CIWait = 2 * time.Hour
