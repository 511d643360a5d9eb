package app

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"strings"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/net/idna"

	"agentos/internal/cli"
	"agentos/internal/domain"
)

// site is the server's HTTPS address. It proves its name on that same port, and renews its certificate by itself.
type site struct {
	net.Listener
	name, url    string
	certificates *autocert.Manager
}

// listenHTTPS returns a site with no listener if the operator named no domain.
func listenHTTPS(options cli.ServeOptions) (site, error) {
	if options.Domain == "" {
		return site{}, nil
	}
	name, err := idna.Registration.ToASCII(strings.ToLower(options.Domain))
	if err != nil || !strings.Contains(name, ".") || strings.HasSuffix(name, ".") || net.ParseIP(name) != nil {
		return site{}, domain.Problemf(domain.CodeInvalid, "%q is not a domain name", options.Domain).Then("Give one such as agentos.example.com, with no scheme or port.")
	}
	listener, err := net.Listen("tcp", cmp.Or(options.Listen, ":443"))
	if err != nil {
		return site{}, domain.Problemf(domain.CodeSettings, "cannot listen for HTTPS: %v", err).
			Then("Free the port, or allow it with `sudo sysctl net.ipv4.ip_unprivileged_port_start=443`, or forward port 443 to one that you give with --listen.")
	}
	certificates := &autocert.Manager{
		Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(name), Cache: autocert.DirCache(options.Home.Path("secrets/certificates")),
		Client: &acme.Client{DirectoryURL: cmp.Or(options.ACMEURL, autocert.DefaultACMEDirectory)},
	}
	// Its challenges come to port 443, so that is where the world reaches it, whatever port it listens on.
	return site{tls.NewListener(listener, certificates.TLSConfig()), name, "https://" + name, certificates}, nil
}

// fetchCertificate spares the first visitor the wait, and tells the operator at once if the name does not lead here.
func (s site) fetchCertificate() {
	hello := &tls.ClientHelloInfo{ServerName: s.name, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}}
	if _, err := s.certificates.GetCertificate(hello); err != nil {
		slog.Error("cannot get a certificate; check that the name leads to this machine, and that its port 443 is open", "domain", s.name, "error", err)
		return
	}
	slog.Info("the certificate is in place", "url", s.url)
}
