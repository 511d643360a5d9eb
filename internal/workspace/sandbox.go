package workspace

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
	"agentos/internal/link"
	"agentos/internal/target"
)

// The doors' ports on a sandbox's loopback. They lie above the ephemeral range,
// and far from what a project's own servers use.
const (
	egressPort = 61001
	ModelPort  = 61002
)

// Sandbox is a running workspace.
type Sandbox struct {
	*link.Link
	Dir    string   // the checkout
	Env    []string // what every command of the project gets
	Layers []string

	request    Request
	box        target.Sandbox
	closeDoors []func()
	background sync.WaitGroup
	closing    sync.Once
}

// Door serves a sandbox's calls to one loopback port.
type Door interface {
	http.Handler
	Close()
}

func (m *Manager) start(ctx context.Context, r Request, layers []string, limits target.Limits) (*Sandbox, error) {
	w := r.Run.Workspace
	box, err := m.Target.Start(ctx, target.Spec{Volume: r.Volume, Layers: layers, Toolchain: w.Toolchain, Programs: r.Programs, Limits: limits})
	if err != nil {
		return nil, err
	}
	connected, err := link.Connect(ctx, box)
	if err != nil {
		return nil, err
	}
	return &Sandbox{Link: connected, Dir: Dir(w), Env: environment(w), Layers: layers, request: r, box: box}, nil
}

// baseEnvironment is what the control plane's own scripts run with: nothing of the project's is on its PATH.
func baseEnvironment(w domain.Workspace) []string {
	path := slices.Concat([]string{"/usr/bin", "/bin"}, w.Toolchain.Path)
	return []string{"HOME=" + target.Home, "LC_ALL=C", "GIT_CONFIG_GLOBAL=/dev/null", "PATH=" + strings.Join(path, ":")}
}

