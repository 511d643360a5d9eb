package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// Limited returns when a rate limit that err reports is lifted.
func Limited(err error, now time.Time) (until time.Time, limited bool) {
	if primary, is := errors.AsType[*gh.RateLimitError](err); is {
		return primary.Rate.Reset.Add(time.Second), true
	}
	secondary, is := errors.AsType[*gh.AbuseRateLimitError](err)
	if is && secondary.RetryAfter != nil {
		return now.Add(*secondary.RetryAfter), true
	}
	return now.Add(time.Minute), is || statusOf(err) == http.StatusTooManyRequests
}

// Passing reports a failure that may be gone in a moment.
func Passing(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	return statusOf(err) >= http.StatusInternalServerError || unanswered && statusOf(err) == 0
}

// Gone reports that what was asked for has been deleted, or never was.
func Gone(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}

func statusOf(err error) int {
	if answer, is := errors.AsType[*gh.ErrorResponse](err); is && answer.Response != nil {
		return answer.Response.StatusCode
	}
	return 0
}

// said returns GitHub's own words in an error.
func said(err error) string {
	answer, is := errors.AsType[*gh.ErrorResponse](err)
	if !is {
		return ""
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		words = append(words, strings.TrimSpace(detail.Message+" "+detail.Field))
	}
	return domain.Headline(strings.Join(words, ": "), 300)
}

// Explain makes a Problem of a failure of the API.
func Explain(err error) error {
	until, limited := Limited(err, time.Now())
	switch status := statusOf(err); {
	case err == nil || errors.As(err, new(*domain.Problem)) || errors.Is(err, context.Canceled):
		return err
	case limited:
		return domain.Problemf(domain.CodeTooMany, "GitHub's rate limit is used up").Then("Try again after %s.", until.UTC().Format(time.RFC3339))
	case status == http.StatusUnauthorized:
		return domain.Problemf(domain.CodeRepository, "GitHub does not take the credential: %s", said(err)).Then("Store a new one with: agentos secret set NAME")
	case status == http.StatusForbidden || status == http.StatusNotFound:
		return domain.Problemf(domain.CodeRepository, "GitHub answers %s with %d: %s", errorRequest(err), status, said(err)).
			Then("Check that it exists, and that the credential has the permissions in docs/github.md.")
	case status != 0:
		return domain.Problemf(domain.CodeRepository, "GitHub answers %s with %d: %s", errorRequest(err), status, said(err)).Then("Look at the repository on GitHub.")
	}
	// The address would differ from one failure to the next.
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	return domain.Problemf(domain.CodeUnreachable, "GitHub gave no usable answer: %v", err).Then("Check the network, and the repository's github.api.")
}

func errorRequest(err error) string {
	answer, _ := errors.AsType[*gh.ErrorResponse](err)
	if request := answer.Response.Request; request != nil {
		return request.Method + " " + request.URL.Path
	}
	return "a request"
}
