package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/backend/claude"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// DefaultAddress is where the server listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:7420"

const (
	defaultLease = 30 * time.Second
	defaultGrace = 2 * time.Minute
	minLease     = 2 * time.Second
)

// stateOptions say where a server's state is.
func stateOptions() (ServeOptions, error) {
	dir, err := home.Find()
	return ServeOptions{
		Home: dir, DatabaseURL: os.Getenv("AGENTOS_DATABASE_URL"), BlobsURL: os.Getenv("AGENTOS_BLOBS_URL"), ClusterKey: strings.TrimSpace(os.Getenv("AGENTOS_CLUSTER_KEY")),
	}, err
}

func (s *session) serveCommand() *cobra.Command {
	options, homeErr := stateOptions()
	var lifetime time.Duration
	command := &cobra.Command{Use: "serve", Short: "Run the server in the foreground; with --json it logs JSON", Args: arguments, RunE: func(command *cobra.Command, _ []string) error {
		if homeErr != nil {
			return homeErr
		}
		if options.Lease < minLease || options.Grace < 0 || options.Grace > 20*time.Minute {
			return domain.Problemf(domain.CodeInvalid, "--lease must be %s or more, and --worker-grace from 0 to 20m", minLease).Then("Leave them out for the defaults.")
		}
		options.Env, options.ACMEURL, options.Logs = intake.Here(), os.Getenv("AGENTOS_ACME_URL"), Logs{s.stderr, s.json}
		options.Ready = func(server home.Server) {
			_ = s.print(map[string]any{"url": server.URL, "pid": server.PID}, "AgentOS is ready at "+server.URL) // it serves all the same
		}
		ctx, stop := context.WithCancel(command.Context())
		defer stop()
		if lifetime > 0 {
			time.AfterFunc(lifetime, stop)
		}
		return s.Serve(ctx, options)
	}}
	command.Flags().StringVar(&options.Listen, "listen", "", "the `ADDR` to listen on (default "+DefaultAddress+", or a free port if that is taken)")
	command.Flags().StringVar(&options.Domain, "domain", "", "serve HTTPS as `NAME` on port 443 or --listen, with a certificate from Let's Encrypt, whose terms this accepts")
	command.Flags().DurationVar(&options.Lease, "lease", defaultLease, "how long a node may be silent before its attempts are taken over; a worker's link gets half of it")
	command.Flags().DurationVar(&options.Grace, "worker-grace", defaultGrace, "how long work waits for a lost worker, before it goes on from a checkpoint")
	command.Flags().DurationVar(&lifetime, "for", 0, "")
	command.Flags().Lookup("for").Hidden = true
	command.Flags().BoolVar(&options.Automatic, "automatic", false, "")
	command.Flags().Lookup("automatic").Hidden = true
	return command
}

func (s *session) stopCommand() *cobra.Command {
	return &cobra.Command{Use: "stop", Short: "End this machine's server; running goals are saved, and go on at its next start", Args: arguments, RunE: func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		dir, err := home.Find()
		if err != nil {
			return err
		}
		if !dir.Owned() && !demoHome(dir).Owned() {
			return s.print(map[string]bool{"stopped": false}, "No server is running.")
		}
		if err := errors.Join(stopServer(ctx, dir), stopServer(ctx, demoHome(dir))); err != nil {
			return err
		}
		return s.print(map[string]bool{"stopped": true}, "The server has stopped.")
	}}
}

// stopServer returns once a home has no server. One may still be starting, or be stopping already.
func stopServer(ctx context.Context, dir home.Home) error {
	for asked := false; dir.Owned(); {
		if server, running, _ := dir.Server(); running && !asked {
			if _, err := client.Post[api.Done](ctx, connectionTo(dir, server).Client, "/server/stop", nil); err != nil && !unreachable(err) {
				return err
			}
			asked = true
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

func (s *session) doctorCommand() *cobra.Command {
	return s.command("doctor", "Check all that a goal needs, and say how to mend what is missing", func(ctx context.Context, c *connection, _ []string) error {
		findings, err := client.Post[store.Page[intake.Finding]](ctx, c.Client, "/server/doctor", api.Brought{Local: c.local()})
		if err != nil {
			return err
		}
		if s.json {
			err = s.printJSON(findings)
		}
		paint := painterFor(s.stdout)
		for i := 0; !s.json && i < len(findings.Items); i++ {
			finding, verdict := findings.Items[i], domain.Failed
			if finding.OK {
				verdict = domain.Passed
			}
			fmt.Fprintf(s.stdout, "%s %-10s  %s\n", mark(paint, verdict), plain(finding.Name), plain(finding.Detail))
			if finding.Next != "" {
				fmt.Fprintln(s.stdout, indent(plain(finding.Next), "              "))
			}
		}
		if slices.ContainsFunc(findings.Items, func(f intake.Finding) bool { return !f.OK }) {
			return exit(exitError)
		}
		return err
	})
}

func (s *session) harnessCommand() *cobra.Command {
	return group("harness", "Manage agent harnesses",
		s.command("install [BACKEND]", "Install the tested release of claude-code (default), codex, grok or opencode, for AgentOS alone", func(ctx context.Context, c *connection, args []string) error {
			harness, err := s.installHarness(ctx, c, append(args, claude.Name)[0])
			if err != nil {
				return err
			}
			return s.print(harness, harness.Title+" is at "+harness.Path)
		}))
}

func (s *session) installHarness(ctx context.Context, c *connection, backend string) (api.Harness, error) {
	s.notice("Downloading the harness from npm, unless it is installed (up to 170 MB).")
	harness, err := client.Post[api.Harness](ctx, c.Client, "/server/harness?backend="+url.QueryEscape(backend), nil)
	if err == nil {
		s.notice("%s %s is installed. %s.", harness.Title, harness.Version, harness.Terms)
	}
	return harness, err
}
