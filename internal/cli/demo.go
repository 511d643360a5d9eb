package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/backend/claude"
	"agentos/internal/demo"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/intake"
	"agentos/internal/scripted"
)

func (s *session) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Take a sample repository to a proven result, with a scripted model and no key", Args: arguments,
		RunE: func(command *cobra.Command, _ []string) error { return s.demo(command.Context()) },
	}
}

func demoHome(own home.Home) home.Home { return home.Home(own.Path("demo")) }

// demo runs a server of its own in a home of its own, so that its made-up spend is in nobody's ledger.
func (s *session) demo(ctx context.Context) error {
	own, err := home.Find()
	if err != nil {
		return err
	}
	dir := demoHome(own)
	if err := errors.Join(stopServer(ctx, dir), dir.Make(), os.MkdirAll(own.Path("harness"), 0o700)); err != nil {
		return err
	}
	if err := os.Symlink("../harness", dir.Path("harness")); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	s.notice("This demo's model is scripted: it needs no key, and the spend that it shows is not real.\n" +
		"The rest is real: Claude Code, the sandbox, the gateway and the checks.\n")

	const key = "demo-key-made-up"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	provider := &http.Server{Handler: scripted.New(key, demo.Script), ReadHeaderTimeout: time.Minute}
	go provider.Serve(listener) //nolint:errcheck // it ends with Close
	defer provider.Close()
	env := intake.Here()
	env["ANTHROPIC_API_KEY"], env["ANTHROPIC_BASE_URL"] = key, "http://"+listener.Addr().String()

	var goal subject
	err = s.withServer(ctx, dir, env, func() (err error) {
		if _, err := (claude.Backend{Dir: dir.Path("harness")}).Harness().Find(env["PATH"]); err != nil {
			if _, err := s.installHarness(ctx, s.server, claude.Name); err != nil {
				return err
			}
		}
		goal, err = s.demoGoal(ctx, dir)
		return err
	})
	if err != nil {
		return err
	}
	// The link must outlive this command, so a server in the background takes the home over.
	server, _, err := ensureServer(ctx, dir, "--listen", "127.0.0.1:0", "--for", "1h")
	if err != nil {
		return err
	}
	invitation, err := invite(ctx, connectionTo(dir, server), api.InvitationRequest{Next: "/goals/" + goal.id, Here: true})
	if err != nil {
		return err
	}
	next := "Read the change:  git -C '" + dir.Path(demo.Repo) + "' diff HEAD " + goal.Branch + "\n" +
		`Now try your own: agentos run "Fix the failing test" --check "go test ./..." --budget 5` + "\n\n" +
		"The demo's server stays for an hour, or until `agentos stop`. This link signs you in once, within ten minutes.\n" +
		"See it in the app: " + invitation.Link
	return errors.Join(s.showWith(goal, next), statusOf(goal))
}

func (s *session) demoGoal(ctx context.Context, dir home.Home) (goal subject, err error) {
	sample := dir.Path(demo.Repo)
	if err := os.RemoveAll(sample); err != nil {
		return goal, err
	}
	if err := demo.MakeRepo(ctx, sample); err != nil {
		return goal, err
	}
	goal, err = s.file(ctx, intake.GoalRequest{
		Objective: demo.Objective, Done: intake.Done{Checks: []string{demo.Check}}, Repo: sample, Approve: true,
		Project: domain.DefaultProject, Limits: intake.Limits{Budget: new(5 * domain.Dollar)},
	})
	if err != nil {
		return goal, err
	}
	return s.follow(ctx, goal, 0)
}

// withServer runs a server in this process while use runs.
func (s *session) withServer(ctx context.Context, dir home.Home, env intake.Local, use func() error) error {
	log, err := os.Create(dir.Path("server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ready, ended := make(chan home.Server, 1), make(chan error, 1)
	go func() {
		ended <- s.Serve(ctx, ServeOptions{Home: dir, Listen: "127.0.0.1:0", Env: env, Logs: Logs{Log: log}, Lease: defaultLease, Grace: defaultGrace, Ready: func(server home.Server) { ready <- server }})
	}()
	select {
	case err := <-ended:
		return err
	case server := <-ready:
		s.server = connectionTo(dir, server)
	}
	err = use()
	stop()
	return errors.Join(err, <-ended)
}
