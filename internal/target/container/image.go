package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
)

// generalImage has git, curl, compilers and Python. The others are built on its layers.
const generalImage = "docker.io/library/buildpack-deps:bookworm"

var ecosystemImages = map[string]string{
	"go":     "docker.io/library/golang:1-bookworm",
	"node":   "docker.io/library/node:lts-bookworm",
	"python": "docker.io/library/python:3-bookworm",
	"rust":   "docker.io/library/rust:1-bookworm",
}

// chooseImage takes the first image that a repository names, then the target's own,
// then that of the first ecosystem.
func chooseImage(w domain.Workspace, configured string) string {
	var named, detected string
	for _, c := range w.Checkouts {
		named = cmp.Or(named, c.Image)
		for _, name := range c.Setup.Ecosystems {
			language, _, _ := strings.Cut(name, " ")
			detected = cmp.Or(detected, ecosystemImages[language])
		}
	}
	return cmp.Or(named, configured, detected, generalImage)
}

// Furnish implements target.Furnisher. It tries an image once, to learn its environment.
func (t *Target) Furnish(ctx context.Context, w domain.Workspace, progress func(string)) (domain.Toolchain, error) {
	image := domain.Toolchain{Image: chooseImage(w, t.config.Image), CABundle: w.Toolchain.CABundle}
	unlock, err := t.trying.Lock(ctx, image.Image)
	if err != nil {
		return w.Toolchain, err
	}
	defer unlock()
	identity, err := t.engine.Resolve(ctx, image.Image, progress)
	if err != nil {
		return w.Toolchain, err
	}
	env, known := t.environments.Load(identity)
	if !known {
		progress("preparing the image " + image.Image)
		report, err := t.try(ctx, image, identity)
		if err != nil {
			return w.Toolchain, err
		}
		env = report.Env
	}
	return furnished(w.Toolchain, image.Image, identity, env.([]string)), nil
}

// furnished keeps of the operator's toolchain only the mirrors and certificates.
func furnished(operators domain.Toolchain, image, identity string, env []string) domain.Toolchain {
	t := domain.Toolchain{Image: image, Mirrors: operators.Mirrors, CABundle: operators.CABundle, Env: map[string]string{}}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case name == "PATH":
			t.Path = filepath.SplitList(value)
		case strings.HasPrefix(name, "KUBERNETES_"), strings.HasSuffix(strings.ToUpper(name), "_PROXY"): // the engine's
		case slices.Contains([]string{"HOME", "HOSTNAME", "PWD", "TERM", "container"}, name):
		case name == "GOPATH", name == "CARGO_HOME": // caches, which must be writable
		default:
			t.Env[name] = value
		}
	}
	for name, value := range operators.Env {
		picksVersion := strings.HasSuffix(name, "_VERSION") || strings.HasSuffix(name, "TOOLCHAIN")
		if value == target.CABundle || !strings.HasPrefix(value, "/") && !picksVersion {
			t.Env[name] = value
		}
	}
	for _, folder := range target.SystemPath {
		if !slices.Contains(t.Path, folder) {
			t.Path = append(t.Path, folder)
		}
	}
	parts := append([]string{identity}, t.Path...)
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		parts = append(parts, name, t.Env[name])
	}
	t.Digest = domain.Hash(parts...)
	return t
}

// Probe implements target.Target.
func (t *Target) Probe(ctx context.Context) (target.Info, error) {
	info, err := t.engine.Describe(ctx)
	if err != nil {
		return info, err
	}
	image := cmp.Or(t.config.Image, generalImage)
	identity, err := t.engine.Resolve(ctx, image, func(string) {})
	if err != nil {
		return info, err
	}
	report, err := t.try(ctx, domain.Toolchain{Image: image}, identity)
	if report.Cut {
		info.Notes = append(info.Notes, "Its containers have a network, from which the guest cuts every command off. "+
			"Commands keep TCP to 127.0.0.1 and Unix sockets, and have no UDP or IPv6.")
	}
	return info, err
}

// needs are what the control plane's own scripts run.
const needs = "git --version && find --version && sed --version && xargs --version && sort --version"

// try runs a sandbox of an image, and remembers its environment.
func (t *Target) try(ctx context.Context, image domain.Toolchain, identity string) (_ link.Report, err error) {
	name := trialName()
	defer func() {
		if left := t.Remove(context.WithoutCancel(ctx), name); err == nil {
			err = left
		}
	}()
	box, err := t.start(ctx, target.Spec{Volume: name, Toolchain: image, Limits: target.Limits{MemoryBytes: 256 << 20, Processes: 256}})
	if err != nil {
		return link.Report{}, err
	}
	guest, err := link.Connect(ctx, box)
	if err != nil {
		return link.Report{}, err
	}
	defer guest.Close()
	path := strings.Join(furnished(image, "", "", box.opened.Env).Path, ":")
	code, err := guest.Run(ctx, link.Command{Args: []string{"/bin/sh", "-c", needs}, Env: []string{"PATH=" + path}})
	if errors.Is(err, link.ErrLost) {
		return link.Report{}, fmt.Errorf("try the image %s: %w", image.Image, err)
	}
	if err == nil && code != 0 {
		err = domain.Problemf(domain.CodeInvalid, "the image %s lacks sh, git, or GNU's coreutils, findutils and sed", image.Image).
			Then("Name an image that has them, such as one built on %s.", generalImage)
	}
	if err == nil {
		t.environments.Store(identity, box.opened.Env)
	}
	return box.opened, err
}
