package workspace

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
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

func (m *Manager) start(ctx context.Context, r Request, layers []string, limits target.Limits) (*Sandbox, error) {
	box, err := r.on.Start(ctx, target.Spec{Volume: r.Volume, Layers: layers, Toolchain: r.Toolchain, Programs: r.Programs, Limits: limits})
	if err != nil {
		return nil, err
	}
	connected, err := link.Connect(ctx, box)
	if err != nil {
		return nil, err
	}
	return &Sandbox{Link: connected, Dir: Dir(r.Workspace), Env: environment(r), Layers: layers, request: r, box: box}, nil
}

// baseEnvironment is what the control plane's own scripts run with: nothing of the project's is on its PATH.
func baseEnvironment(w domain.Workspace) []string {
	path := slices.Concat([]string{"/usr/bin", "/bin"}, w.Toolchain.Path)
	return []string{"HOME=" + target.Home, "LC_ALL=C", "GIT_CONFIG_GLOBAL=/dev/null", "PATH=" + strings.Join(path, ":")}
}

// environment lets the first repository's settings win over those of the others.
func environment(r Request) []string {
	path, layers := r.Toolchain.Path, []map[string]string{r.Toolchain.Env}
	for _, c := range slices.Backward(r.Checkouts) {
		path, layers = slices.Concat(c.Setup.Path, path), append(layers, c.Setup.Env, c.Env)
	}
	env := map[string]string{
		"HOME": target.Home, "USER": "agent", "LANG": "C.UTF-8", "TERM": "dumb", "CI": "true", "PATH": strings.Join(path, ":"),
	}
	for _, pair := range append(proxyVariables(), "AGENTOS_ATTACHMENTS="+Attached) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	for _, layer := range append(layers, r.Access.Variables, r.Access.Secrets) {
		maps.Copy(env, layer)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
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

// Shell runs one of the project's shell lines in a folder.
func (s *Sandbox) Shell(ctx context.Context, dir, line string, output io.Writer, extraEnv ...string) (exitCode int, err error) {
	return s.Run(ctx, link.Command{Args: ShellArgs(line), Env: slices.Concat(s.Env, extraEnv), Dir: dir, Stdout: output, Stderr: output})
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
