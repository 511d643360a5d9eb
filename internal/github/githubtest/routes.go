package githubtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (s *Server) routes(mux *http.ServeMux) {
	mux.HandleFunc("/api/", s.api(func(call) (int, any) { return notFound() }))
	mux.HandleFunc("POST /api/graphql", s.api(s.graphQL))
	for pattern, route := range map[string]func(call) (int, any){
		"GET /user": func(c call) (int, any) {
			if c.login == Bot {
				return failure(http.StatusForbidden, "Resource not accessible by integration")
			}
			return http.StatusOK, user(c.login)
		},
		"GET /app":           func(call) (int, any) { return http.StatusOK, object{"slug": strings.TrimSuffix(Bot, "[bot]")} },
		"GET ~/installation": func(call) (int, any) { return http.StatusOK, object{"id": 7} },
		"POST /app/installations/7/access_tokens": s.mint,
		"GET ~/collaborators/{login}/permission":  s.permission,
		"GET ~/issues":                            s.listIssues,
		"GET ~/issues/events":                     func(c call) (int, any) { return http.StatusOK, s.page(c, s.events) },
		"GET ~/issues/comments":                   func(c call) (int, any) { return s.listComments(c, 0, false) },
		"GET ~/issues/{n}":                        s.on(func(_ call, i *Issue) (int, any) { return http.StatusOK, s.issueJSON(i) }),
		"GET ~/issues/{n}/comments":               s.on(func(c call, i *Issue) (int, any) { return s.listComments(c, i.Number, false) }),
		"POST ~/issues/{n}/comments":              s.on(s.createComment),
		"GET ~/pulls":                             s.listPulls,
		"POST ~/pulls":                            s.createPull,
		"GET ~/pulls/{n}":                         s.on(s.getPull),
		"PATCH ~/pulls/{n}":                       s.on(s.editPull),
		"PUT ~/pulls/{n}/merge":                   s.on(s.mergePull),
		"GET ~/pulls/{n}/comments":                s.on(func(c call, i *Issue) (int, any) { return s.listComments(c, i.Number, true) }),
		"GET ~/pulls/{n}/reviews":                 s.on(s.listReviews),
		"POST ~/statuses/{commit}":                s.createStatus,
		"GET ~/commits/{commit}/status":           s.combinedStatus,
		"GET ~/commits/{commit}/check-runs":       s.listChecks,
		"GET ~/actions/runs":                      s.listRuns,
		"GET ~/actions/runs/{id}/jobs":            s.listJobs,
		"GET ~/actions/jobs/{id}/logs": func(c call) (int, any) {
			c.header.Set("Location", s.logs+"/"+c.PathValue("id")+"?sig=signed")
			return http.StatusFound, ""
		},
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(method+" /api/v3"+strings.Replace(path, "~", "/repos/"+Repo, 1), s.api(route))
	}
}

func user(login string) object { return object{"login": login} }

func (s *Server) on(route func(call, *Issue) (int, any)) func(call) (int, any) {
	return func(c call) (int, any) {
		n, _ := strconv.Atoi(c.PathValue("n"))
		if n < 1 || n > len(s.issues) || strings.Contains(c.URL.Path, "/pulls/") && s.issues[n-1].Branch == "" {
			return notFound()
		}
		return route(c, s.issues[n-1])
	}
}

func (s *Server) mint(c call) (int, any) {
	if fmt.Sprint(c.body["repositories"]) != "[app]" {
		s.t.Errorf("a token is asked for that is not limited to the repository: %v", c.body)
	}
	token := "minted-" + rand.Text()
	s.logins[token] = Bot
	return http.StatusCreated, object{"token": token, "expires_at": now().Add(time.Hour)}
}

func (s *Server) permission(c call) (int, any) {
	if login := c.PathValue("login"); login == Owner || slices.Contains(s.Writers, login) {
		return http.StatusOK, object{"permission": "write"}
	}
	return http.StatusOK, object{"permission": "read"}
}

func (s *Server) issueJSON(i *Issue) object {
	o := object{
		"id": i.id, "number": i.Number, "title": i.Title, "body": i.Body, "user": user(i.By), "state": "open", "created_at": i.at,
		"html_url": fmt.Sprintf("%s/%s/issues/%d", s.URL, Repo, i.Number),
	}
	if i.Closed {
		o["state"] = "closed"
	}
	if i.Branch != "" {
		o["html_url"], o["pull_request"] = fmt.Sprintf("%s/%s/pull/%d", s.URL, Repo, i.Number), object{"url": fmt.Sprint(s.API(), "/pulls/", i.Number)}
	}
	return o
}

func inState(c call, i *Issue) bool {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	return state == "all" || (state == "closed") == i.Closed
}

func since(c call, at time.Time) bool {
	from, _ := time.Parse(time.RFC3339, c.URL.Query().Get("since"))
	return !at.Before(from)
}

