// Package cli is the command line. All but serve, worker, move, restore, demo and a plain verify are clients of the HTTP API.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/intake"
)

// Exit statuses. Scripts depend on them.
const (
	exitOK          = 0
	exitError       = 1
	exitUsage       = 2
	exitStopped     = 3
	exitWaiting     = 4
	exitCancelled   = 5
	exitInterrupted = 130
)

// exit ends a command that has said all there is to say with a status.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// ServeOptions configure a server.
type ServeOptions struct {
	Home        home.Home
	Listen      string // empty: DefaultAddress or, if that is taken, any free port
	Domain      string // if set, Listen is for HTTPS under this name
	ACMEURL     string // empty: Let's Encrypt
	Automatic   bool
	DatabaseURL string
	BlobsURL    string
	ClusterKey  string
	// Lease is how long a node may be silent before its attempts are taken over, and Grace how long they wait for a worker.
	Lease, Grace time.Duration
	Env          intake.Local
	Logs
	Ready func(home.Server)
}

// Programs are the commands that do their work in this process.
type Programs struct {
	// Serve runs a server until ctx ends or it is asked to stop.
	Serve   func(context.Context, ServeOptions) error
	Work    func(context.Context, WorkOptions) error
	Move    func(context.Context, ServeOptions) (steps []string, _ error)
	Restore func(context.Context, RestoreOptions) (Restored, error)
}

// session is one invocation.
type session struct {
	Programs
	json   bool
	stdout io.Writer
	stderr io.Writer
	server *connection // made by connect
	ran    bool        // the arguments were accepted
}

// Main runs the command line and returns the exit status.
func Main(programs Programs) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	s := &session{Programs: programs, stdout: os.Stdout, stderr: os.Stderr}
	command, err := s.root().ExecuteContextC(ctx)
	var status exit
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil:
		return exitInterrupted
	}
	problem := &domain.Problem{Code: domain.CodeInternal, Message: err.Error()}
	if !errors.As(err, &problem) && !s.ran {
		problem.Code, problem.Next = domain.CodeInvalid, fmt.Sprintf("See: %s --help", command.CommandPath())
	}
	fmt.Fprintln(s.stderr, strings.TrimSpace(plain("agentos: "+problem.Message+"\n"+problem.Next)))
	if s.json {
		_ = s.printJSON(map[string]any{"error": map[string]any{"code": problem.Code, "detail": problem.Message, "next": problem.Next}})
	}
	if problem.Code == domain.CodeInvalid {
		return exitUsage
	}
	return exitError
}

func (s *session) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "agentos",
		Short: "Give a goal to an agent, and come back to a proven result",
		Example: `  agentos demo
  agentos run "Fix the failing test" --check "go test ./..." --budget 5`,
		Version: Version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { s.ran = true },
	}
	plainSwitches(root)
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print the result as JSON")
	root.AddCommand(
		s.runCommand(), s.goalCommand(), s.taskCommand(), s.agentCommand(), s.sessionCommand(),
		s.logsCommand(), s.diffCommand(), s.checkoutCommand(), s.artifactCommand(), s.inboxCommand(), s.proofCommand(), s.verifyCommand(),
		s.serveCommand(), s.stopCommand(), s.tokenCommand(), s.doctorCommand(), s.harnessCommand(), s.demoCommand(),
		&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
			return s.print(map[string]string{"version": Version()}, "agentos "+Version())
		}},
	)
	root.AddCommand(slices.Concat(s.projectCommands(), s.routineCommands(), s.memoryCommands(), s.secretCommands(), s.fileCommands(), s.connectionCommands(), s.routingCommands(), s.appCommands(), s.dataCommands(), s.machineCommands())...)
	arrange(root)
	return root
}

// group returns a command that only holds others, and refuses one that it does not have.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: knownCommand, SuggestionsMinimumDistance: 2, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	parent.AddCommand(commands...)
	return parent
}

// arguments demands exactly the arguments that a command's Use names.
func arguments(command *cobra.Command, args []string) error {
	wanted := strings.Fields(command.Use)[1:]
	switch {
	case len(args) < len(wanted) && !strings.HasPrefix(wanted[len(args)], "["):
		return fmt.Errorf("%s is missing", wanted[len(args)])
	case len(args) > len(wanted):
		return fmt.Errorf("%q is one argument too many; put text with spaces in quotes", args[len(wanted)])
	}
	return nil
}

// print writes a command's result: value with --json, and otherwise text.
func (s *session) print(value any, text string) error {
	if s.json {
		return s.printJSON(value)
	}
	_, err := fmt.Fprintln(s.stdout, plain(text))
	return err
}

func (s *session) printJSON(value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(s.stdout, plain(string(data)))
	}
	return err
}

// notice tells the operator something beside the result.
func (s *session) notice(format string, args ...any) {
	fmt.Fprintln(s.stderr, plain(fmt.Sprintf(format, args...)))
}

// version is set by the Makefile.
var version string

// Version names this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
