package e2e

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer listener.Close()
	return listener.Addr().String()
}

// background runs a program until the test ends or it is stopped, and returns once it has said something.
func (w *world) background(command *exec.Cmd, ready string) (stop func()) {
	w.t.Helper()
	output, err := command.StdoutPipe()
	w.must(err)
	command.Stderr = command.Stdout
	w.must(command.Start())
	stop = func() { _, _ = command.Process.Signal(os.Interrupt), command.Wait() }
	w.t.Cleanup(stop)
	said := ""
	for lines := bufio.NewScanner(output); !strings.Contains(said, ready); said += lines.Text() + "\n" {
		if !lines.Scan() || strings.Contains(lines.Text(), "level=ERROR") {
			w.t.Fatalf("%s did not say %q, but:\n%s%s", command.Path, ready, said, lines.Text())
		}
	}
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the program
	return stop
}

// authority starts Pebble, an ACME server, for which every name leads to the address. It returns the root of the certificates that it issues.
func (w *world) authority(address string) (root *x509.CertPool, stop func()) {
	own := httptest.NewTLSServer(nil) // only for its certificate
	own.Close()
	key, err := x509.MarshalPKCS8PrivateKey(own.TLS.Certificates[0].PrivateKey)
	w.must(err)
	identity, config := filepath.Join(w.root, "pebble.pem"), filepath.Join(w.root, "pebble.json")
	w.must(os.WriteFile(identity, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	directory, management, names := w.freeAddress(), w.freeAddress(), w.freeAddress()
	_, port, _ := net.SplitHostPort(address)
	w.must(os.WriteFile(config, fmt.Appendf(nil, `{"pebble":{"listenAddress":%q,"managementListenAddress":%q,"certificate":%q,"privateKey":%[3]q,"httpPort":%s,"tlsPort":%[4]s}}`,
		directory, management, identity, port), 0o600))
	w.background(exec.Command("pebble-challtestsrv", "-dns01", names, "-management", w.freeAddress(), "-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01="), "Starting management server")
	pebble := exec.Command("pebble", "-config", config, "-dnsserver", names)
	pebble.Env = []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}
	stop = w.background(pebble, "ACME directory available")
	w.env["SSL_CERT_FILE"], w.env["AGENTOS_ACME_URL"] = identity, "https://"+directory+"/dir"

	// It speaks a moment before it listens.
	fetch := func(url string) []byte {
		for {
			w.must(w.ctx.Err())
			if answer, err := own.Client().Get(url); err == nil {
				defer answer.Body.Close()
				content, _ := io.ReadAll(answer.Body) // a part would not parse
				return content
			}
		}
	}
	fetch(w.env["AGENTOS_ACME_URL"])
	root = x509.NewCertPool()
	expect(w.t, "the root certificate", root.AppendCertsFromPEM(fetch("https://"+management+"/roots/0")), true)
	return root, stop
}

func TestADomainGetsItsCertificateAndKeepsIt(t *testing.T) {
	w := newWorld(t, broken)
	const name = "agentos.example"
	address := w.freeAddress()
	root, stopAuthority := w.authority(address)
	expectText(t, w.agentos(2, "serve", "--domain", "https://"+name).stderr, "not a domain name")
	serve := func() func() {
		return w.background(w.command("serve", "--domain", name, "--listen", address), "the certificate is in place")
	}
	browser := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: root}, ForceAttemptHTTP2: true, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, address)
		},
	}}
	signIn := func() {
		link := w.invitation().Link
		expectText(t, link, "https://"+name+"/signin#")
		answer, err := browser.Post("https://"+name+"/api/v1/sign-in", "application/json", strings.NewReader(`{"code":"`+codeIn(link)+`"}`))
		w.must(err)
		defer answer.Body.Close()
		expect(t, "the sign-in", answer.Status+" "+answer.Proto, "200 OK HTTP/2.0")
		expect(t, "it keeps to HTTPS", answer.Cookies()[0].Secure && answer.Header.Get("Strict-Transport-Security") != "", true)
	}
	stop := serve()
	signIn()
	_, err := browser.Get("https://other.example/") //nolint:bodyclose // there is none
	expectText(t, fmt.Sprint(err), "remote error: tls")

	stop()
	stopAuthority()
	serve()
	signIn()
}
