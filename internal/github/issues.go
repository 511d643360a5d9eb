package github

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// Call is a label or a mention on an issue, by anyone.
type Call struct {
	ID     string
	Number int
	By     string
	At     time.Time
}

// Calls returns the times since a moment that an issue got the label, or that someone wrote the mention. Either may be empty.
// newest is the time of the latest thing seen, by GitHub's clock.
func (r *Repo) Calls(ctx context.Context, label, mention string, since time.Time) (calls []Call, newest time.Time, err error) {
	add := func(wanted bool, id string, number int, by *gh.User, at gh.Timestamp) {
		if at.After(newest) {
			newest = at.Time
		}
		if wanted && !at.Before(since) {
			calls = append(calls, Call{ID: id, Number: number, By: by.GetLogin(), At: at.Time})
		}
	}
	if label != "" {
		// These come newest first.
		for event, err := range r.api.Issues.ListRepositoryEventsIter(ctx, r.owner, r.name, &fullPages) {
			if err != nil {
				return nil, newest, err
			}
			if event.GetCreatedAt().Before(since) {
				break
			}
			labelled := event.GetEvent() == "labeled" && strings.EqualFold(event.GetLabel().GetName(), label)
			add(labelled, fmt.Sprint("label:", event.GetID()), event.GetIssue().GetNumber(), event.Actor, event.GetCreatedAt())
		}
	}
	if mention != "" {
		issues, err := collect(r.api.Issues.ListByRepoIter(ctx, r.owner, r.name, &gh.IssueListByRepoOptions{Since: since, ListOptions: fullPages}))
		if err != nil {
			return nil, newest, err
		}
		for _, issue := range issues {
			add(Mentions(issue.GetBody(), mention), fmt.Sprint("issue:", issue.GetID()), issue.GetNumber(), issue.User, issue.GetCreatedAt())
		}
		comments, err := collect(r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, 0, &gh.IssueListCommentsOptions{Since: &since, ListOptions: fullPages}))
		if err != nil {
			return nil, newest, err
		}
		for _, comment := range comments {
			number, _ := strconv.Atoi(path.Base(comment.GetIssueURL())) // zero names no issue
			add(number > 0 && Mentions(comment.GetBody(), mention), fmt.Sprint("comment:", comment.GetID()), number, comment.User, comment.GetCreatedAt())
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.At.Compare(b.At) })
	return calls, newest, nil
}

var quoted = regexp.MustCompile("(?s:```.*?```|<!--.*?-->)|`[^`\n]*`|(?m:^ *>.*)")

// Mentions reports whether text has the mention as a word of its own, and not in a quotation or in code.
func Mentions(text, mention string) bool {
	word := regexp.MustCompile(`(?i)(^|[^\w/-])` + regexp.QuoteMeta(mention) + `($|[^\w/-])`)
	return !own(text) && word.MatchString(quoted.ReplaceAllString(text, " "))
}

// Thread is an issue or a pull request, with what has been said on it.
type Thread struct {
	Title, URL, State string
	Pull              bool
	Text              []domain.Remark // its body first
}

// maxThread is how many of a thread's latest comments by others are read. All those of allowed people are.
const maxThread = 50

// Thread reads one.
func (r *Repo) Thread(ctx context.Context, number int) (Thread, error) {
	issue, _, err := r.api.Issues.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return Thread{}, err
	}
	t := Thread{Title: issue.GetTitle(), URL: issue.GetHTMLURL(), State: issue.GetState(), Pull: issue.IsPullRequest()}
	body, comments := []domain.Remark{remark("issue", issue.GetID(), issue.User, issue.GetBody())}, []domain.Remark(nil)
	if t.Pull {
		comments, err = r.Remarks(ctx, number, func(string) bool { return false })
	} else if comments, err = r.comments(ctx, number); err == nil {
		err = r.vet(ctx, comments)
	}
	if err != nil {
		return t, err
	}
	err, t.Text = r.vet(ctx, body), body
	for i, comment := range comments {
		if comment.Allowed || i >= len(comments)-maxThread {
			t.Text = append(t.Text, comment)
		}
	}
	return t, err
}

// List returns a line for each of one page of a repository's issues and pull requests, newest first.
func (r *Repo) List(ctx context.Context, state, label string, page int) (lines []string, more bool, _ error) {
	options := &gh.IssueListByRepoOptions{State: state, ListOptions: gh.ListOptions{Page: page, PerPage: 50}}
	if label != "" {
		options.Labels = []string{label}
	}
	issues, response, err := r.api.Issues.ListByRepo(ctx, r.owner, r.name, options)
	for _, issue := range issues {
		kind := "issue"
		if issue.IsPullRequest() {
			kind = "pull request"
		}
		lines = append(lines, fmt.Sprintf("#%d %s %s by %s: %s", issue.GetNumber(), issue.GetState(), kind, issue.GetUser().GetLogin(), issue.GetTitle()))
	}
	return lines, err == nil && response.NextPage > 0, err
}

// Diff returns a pull request's patch.
func (r *Repo) Diff(ctx context.Context, number int) (string, error) {
	patch, _, err := r.api.PullRequests.GetRaw(ctx, r.owner, r.name, number, gh.RawOptions{Type: gh.Diff})
	return patch, err
}
