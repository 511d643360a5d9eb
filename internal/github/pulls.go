package github

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// Every write here looks first for what it is to make, so that a repeat after a crash or a lost answer makes nothing twice.

// StatusContext names AgentOS's commit status.
const StatusContext = "agentos"

// markerStart begins the hidden line by which AgentOS knows what it wrote.
const markerStart = "<!-- agentos:"

// Marker is the hidden line for a key.
func Marker(key string) string { return markerStart + key + " -->" }

var fullPages = gh.ListOptions{PerPage: 100}

// maxListed bounds one listing, whose length is up to strangers.
const maxListed = 5000

func collect[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if all = append(all, item); err != nil {
			return nil, err
		}
		if len(all) == maxListed {
			break
		}
	}
	return all, nil
}

// Proposal is a pull request as it should be.
type Proposal struct {
	Number      int // zero until it is known
	Branch      string
	Into        string
	Title, Body string
	// Key tells it from an older pull request from a branch of the same name.
	Key    string
	Create bool // if there is none
	Ready  bool
}

// Propose makes the pull request, or brings it up to date. It never makes a draft of one that is ready. It returns nil if there is none.
func (r *Repo) Propose(ctx context.Context, p Proposal) (*domain.PullRequest, error) {
	p.Body += "\n" + Marker(p.Key)
	pull, err := r.find(ctx, p)
	if err == nil && pull == nil && p.Create {
		pull, err = r.create(ctx, p)
	}
	if err != nil || pull == nil {
		return nil, err
	}
	seen := r.describe(pull)
	// A body that someone has replaced is theirs.
	if pull.GetBody() != p.Body && strings.Contains(pull.GetBody(), Marker(p.Key)) {
		_, _, err = r.api.PullRequests.Edit(ctx, r.owner, r.name, seen.Number, &gh.PullRequest{Body: &p.Body})
	}
	if err == nil && p.Ready && seen.Draft && seen.State == domain.PullOpen {
		err = r.markReady(ctx, pull.GetNodeID())
		seen.Draft = err != nil
	}
	return &seen, err
}

func (r *Repo) find(ctx context.Context, p Proposal) (*gh.PullRequest, error) {
	if p.Number == 0 {
		listed, err := collect(r.api.PullRequests.ListIter(ctx, r.owner, r.name, &gh.PullRequestListOptions{State: "all", Head: r.owner + ":" + p.Branch, ListOptions: fullPages}))
		at := slices.IndexFunc(listed, func(pull *gh.PullRequest) bool {
			return pull.GetHead().GetRef() == p.Branch && (pull.GetState() == "open" && pull.GetBase().GetRef() == p.Into || strings.Contains(pull.GetBody(), Marker(p.Key)))
		})
		if at < 0 {
			return nil, err
		}
		p.Number = listed[at].GetNumber()
	}
	pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, p.Number)
	return pull, err
}

func (r *Repo) create(ctx context.Context, p Proposal) (*gh.PullRequest, error) {
	request := gh.CreatePullRequest{Title: &p.Title, Head: p.Branch, Base: p.Into, Body: &p.Body, Draft: new(true)}
	pull, _, err := r.api.PullRequests.Create(ctx, r.owner, r.name, request)
	if strings.Contains(said(err), "Draft pull requests are not supported") {
		request.Draft = nil
		pull, _, err = r.api.PullRequests.Create(ctx, r.owner, r.name, request)
	}
	if statusOf(err) == http.StatusUnprocessableEntity {
		if existing, _ := r.find(ctx, p); existing != nil { // else the refusal stands
			return existing, nil
		}
	}
	return pull, err
}

// markReady is the one thing that the REST API cannot do.
func (r *Repo) markReady(ctx context.Context, nodeID string) error {
	request, err := r.api.NewRequest(ctx, http.MethodPost, r.graphQL, map[string]any{
		"query":     "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }",
		"variables": map[string]string{"id": nodeID},
	})
	var answer struct{ Errors []struct{ Message string } }
	if err == nil {
		_, err = r.api.Do(request, &answer)
	}
	if err == nil && len(answer.Errors) > 0 {
		err = domain.Problemf(domain.CodeRepository, "GitHub will not mark the pull request ready: %s", answer.Errors[0].Message).Then("Mark it ready on GitHub.")
	}
	return err
}

func (r *Repo) describe(pull *gh.PullRequest) domain.PullRequest {
	seen := domain.PullRequest{Repo: r.Config.Repo, Number: pull.GetNumber(), URL: pull.GetHTMLURL(), State: domain.PullOpen, Head: pull.GetHead().GetSHA()}
	switch {
	case pull.GetMerged():
		seen.State, seen.By = domain.PullMerged, pull.GetMergedBy().GetLogin()
	case pull.GetState() == "closed":
		seen.State = domain.PullClosed
	default:
		seen.Draft, seen.Conflict = pull.GetDraft(), pull.Mergeable != nil && !*pull.Mergeable
		seen.Clean = pull.GetMergeableState() == "clean" || pull.GetMergeableState() == "has_hooks"
	}
	return seen
}

// Pull reads a pull request. settled is false while GitHub has yet to work out whether it conflicts.
func (r *Repo) Pull(ctx context.Context, number int) (seen domain.PullRequest, settled bool, err error) {
	pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return seen, false, err
	}
	return r.describe(pull), pull.Mergeable != nil || pull.GetState() != "open", nil
}

// Merge merges a pull request if its head is still commit.
func (r *Repo) Merge(ctx context.Context, number int, commit, method string) error {
	_, _, err := r.api.PullRequests.Merge(ctx, r.owner, r.name, number, "", &gh.PullRequestOptions{SHA: commit, MergeMethod: method})
	return err
}

// SetStatus sets AgentOS's status on a commit: pending, success or failure.
func (r *Repo) SetStatus(ctx context.Context, commit, state, description string) error {
	description = domain.Headline(description, 140)
	statuses, err := collect(r.api.Repositories.ListCombinedStatusIter(ctx, r.owner, r.name, commit, &fullPages))
	if err != nil || slices.ContainsFunc(statuses, func(s *gh.RepoStatus) bool {
		return s.GetContext() == StatusContext && s.GetState() == state && s.GetDescription() == description
	}) {
		return err
	}
	_, _, err = r.api.Repositories.CreateStatus(ctx, r.owner, r.name, commit, gh.RepoStatus{State: &state, Description: &description, Context: new(StatusContext)})
	return err
}

// Comment writes on an issue or a pull request, unless AgentOS has written there under the same key.
func (r *Repo) Comment(ctx context.Context, number int, key, text string) error {
	self, err := r.Self(ctx)
	if err != nil {
		return err
	}
	for comment, err := range r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages}) {
		if err != nil || strings.EqualFold(comment.GetUser().GetLogin(), self) && strings.HasSuffix(strings.TrimSpace(comment.GetBody()), Marker(key)) {
			return err
		}
	}
	_, _, err = r.api.Issues.CreateComment(ctx, r.owner, r.name, number, gh.IssueCommentRequest{Body: fmt.Sprintf("%s\n\n%s", text, Marker(key))})
	return err
}
