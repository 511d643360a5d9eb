package attempt

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

const deliveryTimeout = 10 * time.Minute

// Deliveries executes the attempts that put a run's work on its branch.
type Deliveries struct {
	Mirrors *repo.Mirrors
}

// Run implements Executor. A push that is repeated changes nothing.
func (d Deliveries) Run(ctx context.Context, job Job) domain.Outcome {
	// Ending git halfway could leave a lock in the operator's repository.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	run := job.State.Run
	source, mirror := run.Workspace.Repo.Source, d.Mirrors.Get(run.Workspace.Repo.ID)
	name := BranchName(run.Title, cmp.Or(run.GoalID, run.ID))
	branches := []string{cmp.Or(run.Branch, name)}
	if run.Branch != "" {
		// The operator has checked the branch out, or added to it. It is theirs now.
		branches = append(branches, fmt.Sprintf("%s-%d", name, job.State.AgentAttempts()))
	}
	var err error
	for _, branch := range branches {
		if err = mirror.Push(ctx, source, job.Attempt.From, branch); err == nil {
			return domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Branch: branch}
		}
	}
	job.Log.Warn("the branch could not be made in %s: %v", source, err)
	return domain.Outcome{End: domain.End{Reason: domain.EndError, Cause: "the branch could not be made in " + source, Output: err.Error()}}
}

// Recover implements Executor.
func (Deliveries) Recover(_ context.Context, job Job) domain.Outcome {
	return domain.Outcome{End: *job.Attempt.End}
}

var words = regexp.MustCompile(`[a-z0-9]+`)

// BranchName is made of a title's first words, and enough of an id to be that one's alone.
func BranchName(title, id string) string {
	name := ""
	for _, word := range words.FindAllString(strings.ToLower(title), -1) {
		if len(name)+len(word) > 40 {
			break
		}
		name += word + "-"
	}
	_, id, _ = strings.Cut(id, "-")
	return "agentos/" + name + id[:min(len(id), 6)]
}