func (s *Server) listIssues(c call) (int, any) {
	var all []object
	for _, i := range slices.Backward(s.issues) {
		if label := c.URL.Query().Get("labels"); inState(c, i) && since(c, i.at) && (label == "" || slices.Contains(i.Labels, label)) {
			all = append(all, s.issueJSON(i))
		}
	}
	return http.StatusOK, s.page(c, all)
}

func (s *Server) listComments(c call, number int, onLines bool) (int, any) {
	var all []object
	for _, m := range s.comments {
		if cmp.Or(number, m.Number) != m.Number || onLines != (m.Path != "") || !since(c, m.at) {
			continue
		}
		o := object{"id": m.id, "user": user(m.By), "body": m.Body, "created_at": m.at, "issue_url": fmt.Sprintf("%s/repos/%s/issues/%d", s.API(), Repo, m.Number)}
		if all = append(all, o); onLines {
			o["path"], o["line"], o["pull_request_review_id"] = m.Path, 1, m.review
		}
	}
	return http.StatusOK, s.page(c, all)
}

// maxBody is GitHub's limit, in characters.
const maxBody = 65536

func (s *Server) createComment(c call, i *Issue) (int, any) {
	if n := len([]rune(c.text("body"))); n == 0 || n > maxBody {
		return failure(http.StatusUnprocessableEntity, "Validation Failed", "Body is blank or too long")
	}
	return http.StatusCreated, object{"id": s.say(&Comment{Number: i.Number, By: c.login, Body: c.text("body")}).id}
}

func (s *Server) listReviews(c call, i *Issue) (int, any) {
	return http.StatusOK, s.page(c, slices.DeleteFunc(slices.Clone(s.reviews), func(o object) bool { return o["number"] != i.Number }))
}

func (s *Server) git(args ...string) (string, bool) {
	out, err := exec.Command("git", append([]string{"-C", s.Bare.Dir, "-c", "user.name=GitHub", "-c", "user.email=noreply@localhost"}, args...)...).Output() //nolint:noctx // it is local and quick
	return strings.TrimSpace(string(out)), err == nil
}

func (s *Server) tip(branch string) string {
	tip, _ := s.git("rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return tip
}

func (s *Server) headOf(i *Issue) string { return cmp.Or(i.head, s.tip(i.Branch)) }

func (s *Server) pullJSON(i *Issue) object {
	o := s.issueJSON(i)
	o["node_id"], o["draft"] = fmt.Sprint("PR_", i.id), i.Draft
	o["head"], o["base"] = object{"ref": i.Branch, "sha": s.headOf(i)}, object{"ref": i.Into}
	return o
}

func (s *Server) listPulls(c call) (int, any) {
	var all []object
	for _, i := range slices.Backward(s.issues) {
		if head := "acme:" + i.Branch; i.Branch != "" && inState(c, i) && cmp.Or(c.URL.Query().Get("head"), head) == head {
			all = append(all, s.pullJSON(i))
		}
	}
	return http.StatusOK, s.page(c, all)
}

func (s *Server) createPull(c call) (int, any) {
	pull := &Issue{By: c.login, Title: c.text("title"), Body: c.text("body"), Branch: c.text("head"), Into: c.text("base"), Draft: c.body["draft"] == true}
	invalid := func(detail string) (int, any) {
		return failure(http.StatusUnprocessableEntity, "Validation Failed", detail)
	}
	_, contained := s.git("merge-base", "--is-ancestor", s.tip(pull.Branch), s.tip(pull.Into))
	switch {
	case s.tip(pull.Branch) == "" || s.tip(pull.Into) == "" || pull.Title == "" || len([]rune(pull.Title)) > 256 || len([]rune(pull.Body)) > maxBody:
		return invalid("a field is invalid")
	case contained:
		return invalid("No commits between " + pull.Into + " and " + pull.Branch)
	case slices.ContainsFunc(s.issues, func(i *Issue) bool { return !i.Closed && i.Branch == pull.Branch && i.Into == pull.Into }):
		return invalid("A pull request already exists for acme:" + pull.Branch + ".")
	case pull.Draft && s.NoDrafts:
		return failure(http.StatusUnprocessableEntity, "Draft pull requests are not supported in this repository.")
	}
	return http.StatusCreated, s.pullJSON(s.add(pull))
}

func (s *Server) getPull(c call, i *Issue) (int, any) {
	head, base := s.headOf(i), s.tip(i.Into)
	if strings.HasSuffix(c.Header.Get("Accept"), ".diff") {
		patch, _ := s.git("diff", base+"..."+head)
		return http.StatusOK, patch
	}
	o := s.pullJSON(i)
	o["merged"], o["mergeable"], o["mergeable_state"] = i.MergedBy != "", nil, "unknown"
	if i.MergedBy != "" {
		o["merged_by"] = user(i.MergedBy)
	}
	// The first request only starts the job that finds out.
	if known := i.workedOn == head+base; !known || i.Closed {
		i.workedOn = head + base
		return http.StatusOK, o
	}
	_, clean := s.git("merge-tree", "--write-tree", base, head)
	switch o["mergeable"], o["mergeable_state"] = clean, "clean"; {
	case !clean:
		o["mergeable_state"] = "dirty"
	case i.Draft:
		o["mergeable_state"] = "draft"
	case slices.ContainsFunc(s.checks, func(c *check) bool { return c.commit == head && c.conclusion != "success" }):
		o["mergeable_state"] = "unstable"
	}
	return http.StatusOK, o
}

func (s *Server) editPull(c call, i *Issue) (int, any) {
	i.Body = cmp.Or(c.text("body"), i.Body)
	return http.StatusOK, s.pullJSON(i)
}

func (s *Server) graphQL(c call) (int, any) {
	variables, _ := c.body["variables"].(object)
	for _, i := range s.issues {
		if variables["id"] == fmt.Sprint("PR_", i.id) && strings.Contains(c.text("query"), "markPullRequestReadyForReview(input: {pullRequestId: $id})") {
			i.Draft = false
			return http.StatusOK, object{"data": object{"markPullRequestReadyForReview": object{"pullRequest": object{"isDraft": false}}}}
		}
	}
	return http.StatusOK, object{"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to a node"}}}
}

