package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
	"agentos/internal/policy"
	"agentos/internal/target"
	"agentos/internal/toolchain"
)

// The doors' ports on a sandbox's loopback. They lie above the ephemeral range,
// and far from what a project's own servers use.
const (
	egressPort = 61001
	ModelPort  = 61002
	ToolsPort  = 61003
)

// Access is what a sandbox is given besides its files.
type Access struct {
	Manifest   domain.Manifest // its hosts and forwards
	Forwards   []domain.Forward
	Registries []egress.Registry
	// Credentials says whose secrets the registries get, by host, so that what they fetch is cached for no one else.
	Credentials map[string]string
	Variables   map[string]string
	Secrets     map[string]string // variables too, but never for setup, whose result is shared
	Provider    string            // the run's, which is never reachable
	// Admit is asked before every request at every door, so that a revocation stops the very next one.
	Admit func(context.Context) error
}

// forSetup reaches the package registries too, and gets no secret and no forward.
func (a Access) forSetup() Access {
	var hosts []domain.Grant
	for _, grant := range slices.Concat(a.Manifest.Of(domain.GrantHost), a.Manifest.Of(domain.GrantSetupHost)) {
		hosts = append(hosts, domain.Grant{Kind: domain.GrantHost, Resource: grant.Resource, PublicOnly: grant.PublicOnly})
	}
	return Access{Manifest: domain.Manifest{Grants: hosts}, Registries: a.Registries, Credentials: a.Credentials, Variables: a.Variables, Provider: a.Provider, Admit: a.Admit}
}

// Door serves a sandbox's calls to one loopback port.
type Door interface {
	http.Handler
	Close()
}

// Serve puts a door on a loopback port of the sandbox, until the sandbox closes.
func (s *Sandbox) Serve(ctx context.Context, port int, door Door) error {
	listener, err := s.Listen(ctx, port)
	if err != nil {
		door.Close()
		return err
	}
	admitted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.request.Access.Admit(r.Context()) != nil {
			http.Error(w, "AgentOS: this attempt's authority has ended", http.StatusForbidden)
			return
		}
		door.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: admitted, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	s.closeDoors = append(s.closeDoors, func() { _ = server.Close(); door.Close() })
	s.background.Go(func() { _ = server.Serve(listener) })
	return nil
}

// connect opens the egress door and the granted forwards.
func (m *Manager) connect(ctx context.Context, s *Sandbox) error {
	access := s.request.Access
	proxy, err := m.egress(s, domain.GrantHost)
	if err != nil {
		return err
	}
	if err := s.Serve(ctx, egressPort, proxy); err != nil {
		return err
	}
	if len(access.Registries) > 0 {
		if err := s.trust(ctx, proxy); err != nil {
			return err
		}
	}
	for _, forward := range access.Forwards {
		if !policy.Allows(access.Manifest, domain.GrantForward, forward.To) {
			continue
		}
		door, err := m.egress(s, domain.GrantForward)
		if err != nil {
			return err
		}
		listener, err := s.Listen(ctx, forward.Port)
		if err != nil {
			return fmt.Errorf("forward the port %d: %w", forward.Port, err)
		}
		relaying, stop := context.WithCancel(context.WithoutCancel(ctx))
		s.closeDoors = append(s.closeDoors, stop)
		s.background.Go(func() { s.relay(relaying, listener, door, forward.To) })
	}
	return nil
}

// trust has the sandbox's programs accept the certificates that the door shows for private registries.
func (s *Sandbox) trust(ctx context.Context, door *egress.Door) error {
	const bundle = "/tmp/.agentos-certificates.pem"
	root, err := door.Certificate()
	if err != nil {
		return err
	}
	for _, name := range append(slices.Clone(toolchain.BundleVariables), "npm_config_cafile") {
		s.Env = append(s.Env, name+"="+bundle)
	}
	_, err = s.exec(ctx, own{script: `{ cat "$1"; echo; cat; } >"$2"`, args: []string{target.CABundle, bundle}, stdin: bytes.NewReader(root)})
	return err
}

func (s *Sandbox) relay(ctx context.Context, listener net.Listener, door *egress.Door, to string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s.background.Go(func() {
			defer conn.Close()
			if s.request.Access.Admit(ctx) != nil {
				return
			}
			if err := door.Relay(ctx, conn, to); err != nil && ctx.Err() == nil {
				s.request.Log.Refused(fmt.Sprintf("%s: %v", to, err))
			}
		})
	}
}

// egress returns a door that allows the sandbox's grants of one kind.
func (m *Manager) egress(s *Sandbox, kind domain.GrantKind) (*egress.Door, error) {
	config := egress.Config{
		Registries: s.request.Access.Registries,
		Never:      append(m.Never(), s.request.Access.Provider),
		Refused:    func(hostPort, reason string) { s.request.Log.Denied(hostPort + ": " + reason) },
	}
	for _, grant := range s.request.Access.Manifest.Of(kind) {
		if grant.Resource == policy.Anything {
			config.Open = true
			continue
		}
		rule, err := egress.ParseRule(grant.Resource)
		if err != nil {
			return nil, err
		}
		if grant.PublicOnly {
			rule = rule.PublicOnly()
		}
		config.Allow = append(config.Allow, rule)
	}
	return egress.New(config), nil
}

func proxyVariables() []string {
	proxy, direct := fmt.Sprintf("http://127.0.0.1:%d", egressPort), "localhost,127.0.0.1,::1"
	return []string{"HTTP_PROXY=" + proxy, "http_proxy=" + proxy, "HTTPS_PROXY=" + proxy, "https_proxy=" + proxy, "NO_PROXY=" + direct, "no_proxy=" + direct}
}
