package github

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	gh "github.com/google/go-github/v93/github"

	"agentos/internal/domain"
)

// Check is one check run, job or commit status.
type Check struct {
	ID      string
	Name    string
	Verdict domain.Verdict // empty for one that was skipped
	Detail  string
	job     int64 // of GitHub Actions, which has a log
}

// conclusions leaves out those that say nothing of the commit, such as cancelled: they count as pending.
var conclusions = map[string]domain.Verdict{
	"success": domain.Passed, "neutral": domain.Passed, "skipped": "",
	"failure": domain.Failed, "error": domain.Failed, "timed_out": domain.Failed, "startup_failure": domain.Failed,
}

func verdictOf(conclusion string) domain.Verdict {
	if verdict, known := conclusions[conclusion]; known {
		return verdict
	}
	return domain.Pending
}

// Checks lists all that CI says of a commit. AgentOS's own status is no part of that.
func (r *Repo) Checks(ctx context.Context, commit string) (checks []Check, _ error) {
	runs, err := collect(r.api.Checks.ListCheckRunsForRefIter(ctx, r.owner, r.name, commit, &gh.ListCheckRunsOptions{Filter: new("latest"), ListOptions: fullPages}))
	for _, run := range runs {
		output := run.GetOutput()
		check := Check{ID: fmt.Sprint(run.GetID()), Name: run.GetName(), Verdict: verdictOf(run.GetConclusion()), Detail: strings.TrimSpace(output.GetSummary() + "\n" + output.GetText())}
		if run.GetApp().GetSlug() == "github-actions" {
			check.job = run.GetID()
		}
		checks = append(checks, check)
	}
	// A fine-grained token cannot be given the permission to read check runs.
	if statusOf(err) == http.StatusForbidden {
		checks, err = r.jobs(ctx, commit)
	}
	if err != nil {
		return nil, err
	}
	statuses, err := collect(r.api.Repositories.ListCombinedStatusIter(ctx, r.owner, r.name, commit, &fullPages))
	for _, status := range statuses {
		if status.GetContext() != StatusContext {
			checks = append(checks, Check{ID: fmt.Sprint("s", status.GetID()), Name: status.GetContext(), Verdict: verdictOf(status.GetState()), Detail: status.GetDescription()})
		}
	}
	slices.SortFunc(checks, func(a, b Check) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return checks, err
}

func (r *Repo) jobs(ctx context.Context, commit string) (checks []Check, _ error) {
	runs, err := collect(r.api.Actions.ListRepositoryWorkflowRunsIter(ctx, r.owner, r.name, &gh.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPages}))
	for i := 0; err == nil && i < len(runs); i++ {
		var jobs []*gh.WorkflowJob
		jobs, err = collect(r.api.Actions.ListWorkflowJobsIter(ctx, r.owner, r.name, runs[i].GetID(), &gh.ListWorkflowJobsOptions{Filter: "latest", ListOptions: fullPages}))
		for _, job := range jobs {
			checks = append(checks, Check{ID: fmt.Sprint(job.GetID()), Name: job.GetName(), Verdict: verdictOf(job.GetConclusion()), job: job.GetID()})
		}
		// It may have jobs to come, or have failed before its first.
		if len(jobs) == 0 || runs[i].GetStatus() != "completed" {
			checks = append(checks, Check{ID: fmt.Sprint("r", runs[i].GetID()), Name: runs[i].GetName(), Verdict: verdictOf(runs[i].GetConclusion())})
		}
	}
	return checks, err
}

// Verdict sums checks up. It is a pass only if one passed, none failed or is pending, and each that is required passed.
func Verdict(commit string, checks []Check, required []string) domain.CI {
	names, failures := map[domain.Verdict][]string{}, []string{commit}
	for _, check := range checks {
		if names[check.Verdict] = append(names[check.Verdict], check.Name); check.Verdict == domain.Failed {
			failures = append(failures, check.ID)
		}
	}
	for _, name := range required {
		if !slices.Contains(names[domain.Passed], name) && !slices.Contains(names[domain.Pending], name) {
			names[domain.Pending] = append(names[domain.Pending], name)
		}
	}
	list := func(verdict domain.Verdict) string { return domain.Headline(strings.Join(names[verdict], ", "), 200) }
	switch {
	case len(names[domain.Failed]) > 0:
		return domain.CI{Commit: commit, Verdict: domain.Failed, Summary: "failed: " + list(domain.Failed), Failure: "ci:" + domain.Hash(failures...)[:24]}
	case len(names[domain.Pending]) > 0:
		return domain.CI{Commit: commit, Verdict: domain.Pending, Summary: "waiting for " + list(domain.Pending)}
	case len(names[domain.Passed]) == 0:
		return domain.CI{Commit: commit, Verdict: domain.Pending, Summary: "no check has reported"}
	}
	return domain.CI{Commit: commit, Verdict: domain.Passed, Summary: "passed: " + list(domain.Passed)}
}

const (
	// maxFailures is how many failed checks have their logs read, and excerptBytes how much of each is kept.
	maxFailures  = 3
	excerptBytes = 8 << 10
	maxLog       = 256 << 20
)

// Failures returns what the failed checks printed.
func (r *Repo) Failures(ctx context.Context, checks []Check) (string, error) {
	var parts []string
	for _, check := range checks {
		if check.Verdict != domain.Failed || len(parts) == maxFailures {
			continue
		}
		text := domain.Clip(check.Detail, excerptBytes)
		if check.job != 0 {
			log, err := r.log(ctx, check.job)
			if Passing(err) {
				return "", err
			}
			text = cmp.Or(log, strings.TrimSpace(text+"\n(Its log could not be read.)"))
		}
		parts = append(parts, "## "+domain.Headline(check.Name, 200)+"\n"+text)
	}
	return strings.Join(parts, "\n\n"), nil
}

// log follows the API's redirect to a signed address, which gets no token.
func (r *Repo) log(ctx context.Context, job int64) (string, error) {
	address, _, err := r.api.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: 5 * requestTimeout}).Do(request)
	if err != nil {
		return "", errors.New("the log's host gave no answer") // the cause holds the signed address
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the log's host answers %s", response.Status)
	}
	return Excerpt(io.LimitReader(response.Body, maxLog)), nil
}

var timestamp = regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// Excerpt returns what leads up to a job's last error. The end of the log itself is only the clean-up after that.
func Excerpt(log io.Reader) string {
	var tail, atError []byte
	lines := bufio.NewReaderSize(log, 2<<10)
	for {
		raw, _, err := lines.ReadLine()
		if err != nil {
			break
		}
		line := ansi.Strip(timestamp.ReplaceAllString(string(raw), ""))
		tail = append(append(tail, line...), '\n')
		if tail = tail[max(0, len(tail)-excerptBytes):]; strings.HasPrefix(line, "##[error]") {
			atError = tail
		}
	}
	return strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(cmp.Or(string(atError), string(tail))), "\x00", ""), "")
}
