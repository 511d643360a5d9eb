//go:build linux

package docker_test

import (
	"crypto/rand"
	"testing"

	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/container"
	"agentos/internal/target/container/enginetest"
	"agentos/internal/target/docker"
	"agentos/internal/target/targettest"
)

func TestMain(m *testing.M) {
	defer enginetest.Stop()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(t *testing.T, engine string) docker.Config {
	return docker.Config{
		Config:   container.Config{Dir: t.TempDir(), Guest: bwraptest.Guest(t), Image: enginetest.Image},
		Endpoint: docker.Endpoint{Host: enginetest.Host(t, engine)}, Owner: rand.Text(),
	}
}

func newTarget(t *testing.T, config docker.Config) *container.Target {
	on, err := docker.New(config)
	must(t, err)
	return on
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"docker", "podman"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			targettest.Run(t, func(t *testing.T) target.Target { return newTarget(t, configFor(t, engine)) })
		})
	}
}
