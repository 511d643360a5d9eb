package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// Allowed reports whether a person may start and steer work. The login comes from the API, never from a webhook's payload.
func (r *Repo) Allowed(ctx context.Context, login string) (bool, error) {
	switch {
	case login == "":
		return false, nil
	case slices.ContainsFunc(r.Config.Allow, func(name string) bool { return strings.EqualFold(name, login) }):
		return true, nil
	case strings.HasSuffix(login, "[bot]"):
		return false, nil
	case r.Config.AllowWriters:
		level, _, err := r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, login)
		if statusOf(err) == http.StatusNotFound {
			err = nil
		}
		return level.GetPermission() == "admin" || level.GetPermission() == "write", err
	case r.Config.Allow == nil:
		self, err := r.Self(ctx)
		return strings.EqualFold(self, login), err
	}
	return false, nil
}

// own reports text that AgentOS wrote, which may be under the operator's own login. A quotation of it starts with ">".
func own(text string) bool {
	return strings.Contains("\n"+text, "\n"+markerStart)
}

// hidden is what a page does not show, so that nobody who allows the text can have read it.
var hidden = regexp.MustCompile(`(?s)<!--.*?-->|[\x{E0000}-\x{E007F}\x{200B}\x{202A}-\x{202E}\x{2066}-\x{2069}\x00]`)

const maxRemark = 16 << 10

func remark(kind string, id int64, by *gh.User, text string) domain.Remark {
	return domain.Remark{ID: fmt.Sprint(kind, ":", id), By: by.GetLogin(), Text: domain.Clip(strings.TrimSpace(hidden.ReplaceAllString(text, "")), maxRemark)}
}

// vet marks the remarks of allowed people.
func (r *Repo) vet(ctx context.Context, remarks []domain.Remark) (err error) {
	allowed := map[string]bool{}
	for i := 0; err == nil && i < len(remarks); i++ {
		by := remarks[i].By
		if _, known := allowed[by]; !known {
			allowed[by], err = r.Allowed(ctx, by)
		}
		remarks[i].Allowed = allowed[by]
	}
	return err
}

// comments returns those on an issue or a pull request, but for AgentOS's own.
func (r *Repo) comments(ctx context.Context, number int) (remarks []domain.Remark, _ error) {
	listed, err := collect(r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages}))
	for _, comment := range listed {
		if !own(comment.GetBody()) {
			remarks = append(remarks, remark("comment", comment.GetID(), comment.User, comment.GetBody()))
		}
	}
	return remarks, err
}

// Remarks returns a pull request's comments and reviews that are not known. An approval asks for nothing, and a review counts once it is submitted.
func (r *Repo) Remarks(ctx context.Context, number int, known func(id string) bool) ([]domain.Remark, error) {
	remarks, err := r.comments(ctx, number)
	if err != nil {
		return nil, err
	}
	reviews, err := collect(r.api.PullRequests.ListReviewsIter(ctx, r.owner, r.name, number, &fullPages))
	if err != nil {
		return nil, err
	}
	submitted := map[int64]bool{0: true}
	for _, review := range reviews {
		state := review.GetState()
		if submitted[review.GetID()] = state != "PENDING" && state != "DISMISSED"; state == "COMMENTED" || state == "CHANGES_REQUESTED" {
			remarks = append(remarks, remark("review", review.GetID(), review.User, review.GetBody()))
		}
	}
	inline, err := collect(r.api.PullRequests.ListCommentsIter(ctx, r.owner, r.name, number, &gh.PullRequestListCommentsOptions{ListOptions: fullPages}))
	if err != nil {
		return nil, err
	}
	for _, comment := range inline {
		if submitted[comment.GetPullRequestReviewID()] {
			made := remark("line", comment.GetID(), comment.User, comment.GetBody())
			made.Where = strings.TrimSuffix(fmt.Sprint(comment.GetPath(), ":", max(comment.GetLine(), 0)), ":0")
			remarks = append(remarks, made)
		}
	}
	remarks = slices.DeleteFunc(remarks, func(each domain.Remark) bool { return each.Text == "" || known(each.ID) })
	return remarks, r.vet(ctx, remarks)
}
