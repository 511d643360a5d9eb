package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/repo"
)

func (s *session) runCommand() *cobra.Command {
	var detach bool
	command := s.filingCommand("run", "Have an agent reach a goal, and prove it with checks", true, func(ctx context.Context, goal subject) error {
		return s.carryOn(ctx, goal, 0, detach)
	})
	command.Long = `File and approve a goal on the repository's HEAD, follow it, and leave a branch.
A goal with no criteria is drafted by a planner, and waits for your approval.

Exit status: 0 completed, 1 error, 2 usage, 3 stopped, 4 waiting for you, 5 cancelled.
Ctrl-C only detaches.`
	command.Example = `  agentos run "Fix the failing test" --check "go test ./..." --budget 5`
	detachFlag(command.Flags(), &detach)
	return command
}

// filingCommand returns a command that files a goal, and then hands it to next.
func (s *session) filingCommand(name, short string, approve bool, next func(context.Context, subject) error) *cobra.Command {
	request, spec := intake.GoalRequest{Approve: approve}, ""
	var readDone func() error
	var files []string
	var dryRun bool
	command := &cobra.Command{
		Use: name + " GOAL", Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if spec != "" && len(args) == 0 {
				return nil
			}
			return arguments(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			var err error
			if request.Objective, err = withSpec(strings.Join(args, ""), spec); err != nil {
				return err
			}
			if err := readDone(); err != nil {
				return err
			}
			if request.NoRepo && !command.Flags().Changed("repo") {
				request.Repo = ""
			}
			if dryRun {
				return s.dryRun(command.Context(), request)
			}
			goal, err := s.file(command.Context(), request, files...)
			if err != nil {
				return err
			}
			return next(command.Context(), goal)
		},
	}
	readDone = goalFlags(command.Flags(), &request, &spec)
	attachFlag(command.Flags(), &files)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show its routes, grants and forecast, and file nothing")
	return command
}

// withSpec adds the content of a file, if one is named, to text.
func withSpec(text, path string) (string, error) {
	if path == "" {
		return text, nil
	}
	spec, err := readText(path, "--spec")
	return strings.TrimSpace(text + "\n\n" + spec), err
}

// readText reads the file that a flag names.
func readText(path, flag string) (string, error) {
	unreadable := func(cause any) error {
		return domain.Problemf(domain.CodeInvalid, "cannot read %s: %v", path, cause).Then("Give %s a text file in UTF-8, of up to 1 MiB.", flag)
	}
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", unreadable(err)
		}
		defer file.Close()
	}
	const longestSaved = 4*intake.MaxObjective + 2 // in UTF-16, with its mark and CRLF
	content, err := io.ReadAll(io.LimitReader(file, longestSaved+1))
	text := domain.SavedText(content)
	switch {
	case err != nil:
		return "", unreadable(err)
	case len(content) > longestSaved || len(text) > intake.MaxObjective:
		return "", unreadable("it is over the limit of 1 MiB")
	case !domain.IsText(text):
		return "", unreadable("it is not UTF-8 text")
	}
	return text, nil
}

// settle checks a request, and adds what only this machine knows. It returns the paths that the goal's commit leaves out.
func (s *session) settle(ctx context.Context, request *intake.GoalRequest) (c *connection, uncommitted []string, err error) {
	if err := request.Validate(); err != nil {
		return nil, nil, err
	}
	_, statErr := os.Stat(request.Repo)
	named := statErr != nil && !strings.Contains(request.Repo, "/")
	here := !named && !repo.IsRemote(request.Repo)
	if here {
		if uncommitted, err = pin(ctx, request); err != nil {
			return nil, nil, err
		}
	}
	if c, err = s.connect(ctx); err != nil {
		return nil, nil, err
	}
	if here {
		if request.Repo, err = s.reach(ctx, c, request.Repo, request.Ref); err != nil {
			return nil, nil, err
		}
	}
	request.Local = c.local()
	if request.Project == "" {
		request.Project = s.pushedProjectHere(ctx, c)
	}
	return c, uncommitted, nil
}

// file sends a goal to the server, and shows its bounds.
func (s *session) file(ctx context.Context, request intake.GoalRequest, files ...string) (goal subject, err error) {
	c, uncommitted, err := s.settle(ctx, &request)
	if err != nil {
		return goal, err
	}
	if request.Attachments, err = c.upload(ctx, files); err != nil {
		return goal, err
	}
	if goal, err = ofGoal(client.Post[api.GoalState](ctx, c.Client, "/goals", request)); err != nil {
		return goal, err
	}
	fmt.Fprintln(s.stderr, header(painterFor(s.stderr), goal))
	if n := len(uncommitted); n > 0 {
		s.notice("Uncommitted changes are left out (%s): %s\n", domain.Count(n, "path"), domain.Headline(strings.Join(uncommitted[:min(n, 20)], ", "), 160))
	}
	return goal, nil
}

// pushedProjectHere is the project of ./agentos.yml, if the operator has pushed it. A
// repository that merely holds such a file gets the default project, and none of the file's settings.
func (s *session) pushedProjectHere(ctx context.Context, c *connection) string {
	slug, err := projectHere()
	if err == nil && slug != domain.DefaultProject {
		_, err = client.Get[struct{}](ctx, c.Client, client.Path("projects", slug))
	}
	if err != nil {
		s.notice("./%s is not used, as its project has not been pushed.", projectFile)
		return domain.DefaultProject
	}
	return slug
}

// pin names a local repository by its top folder and its commit by its id. It returns the paths that the commit leaves out.
func pin(ctx context.Context, request *intake.GoalRequest) (uncommitted []string, err error) {
	dir, err := filepath.Abs(request.Repo)
	if err != nil {
		return nil, err
	}
	checkout, err := repo.FindCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	if request.Ref == "" {
		uncommitted, _ = checkout.Uncommitted(ctx) // a bare repository has none
	}
	request.Repo = checkout.Path
	request.Ref, err = checkout.Resolve(ctx, cmp.Or(request.Ref, "HEAD"))
	return uncommitted, err
}
