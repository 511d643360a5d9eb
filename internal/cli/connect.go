package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/intake"
)

const (
	pollInterval = 5 * time.Millisecond
	startTimeout = 2 * time.Minute
)

// connection is the server that a session talks to.
type connection struct {
	client.Client
	home      home.Home // empty for a server elsewhere
	automatic bool
	distant   bool // it cannot read this machine's repositories
}

// local returns the settings that this command brings. Only a server that a command started takes any.
func (c *connection) local() intake.Local {
	if !c.automatic {
		return nil
	}
	return intake.Here()
}

func connectionTo(dir home.Home, server home.Server) *connection {
	return &connection{Client: client.Client{URL: server.URL, Token: server.Token}, home: dir, automatic: server.Automatic}
}

// connect finds the server, and starts a local one if none runs.
func (s *session) connect(ctx context.Context) (*connection, error) {
	if s.server != nil {
		return s.server, nil
	}
	if address := os.Getenv("AGENTOS_URL"); address != "" {
		s.server = &connection{Client: client.Client{URL: address, Token: strings.TrimSpace(os.Getenv("AGENTOS_TOKEN"))}, distant: !api.Loopback(address)}
		return s.server, nil
	}
	dir, err := home.Find()
	if err != nil {
		return nil, err
	}
	if s.server, err = loggedIn(dir); s.server != nil || err != nil {
		return s.server, err
	}
	server, running, err := dir.Server()
	if err == nil && !running {
		server, err = s.startServer(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	if server.Version != Version() {
		s.notice("The running server is agentos %s, and this is %s. Restart it; for one in the background, run: agentos stop", server.Version, Version())
	}
	s.server = connectionTo(dir, server)
	return s.server, nil
}

// startServer returns a running server: one that it starts, or one that was on its way up.
func (s *session) startServer(ctx context.Context, dir home.Home) (home.Server, error) {
	server, started, err := ensureServer(ctx, dir, "--automatic")
	if started {
		s.notice("Started a server in the background at %s. End it with: agentos stop", server.URL)
	}
	return server, err
}

// ensureServer is startServer, with the flags of the one that it starts.
func ensureServer(ctx context.Context, dir home.Home, flags ...string) (_ home.Server, started bool, _ error) {
	if err := dir.Make(); err != nil {
		return home.Server{}, false, err
	}
	tooLong := domain.Problemf(domain.CodeUnreachable, "the server did not start in %s", startTimeout).Then("See %s.", dir.Path("server.log"))
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, tooLong)
	defer cancel()
	oneStarter := flock.New(dir.Path("start.lock"))
	if _, err := oneStarter.TryLockContext(ctx, pollInterval); err != nil {
		return home.Server{}, false, errors.Join(context.Cause(ctx), err)
	}
	defer oneStarter.Close()

	var failed <-chan error
	for {
		server, running, err := dir.Server()
		if running || err != nil {
			return server, running && failed != nil, err
		}
		if failed == nil && !dir.Owned() {
			if failed, err = spawn(dir, flags); err != nil {
				return server, false, err
			}
		}
		select {
		case err := <-failed:
			return server, false, err
		case <-ctx.Done():
			return server, false, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// maxLogSize is where a start begins a new log, keeping the one before.
const maxLogSize = 16 << 20

// spawn starts a server that outlives this process. If it exits, the channel has what it said.
func spawn(dir home.Home, flags []string) (<-chan error, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	logPath := dir.Path("server.log")
	if info, err := os.Stat(logPath); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(logPath, logPath+".1") // else it grows on
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	before, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	server := exec.Command(self, append([]string{"serve"}, flags...)...)
	server.Dir, server.Env = "/", append(os.Environ(), "AGENTOS_HOME="+string(dir))
	server.Stdout, server.Stderr, server.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return nil, err
	}
	failed := make(chan error, 1)
	go func() {
		_ = server.Wait() // the log says more than the status
		all, _ := os.ReadFile(logPath)
		said := strings.TrimPrefix(strings.TrimSpace(string(all[min(before, int64(len(all))):])), "agentos: ")
		failed <- domain.Problemf(domain.CodeUnreachable, "the server could not start: %s", domain.Clip(said, 4<<10))
	}()
	return failed, nil
}

// reconnectPatience is how long a command that follows a run waits for its server to come back.
const reconnectPatience = 30 * time.Second

// reconnect follows a server through a restart. It restarts an automatic one that
// was killed, but not one that was told to stop.
func (s *session) reconnect(ctx context.Context, cause error) error {
	c := s.server
	for deadline := time.Now().Add(reconnectPatience); time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		if c.home != "" {
			server, running, err := c.home.Server()
			if !running && c.automatic && !c.home.Owned() {
				if server.URL == "" {
					return domain.Problemf(domain.CodeUnreachable, "the server was stopped").Then("The work is saved, and goes on when any agentos command starts the server again.")
				}
				server, err = s.startServer(ctx, c.home)
			}
			if err != nil {
				return err
			}
			if server.URL != "" {
				*c = *connectionTo(c.home, server)
			}
		}
		if _, err := client.Get[struct{}](ctx, c.Client, "/settings/budgets"); !unreachable(err) {
			return err
		}
	}
	return cause
}

func unreachable(err error) bool { return domain.HasCode(err, domain.CodeUnreachable) }
