package managed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"agentos/internal/backend"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/workspace"
)

const (
	// stopWithin is how long an interrupted session may take to come to rest.
	stopWithin = 5 * time.Minute
	// listWithin is how long a file that a session has written may take to be listed.
	listWithin = 3 * time.Second
)

// The Files API lists a session's outputs only under this beta.
var sessionFiles = []anthropic.AnthropicBeta{anthropic.AnthropicBetaManagedAgents2026_04_01}

// Recall implements backend.Hosted.
func (Backend) Recall(ctx context.Context, o backend.Outpost, sandbox backend.Sandbox, env []string) error {
	s := connect(o)
	session, err := s.stop(ctx)
	if err != nil {
		return err
	}
	charge := s.chargeOf(session.Usage)
	if err := s.Purse.Book(ctx, charge); err != nil || charge.Usage.Tokens() == 0 {
		return err
	}
	for i, c := range s.Checkouts {
		if c.Write {
			if err := s.bringBack(ctx, fmt.Sprintf("agentos-%d.patch", i), c, sandbox, env); err != nil {
				return err
			}
		}
	}
	return nil
}

// stop interrupts the session, and returns it once it is at rest.
func (s *service) stop(ctx context.Context) (session *anthropic.BetaManagedAgentsSession, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopWithin, errors.New("it did not stop"))
	defer cancel()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := persist(ctx, func() (bool, error) {
			session, err = s.api.Sessions.Get(ctx, s.Remote.Session, anthropic.BetaSessionGetParams{})
			return false, err
		}); err != nil {
			return nil, err
		}
		// One that is idle at the first look may have a message waiting.
		idle := session.Status == anthropic.BetaManagedAgentsSessionStatusIdle
		if idle && pause > firstPause || session.Status == anthropic.BetaManagedAgentsSessionStatusTerminated {
			return session, nil
		}
		if err := s.send(ctx, anthropic.BetaManagedAgentsEventParamsUnion{OfUserInterrupt: &anthropic.BetaManagedAgentsUserInterruptEventParams{}}); err != nil && !idle {
			return nil, err
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (s *service) outputs(ctx context.Context) (files []anthropic.BetaFileMetadata, err error) {
	listed := s.api.Files.ListAutoPaging(ctx, anthropic.BetaFileListParams{ScopeID: anthropic.String(s.Remote.Session), Betas: sessionFiles})
	for listed.Next() {
		files = append(files, listed.Current())
	}
	return files, listed.Err()
}

// newest returns the id of the latest output with the name, or "" if the session never wrote one.
func (s *service) newest(ctx context.Context, name string) (id string, _ error) {
	for waited := time.Duration(0); ; waited += time.Second {
		files, err := s.outputs(ctx)
		var latest time.Time
		for _, file := range files {
			if file.Filename == name && !file.CreatedAt.Before(latest) {
				id, latest = file.ID, file.CreatedAt
			}
		}
		if err != nil || id != "" || waited >= listWithin {
			return id, err
		}
		if err := sleep(ctx, time.Second); err != nil {
			return "", err
		}
	}
}

// bringBack applies a patch inside our own sandbox, as nothing in it is trusted.
func (s *service) bringBack(ctx context.Context, name string, c domain.Checkout, sandbox backend.Sandbox, env []string) error {
	id, err := s.newest(ctx, name)
	if err != nil || id == "" {
		return err
	}
	const file = workspace.Private + "/hosted.patch"
	if err := persist(ctx, func() (bool, error) {
		patch, err := s.api.Files.Download(ctx, id, anthropic.BetaFileDownloadParams{Betas: sessionFiles})
		if err != nil {
			return false, err
		}
		defer patch.Body.Close()
		return false, sandbox.WriteFile(ctx, file, 0o600, http.MaxBytesReader(nil, patch.Body, blob.MaxSize))
	}); err != nil {
		return err
	}
	var said bytes.Buffer
	code, err := sandbox.Run(ctx, link.Command{Args: []string{"/bin/sh", "-c", applyScript, "sh", s.From[c.Repo.Name], file}, Env: env, Dir: c.Mount, Stdout: &said})
	if err == nil && code != 0 {
		err = fmt.Errorf("its patch for %s does not apply: %s", c.Repo.Name, said.String())
	}
	return err
}

// Dismantle implements backend.Hosted. The service cannot delete an agent, so that is archived.
func (Backend) Dismantle(ctx context.Context, o backend.Outpost) error {
	s := connect(o)
	var failures []error
	note := func(_ any, err error) {
		if failure, answered := errors.AsType[*anthropic.Error](err); !answered || failure.StatusCode != http.StatusNotFound {
			failures = append(failures, err)
		}
	}
	if s.Remote.Session != "" {
		outputs, err := s.outputs(ctx)
		note(nil, err)
		for _, file := range outputs {
			note(s.api.Files.Delete(ctx, file.ID, anthropic.BetaFileDeleteParams{Betas: sessionFiles}))
		}
		note(s.api.Sessions.Delete(ctx, s.Remote.Session, anthropic.BetaSessionDeleteParams{}))
	}
	if s.Remote.Agent != "" {
		note(s.api.Agents.Archive(ctx, s.Remote.Agent, anthropic.BetaAgentArchiveParams{}))
	}
	if s.Remote.Environment != "" {
		note(s.api.Environments.Delete(ctx, s.Remote.Environment, anthropic.BetaEnvironmentDeleteParams{}))
	}
	if s.Remote.Source != "" {
		note(s.api.Files.Delete(ctx, s.Remote.Source, anthropic.BetaFileDeleteParams{}))
	}
	return errors.Join(failures...)
}