func (s *Server) mergePull(c call, i *Issue) (int, any) {
	switch head := s.headOf(i); {
	case cmp.Or(c.text("sha"), head) != head:
		return failure(http.StatusConflict, "Head branch was modified")
	case i.Closed || i.Draft || !s.merge(i, c.login):
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	return http.StatusOK, object{"merged": true, "sha": s.tip(i.Into)}
}

var closes = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:` + Repo + `)?#(\d+)`)

// merge also closes the issues that the body and the commits' messages say it does.
func (s *Server) merge(i *Issue, by string) bool {
	head, base := s.headOf(i), s.tip(i.Into)
	tree, clean := s.git("merge-tree", "--write-tree", base, head)
	if !clean {
		return false
	}
	messages, _ := s.git("log", "--format=%B", base+".."+head)
	commit, _ := s.git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")
	s.git("update-ref", "refs/heads/"+i.Into, commit)
	i.head, i.Closed, i.Draft, i.MergedBy = head, true, false, by
	for _, found := range closes.FindAllStringSubmatch(i.Title+"\n"+i.Body+"\n"+messages, -1) {
		if n, _ := strconv.Atoi(found[1]); n > 0 && n <= len(s.issues) {
			s.issues[n-1].Closed = true
		}
	}
	return true
}

func (s *Server) createStatus(c call) (int, any) {
	status := Status{c.PathValue("commit"), c.text("context"), c.text("state"), c.text("description"), s.nextID()}
	if _, known := s.git("cat-file", "-e", status.Commit); !known || len([]rune(status.Description)) > 140 || !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State) {
		return failure(http.StatusUnprocessableEntity, "Validation Failed")
	}
	s.statuses = append(s.statuses, status)
	return http.StatusCreated, object{"id": status.id}
}

func (s *Server) combinedStatus(c call) (int, any) {
	var latest []object
	for _, status := range slices.Backward(s.statuses) {
		if status.Commit == c.PathValue("commit") && !slices.ContainsFunc(latest, func(o object) bool { return o["context"] == status.Context }) {
			latest = append(latest, object{"id": status.id, "context": status.Context, "state": status.State, "description": status.Description})
		}
	}
	return http.StatusOK, object{"total_count": len(latest), "statuses": s.page(c, latest)}
}

// checksJSON serves for check runs, workflow runs and jobs alike: each job is a run of its own, with the same id.
func (s *Server) checksJSON(c call, key string, match func(*check) bool) (int, any) {
	var all []object
	for _, each := range s.checks {
		o := object{"id": each.id, "name": each.name, "status": "in_progress", "conclusion": nil, "app": object{"slug": "github-actions"}}
		if each.conclusion != "" {
			o["status"], o["conclusion"] = "completed", each.conclusion
		}
		if match(each) {
			all = append(all, o)
		}
	}
	return http.StatusOK, object{"total_count": len(all), key: s.page(c, all)}
}

func (s *Server) listChecks(c call) (int, any) {
	if s.NoChecks {
		return failure(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return s.checksJSON(c, "check_runs", func(each *check) bool { return each.commit == c.PathValue("commit") })
}

func (s *Server) listRuns(c call) (int, any) {
	return s.checksJSON(c, "workflow_runs", func(each *check) bool { return each.commit == c.URL.Query().Get("head_sha") })
}

func (s *Server) listJobs(c call) (int, any) {
	return s.checksJSON(c, "jobs", func(each *check) bool { return fmt.Sprint(each.id) == c.PathValue("id") })
}

// serveLog is another host, which must never see a token.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("a token was sent to the host of the logs")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.checks, func(c *check) bool { return r.URL.Path == fmt.Sprint("/", c.id) })
	if at < 0 || r.URL.Query().Get("sig") != "signed" {
		http.NotFound(w, r)
		return
	}
	for line := range strings.Lines(s.checks[at].log + "\n##[error]Process completed with exit code 1.\nPost job cleanup.\n") {
		fmt.Fprint(w, "2030-01-01T00:00:00.0000000Z ", line)
	}
}
