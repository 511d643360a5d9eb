package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/repo"
)

const (
	setupPrefix = "setup-"
	// runPrefix is followed by the run's id: a layer built from an agent's commit serves no other run.
	runPrefix    = "of-"
	setupTimeout = 45 * time.Minute
)

// sharedSetup lets a run's attempts that wait for one setup take its failure, as they would take its layer.
type sharedSetup struct {
	failure *Failure // guarded by the lock on the layer's family
}

// setupLayers returns the layer that setup makes at commit, if there is a setup, and builds it if it must.
func (m *Manager) setupLayers(ctx context.Context, r Request, c domain.Checkout, commit string) ([]string, error) {
	if c.Setup.Prelude == "" && c.Setup.Command == "" {
		return nil, nil
	}
	tree, err := m.Mirrors.Get(c.Repo.ID).Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	shared := setupPrefix + inputsKey(r, c, tree)
	family := shared
	if commit != c.Base {
		family = runPrefix + r.RunID + "-" + shared
	}
	key := r.key(family + r.RunID + commit)
	joined, _ := m.setups.LoadOrStore(key, &sharedSetup{})
	defer m.setups.CompareAndDelete(key, joined)
	unlock, err := m.building.Lock(ctx, r.key(family))
	if err != nil {
		return nil, err
	}
	defer unlock()
	setup := joined.(*sharedSetup)
	if setup.failure != nil {
		return nil, setup.failure
	}
	for _, known := range []string{shared, family} {
		name := layerName(known, m.reads(known), tree)
		if exists, err := r.on.Has(ctx, name); exists || err != nil {
			return []string{name}, err
		}
	}

	r.Log.Phase("installing the dependencies of %s", c.Repo.Name)
	var name string
	err = m.buildLayer(ctx, r.only(c, commit), func(s *Sandbox) (string, error) {
		reads, err := m.runSetup(ctx, s, tree)
		if err != nil {
			return "", err
		}
		name = layerName(family, reads, tree)
		return name, m.rememberReads(family, reads)
	})
	if ctx.Err() == nil { // else it may have failed for this attempt's end alone
		setup.failure, _ = errors.AsType[*Failure](err)
	}
	return []string{name}, err
}

// runSetup runs the setup and strips the checkout from what it leaves. It returns the tracked files that setup read.
func (m *Manager) runSetup(ctx context.Context, s *Sandbox, tree *repo.Tree) ([]string, error) {
	c := s.request.Checkouts[0]
	missing, err := s.Missing(ctx, c.Setup.Programs)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return nil, &Failure{
			Cause:  fmt.Sprintf("setup needs %s, which is not installed", strings.Join(missing, " and ")),
			Remedy: "Install it and put it on your PATH, or give your own --setup, then run the goal again.",
		}
	}
	repos, err := m.nested(ctx, c, tree.Commit)
	if err != nil {
		return nil, err
	}
	if err := m.connect(ctx, s); err != nil {
		return nil, err
	}
	if _, err := s.exec(ctx, own{script: script("setup_before"), args: []string{s.Dir}}); err != nil {
		return nil, err
	}
	for _, line := range []string{c.Setup.Prelude, c.Setup.Command} {
		if err := s.setupStep(ctx, line); err != nil {
			return nil, err
		}
	}
	var read string
	if !c.Setup.SourceSafe {
		if read, err = s.exec(ctx, own{script: script("setup_reads"), dir: s.Dir}); err != nil {
			return nil, err
		}
	}
	changed, err := s.exec(ctx, own{script: script("setup_after"), args: append([]string{ignoreFile(c)}, dirs(repos)...)})
	if changed != "" {
		s.request.Log.Warn("setup changed tracked files, which builders and checks will see as committed: %s",
			domain.Headline(strings.Join(strings.Fields(changed), ", "), 300))
	}
	var reads []string
	for _, file := range splitNUL(read) {
		if !slices.Contains(c.Setup.SafeExtensions, path.Ext(file)) {
			reads = append(reads, path.Clean(file))
		}
	}
	return reads, err
}

var errSetupTimeout = fmt.Errorf("it did not finish in %s", domain.Duration(setupTimeout))

func (s *Sandbox) setupStep(ctx context.Context, line string) error {
	if line == "" {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, setupTimeout, errSetupTimeout)
	defer cancel()
	shown, kept := s.request.Log.Output(), s.request.Log.Capture(6<<10)
	defer shown.Close()
	code, err := s.Shell(ctx, s.Dir, line, io.MultiWriter(shown, kept))
	failure := &Failure{
		Output: string(kept.Bytes()),
		Remedy: "Mend what the output names: put a missing or wrong tool on your PATH, allow a refused host (--allow-host), or give your own setup (--setup). Then file it again.",
	}
	switch {
	case s.Exceeded() != "" && (err != nil || code != 0):
		failure.Cause = "setup passed the sandbox's limit on " + s.Exceeded()
	case errors.Is(err, errSetupTimeout) || errors.Is(err, link.ErrLost):
		failure.Cause = fmt.Sprintf("setup failed: %v", err)
	case err != nil || code == 0:
		return err
	default:
		failure.Cause = fmt.Sprintf("setup failed with exit status %d", code)
	}
	return failure
}
