//go:build linux

package docker_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/domain"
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

func TestTheEngineHoldsTheWallsAndTheLimitsToo(t *testing.T) {
	t.Parallel()
	config := configFor(t, "docker")
	config.CPUs = 1.5
	box := targettest.Start(t, newTarget(t, config), target.Spec{Volume: "a", Limits: target.Limits{MemoryBytes: 64 << 20, Processes: 36}})
	owned := "label=agentos.owner=" + config.Owner
	const format = "{{with .HostConfig}}{{.NetworkMode}} {{.CapDrop}} {{.Memory}} {{.PidsLimit}} {{.NanoCpus}} {{.LogConfig.Type}}{{end}} {{range .Mounts}}{{.Type}}{{end}}"
	got := enginetest.Docker(t, "docker", "inspect", "--format", format, enginetest.Docker(t, "docker", "ps", "--quiet", "--filter", owned))
	if want := "none [ALL] 134217728 100 1500000000 none volume"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	box.Must("bash -c ': >/dev/udp/127.0.0.1/9'") // with only loopback there is nothing to cut
	must(t, box.Close())
	if left := enginetest.Docker(t, "docker", "ps", "--all", "--quiet", "--filter", owned); left != "" {
		t.Errorf("the container %s is left", left)
	}
}

func TestGVisorRunsASandbox(t *testing.T) {
	t.Parallel()
	config := configFor(t, "docker")
	config.Runtime = "runsc"
	on := newTarget(t, config)
	targettest.Layer(t, on, "base", "echo kept >file")
	box := targettest.Start(t, on, target.Spec{Volume: "a", Layers: []string{"base"}, Limits: target.Limits{MemoryBytes: 1 << 30, Processes: 1000}})
	box.Want("cat file; uname -r; git init --quiet --template=", "kept\n4.4.0") // the release that gVisor claims to be
	box.Refuses("unshare --user true")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	bare := strings.ToLower(rand.Text())
	enginetest.Docker(t, "docker", "run", "--name", bare, "--network", "none", "--entrypoint", "rm", enginetest.Image, "/usr/bin/git")
	enginetest.Docker(t, "docker", "commit", bare, bare)
	for want, change := range map[string]func(*docker.Config){
		"cannot reach the container engine": func(c *docker.Config) { c.Host = "unix://" + c.Dir + "/none" },
		"cannot pull the image":             func(c *docker.Config) { c.Image = "localhost/absent" },
		"lacks sh, git":                     func(c *docker.Config) { c.Image = bare },
		"no-such-runtime":                   func(c *docker.Config) { c.Runtime = "no-such-runtime" },
		"is missing":                        func(c *docker.Config) { c.Guest = c.Dir + "/none" },
	} {
		config := configFor(t, "docker")
		change(&config)
		_, err := newTarget(t, config).Probe(t.Context())
		if problem, ok := errors.AsType[*domain.Problem](err); !ok || problem.Next == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %#v, want %s", err, want)
		}
		if left := enginetest.Docker(t, "docker", "volume", "ls", "--quiet", "--filter", "label=agentos.owner="+config.Owner); left != "" {
			t.Errorf("%s: the volume %s is left", want, left)
		}
	}
}

func TestAVolumeThatWasOnlyPartlyFilledIsFilledAgain(t *testing.T) {
	t.Parallel()
	config := configFor(t, "docker")
	on := newTarget(t, config)
	targettest.Layer(t, on, "base", "touch first second")
	box := targettest.Start(t, on, target.Spec{Volume: "a", Layers: []string{"base"}})
	box.Must("rm second; touch half; mkdir .agentos-filling .agentos-filling-")
	must(t, box.Close())
	box = targettest.Start(t, on, target.Spec{Volume: "a"})
	box.Want("ls | xargs", "first half") // what a payload can guess marks nothing

	label := enginetest.Docker(t, "docker", "volume", "ls", "--filter", "label=agentos.owner="+config.Owner, "--format", `{{.Label "agentos.volume"}}`)
	volume, _ := container.Decode(label)
	box.Must("mkdir .agentos-filling-" + volume.Nonce) // as a crash would leave it
	must(t, box.Close())
	targettest.Start(t, on, target.Spec{Volume: "a"}).Want("ls -A | xargs", ".home first second")
}

func TestARemoteEngineIsReachedOnlyByTLS(t *testing.T) {
	t.Parallel()
	config := configFor(t, "docker")
	socket := strings.TrimPrefix(config.Host, "unix://")
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "engine"})
	proxy.Transport = &http.Transport{Dial: func(string, string) (net.Conn, error) { return net.Dial("unix", socket) }} //nolint:staticcheck // nothing to cancel
	remote := httptest.NewUnstartedServer(proxy)
	remote.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	remote.StartTLS()
	defer remote.Close()

	config.Endpoint = docker.Endpoint{Host: "tcp://" + remote.Listener.Addr().String(), Certificates: t.TempDir()}
	key, err := x509.MarshalPKCS8PrivateKey(remote.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: remote.Certificate().Raw}
	for name, block := range map[string]*pem.Block{"ca.pem": certificate, "cert.pem": certificate, "key.pem": {Type: "PRIVATE KEY", Bytes: key}} {
		must(t, os.WriteFile(filepath.Join(config.Certificates, name), pem.EncodeToMemory(block), 0o600))
	}
	_, err = newTarget(t, config).Probe(t.Context())
	must(t, err)

	for _, host := range []string{"tcp://engine.example:2375", "ssh://engine.example", "engine"} { // New dials nothing
		config.Endpoint = docker.Endpoint{Host: host}
		_, err := docker.New(config)
		targettest.WantProblem(t, err, domain.CodeSettings)
	}
}