func environment(w domain.Workspace) []string {
	proxy := fmt.Sprintf("http://127.0.0.1:%d", egressPort)
	env := map[string]string{
		"HOME": target.Home, "USER": "agent", "LANG": "C.UTF-8", "TERM": "dumb", "CI": "true",
		"PATH": strings.Join(slices.Concat(w.Setup.Path, w.Toolchain.Path), ":"),
	}
	for name, value := range map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "localhost,127.0.0.1,::1"} {
		env[name], env[strings.ToLower(name)] = value, value
	}
	for _, layer := range []map[string]string{w.Toolchain.Env, w.Setup.Env, w.Env} {
		maps.Copy(env, layer)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

// Hosts lists all that a run's sandboxes may reach.
func Hosts(m domain.Mandate) []string {
	hosts := slices.Concat(m.Authority.Hosts, m.Workspace.Setup.Hosts)
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (m *Manager) openEgress(ctx context.Context, s *Sandbox) error {
	run := s.request.Run
	config := egress.Config{Never: m.Never(), Refused: func(hostPort, reason string) {
		s.request.Log.Refused(fmt.Sprintf("%s: %s", hostPort, reason))
	}}
	if run.Route.Provider != "" {
		config.Never = append(slices.Clone(config.Never), run.Route.Provider)
	}
	for _, host := range Hosts(run.Mandate) {
		rule, err := egress.ParseRule(host)
		if err != nil {
			return err
		}
		config.Allow = append(config.Allow, rule)
	}
	return s.Serve(ctx, egressPort, egress.New(config))
}

// Serve puts a door on a loopback port of the sandbox, until the sandbox closes.
func (s *Sandbox) Serve(ctx context.Context, port int, door Door) error {
	listener, err := s.Listen(ctx, port)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: door, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	s.closeDoors = append(s.closeDoors, func() { _ = server.Close(); door.Close() })
	s.background.Go(func() { _ = server.Serve(listener) })
	return nil
}

// Close kills everything in the sandbox, and returns once its doors have settled. The volume stays.
func (s *Sandbox) Close() {
	s.closing.Do(func() {
		_ = s.Link.Close()
		for _, closeDoor := range s.closeDoors {
			closeDoor()
		}
		s.background.Wait()
	})
}

// Exceeded names the limit that the sandbox ran into, or is empty.
func (s *Sandbox) Exceeded() string { return s.box.Exceeded() }

// Shell runs one of the project's shell lines in the checkout.
func (s *Sandbox) Shell(ctx context.Context, line string, output io.Writer, extraEnv ...string) (exitCode int, err error) {
	return s.Run(ctx, link.Command{Args: ShellArgs(line), Env: slices.Concat(s.Env, extraEnv), Dir: s.Dir, Stdout: output, Stderr: output})
}

// ShellArgs runs line with bash, which is what people write for, or with sh where there is none.
func ShellArgs(line string) []string {
	return []string{"/bin/sh", "-c", `[ -x /bin/bash ] && exec /bin/bash -c "$1"; exec /bin/sh -c "$1"`, "sh", line}
}

// Missing returns those of programs that are not on the sandbox's PATH.
func (s *Sandbox) Missing(ctx context.Context, programs []string) ([]string, error) {
	if len(programs) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	args := append([]string{"/bin/sh", "-c", `for p; do command -v "$p" >/dev/null || echo "$p"; done`, "sh"}, programs...)
	_, err := s.Run(ctx, link.Command{Args: args, Env: s.Env, Dir: s.Dir, Stdout: &limited{to: &out}})
	return strings.Fields(out.String()), err
}

//go:embed scripts/*.sh
var scripts embed.FS

func script(name string) string {
	text, _ := scripts.ReadFile("scripts/" + name + ".sh") // a test runs every one
	return string(text)
}

// own describes a run of one of the control plane's own scripts.
type own struct {
	script string
	args   []string
	dir    string
	stdin  io.Reader
	stdout io.Writer // if nil, the output is returned
}

// exec fails unless the script succeeds.
func (s *Sandbox) exec(ctx context.Context, o own) (string, error) {
	var out bytes.Buffer
	if o.stdout == nil {
		o.stdout = &limited{to: &out}
	}
	said := s.request.Log.Capture(4 << 10)
	code, err := s.Run(ctx, link.Command{
		Args: append([]string{"/bin/sh", "-c", o.script, "sh"}, o.args...), Env: baseEnvironment(s.request.Run.Workspace),
		Dir: o.dir, Stdin: o.stdin, Stdout: o.stdout, Stderr: said,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit status %d: %s", code, bytes.TrimSpace(said.Bytes()))
	}
	return out.String(), err
}

// Find lists the files under dirs that match a glob and were written after the file newerThan.
func (s *Sandbox) Find(ctx context.Context, glob, newerThan string, dirs ...string) ([]string, error) {
	const find = `glob=$1 since=$2; shift 2
		find "$@" \( -name .git -o -name node_modules \) -prune -o -type f -name "$glob" -newer "$since" -print0 2>/dev/null; true`
	out, err := s.exec(ctx, own{script: find, args: append([]string{glob, newerThan}, dirs...)})
	return splitNUL(out), err
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// maxListing bounds what a script may print. It fits the paths of a few hundred thousand files.
const maxListing = 32 << 20

type limited struct {
	to      io.Writer
	written int
}

func (l *limited) Write(p []byte) (int, error) {
	if l.written += len(p); l.written > maxListing {
		return 0, link.ErrTooLarge
	}
	return l.to.Write(p)
}

// pipe runs produce and consume together, joined by a pipe. It reports the failure that came first.
func pipe(produce func(io.Writer) error, consume func(io.Reader) error) error {
	reader, writer := io.Pipe()
	failures := make(chan error, 2)
	var producing sync.WaitGroup
	producing.Go(func() {
		err := produce(writer)
		if err != nil {
			failures <- err
		}
		writer.CloseWithError(err)
	})
	err := consume(reader)
	if err != nil {
		failures <- err
	}
	reader.CloseWithError(err)
	producing.Wait()
	close(failures)
	return <-failures
}
