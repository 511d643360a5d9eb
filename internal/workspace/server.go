package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/store"
	"agentos/internal/target"
)

// StartServer runs a stdio MCP server in a sandbox of its own, with no repository.
// Closing its stdio removes the sandbox. ctx bounds only the start.
func (m *Manager) StartServer(ctx context.Context, r Request, server domain.MCPServer) (io.ReadWriteCloser, error) {
	if err := m.place(ctx, &r); err != nil {
		return nil, err
	}
	layers, err := m.serverLayers(ctx, r, server)
	if err != nil {
		return nil, err
	}
	r.Volume = target.DraftPrefix + store.NewID("v")
	s, err := m.start(ctx, r, layers, r.limits)
	if err == nil {
		if err = m.connect(ctx, s); err != nil {
			s.Close()
		}
	}
	if err != nil {
		return nil, errors.Join(err, m.Discard(ctx, r.Target, r.Volume))
	}
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	s.background.Go(func() {
		said := r.Log.Capture(2 << 10)
		code, err := s.Run(context.WithoutCancel(ctx), link.Command{Args: ShellArgs(server.Command), Env: s.Env, Dir: s.Dir, Stdin: stdin, Stdout: stdout, Stderr: said})
		if err == nil && code != 0 {
			err = fmt.Errorf("it exited with status %d: %s", code, strings.TrimSpace(string(said.Bytes())))
		}
		stdin.CloseWithError(err)
		stdout.CloseWithError(err)
	})
	return stdio{fromServer, toServer, func() error {
		_, _ = toServer.Close(), fromServer.Close()
		s.Close()
		return m.Discard(ctx, r.Target, r.Volume)
	}}, nil
}

func (m *Manager) serverLayers(ctx context.Context, r Request, server domain.MCPServer) ([]string, error) {
	if server.Setup == "" {
		return nil, nil
	}
	name := setupPrefix + domain.Hash(surroundings(r, server.Setup))[:24]
	unlock, err := m.building.Lock(ctx, r.key(name))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if exists, err := r.on.Has(ctx, name); exists || err != nil {
		return []string{name}, err
	}
	r.Log.Phase("installing the server %s", server.Name)
	return []string{name}, m.buildLayer(ctx, r, func(s *Sandbox) (string, error) {
		if err := m.connect(ctx, s); err != nil {
			return "", err
		}
		return name, s.setupStep(ctx, server.Setup)
	})
}

type stdio struct {
	io.Reader
	io.Writer
	close func() error
}

func (s stdio) Close() error { return s.close() }
