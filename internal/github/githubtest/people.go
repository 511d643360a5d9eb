package githubtest

import (
	"slices"
	"time"

	"agentos/internal/repo/repotest"
)

// What people and CI do on GitHub, and what they see there.

// Issue is an issue or, with a Branch, a pull request.
type Issue struct {
	Number          int
	By, Title, Body string
	Labels          []string
	Closed          bool

	Branch, Into string
	Draft        bool
	MergedBy     string

	id       int64
	at       time.Time
	head     string // once it is closed
	workedOn string // the two commits whose merge has been tried
}

// Comment is on an issue or, with a Path, on a line of a pull request.
type Comment struct {
	Number   int
	By, Body string
	Path     string

	id, review int64
	at         time.Time
}

// Status is a commit status.
type Status struct {
	Commit, Context, State, Description string
	id                                  int64
}

type check struct {
	id                            int64
	commit, name, conclusion, log string
}

// Open opens an issue, and returns its number.
func (s *Server) Open(by, title, body string) (number int) {
	s.act("issues", func() { number = s.add(&Issue{By: by, Title: title, Body: body}).Number })
	return number
}

func (s *Server) add(issue *Issue) *Issue {
	issue.Number, issue.id, issue.at = len(s.issues)+1, s.nextID(), now()
	s.issues = append(s.issues, issue)
	return issue
}

// Label labels an issue.
func (s *Server) Label(by string, number int, label string) {
	s.act("issues", func() {
		issue := s.issues[number-1]
		issue.Labels = append(issue.Labels, label)
		s.events = slices.Insert(s.events, 0, object{
			"id": s.nextID(), "event": "labeled", "actor": user(by), "label": object{"name": label}, "created_at": now(), "issue": s.issueJSON(issue),
		})
	})
}

// Say comments on an issue or a pull request.
func (s *Server) Say(by string, number int, body string) {
	s.act("issue_comment", func() { s.say(&Comment{Number: number, By: by, Body: body}) })
}

func (s *Server) say(comment *Comment) *Comment {
	comment.id, comment.at = s.nextID(), now()
	s.comments = append(s.comments, comment)
	return comment
}

// Review reviews a pull request, with comments on the first lines of files. Its state is such as CHANGES_REQUESTED or PENDING.
func (s *Server) Review(by string, number int, state, body string, onFiles map[string]string) {
	s.act("pull_request_review", func() {
		id := s.nextID()
		s.reviews = append(s.reviews, object{"id": id, "number": number, "user": user(by), "state": state, "body": body})
		for path, text := range onFiles {
			s.say(&Comment{Number: number, By: by, Body: text, Path: path, review: id})
		}
	})
}

// Check has a job of GitHub Actions report on a commit. With no conclusion it is still running.
func (s *Server) Check(commit, name, conclusion, log string) {
	s.act("check_run", func() {
		s.checks = slices.DeleteFunc(s.checks, func(c *check) bool { return c.commit == commit && c.name == name })
		s.checks = append(s.checks, &check{s.nextID(), commit, name, conclusion, log})
	})
}

// Report has some other CI set a status.
func (s *Server) Report(status Status) {
	s.act("status", func() { status.id = s.nextID(); s.statuses = append(s.statuses, status) })
}

// Merge marks a pull request ready, and merges it.
func (s *Server) Merge(by string, number int) {
	s.t.Helper()
	merged := false
	if s.act("pull_request", func() { merged = s.merge(s.issues[number-1], by) }); !merged {
		s.t.Fatal("the pull request conflicts")
	}
}

// Close closes an issue or a pull request.
func (s *Server) Close(number int) {
	s.act("pull_request", func() {
		issue := s.issues[number-1]
		issue.head, issue.Closed = s.headOf(issue), true
	})
}

// Push adds a commit to a branch as someone else, making it from main if need be, and returns the commit.
func (s *Server) Push(branch string, files repotest.Files) (commit string) {
	s.t.Helper()
	clone := repotest.At(s.t, s.t.TempDir())
	clone.Git("clone", "--quiet", s.Bare.Dir, ".")
	if s.Bare.Git("branch", "--list", branch) != "" {
		clone.Git("checkout", "--quiet", branch)
	}
	commit = clone.Commit(files)
	s.act("push", func() { clone.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch) })
	return commit
}

// Issue returns one as it is now.
func (s *Server) Issue(number int) Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *s.issues[number-1]
}

// Pulls returns the pull requests.
func (s *Server) Pulls() (pulls []Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, issue := range s.issues {
		if issue.Branch != "" {
			pulls = append(pulls, *issue)
		}
	}
	return pulls
}

// Said returns what someone has said on an issue or a pull request.
func (s *Server) Said(by string, number int) (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, comment := range s.comments {
		if comment.By == by && comment.Number == number {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// StatusOf returns the latest state that a context has set on a commit.
func (s *Server) StatusOf(commit, context string) (state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, status := range s.statuses {
		if status.Commit == commit && status.Context == context {
			state = status.State
		}
	}
	return state
}
