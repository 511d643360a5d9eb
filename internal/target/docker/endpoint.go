package docker

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/target/container"
)

// Endpoint says where an engine listens.
type Endpoint struct {
	// Host is unix:///path or tcp://host:port.
	Host string
	// Certificates is a folder with ca.pem, cert.pem and key.pem, for tcp.
	Certificates string
}

// Find returns the endpoint in Docker's own variables, or else the first usual socket that exists.
// With none, it returns the system's socket, where an engine may yet be started.
func Find(getenv func(string) string) (_ Endpoint, found bool) {
	home, runtime := getenv("HOME"), cmp.Or(getenv("XDG_RUNTIME_DIR"), "/run")
	if host := getenv("DOCKER_HOST"); host != "" {
		endpoint := Endpoint{Host: host, Certificates: getenv("DOCKER_CERT_PATH")}
		if getenv("DOCKER_TLS_VERIFY") != "" {
			endpoint.Certificates = cmp.Or(endpoint.Certificates, filepath.Join(home, ".docker"))
		}
		socket, local := strings.CutPrefix(host, "unix://")
		return endpoint, !local || exists(socket)
	}
	const system = "/var/run/docker.sock"
	for _, socket := range []string{
		runtime + "/docker.sock", system, home + "/.docker/run/docker.sock", home + "/.docker/desktop/docker.sock",
		home + "/.colima/default/docker.sock", runtime + "/podman/podman.sock",
	} {
		if exists(socket) {
			return Endpoint{Host: "unix://" + socket}, true
		}
	}
	return Endpoint{Host: "unix://" + system}, false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (e Endpoint) api() (container.API, error) {
	dialer := &net.Dialer{Timeout: 15 * time.Second}
	transport := &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute, ResponseHeaderTimeout: 10 * time.Minute}
	api := container.API{Client: &http.Client{Transport: transport}}
	host, err := url.Parse(e.Host)
	switch {
	case err != nil || host.Scheme != "unix" && host.Scheme != "tcp":
		return api, domain.Problemf(domain.CodeSettings, "%q is not the address of a container engine", e.Host).
			Then("Write unix:///path or tcp://host:2376. For an engine behind SSH, forward its socket with ssh -L.")
	case host.Scheme == "unix":
		api.URL = "http://engine"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", host.Path)
		}
	case e.Certificates != "":
		api.URL = "https://" + host.Host
		if transport.TLSClientConfig, err = e.loadCertificates(); err != nil {
			return api, domain.Problemf(domain.CodeSettings, "cannot use the certificates in %s: %v", e.Certificates, err).
				Then("Put ca.pem, cert.pem and key.pem there.")
		}
	case host.Hostname() == "localhost" || net.ParseIP(host.Hostname()).IsLoopback():
		api.URL = "http://" + host.Host
	default:
		return api, domain.Problemf(domain.CodeSettings, "code and secrets would travel to %s unencrypted", e.Host).
			Then("Set the target's certificates, or DOCKER_CERT_PATH, or forward the engine's socket with ssh -L.")
	}
	return api, nil
}

func (e Endpoint) loadCertificates() (*tls.Config, error) {
	own, err := tls.LoadX509KeyPair(filepath.Join(e.Certificates, "cert.pem"), filepath.Join(e.Certificates, "key.pem"))
	authority, missing := os.ReadFile(filepath.Join(e.Certificates, "ca.pem"))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &tls.Config{Certificates: []tls.Certificate{own}, RootCAs: roots}, cmp.Or(err, missing)
}
