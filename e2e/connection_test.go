package e2e

import (
	"bufio"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/api"
	"agentos/internal/gateway/outside/outsidetest"
	"agentos/internal/store"
)

// pushServers makes a project of MCP servers, each a line of YAML.
func (w *world) pushServers(entries ...string) {
	w.t.Helper()
	w.must(os.WriteFile(filepath.Join(w.repo.Dir, "agentos.yml"), []byte("project: acme\nmcp:\n  "+strings.Join(entries, "\n  ")+"\n"), 0o644))
	w.agentos(0, "push")
}

// signIn runs agentos connect. deliver gets the address to which the browser is sent back, and the command's input.
func (w *world) signIn(deliver func(back *url.URL, terminal io.Writer), args ...string) output {
	w.t.Helper()
	command := w.command(append([]string{"connect"}, args...)...)
	var stdout, said bytes.Buffer
	command.Stdout = &stdout
	terminal, err := command.StdinPipe()
	w.must(err)
	stderr, err := command.StderrPipe()
	w.must(err)
	w.must(command.Start())
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if page := strings.TrimSpace(lines.Text()); strings.HasPrefix(page, "http://") {
			deliver(outsidetest.Consent(w.t, page), terminal)
		}
	}
	_ = command.Wait() // the status says it
	return output{stdout.String(), said.String(), command.ProcessState.ExitCode()}
}

func TestConnectListsTheReferenceServersTools(t *testing.T) {
	w := newWorld(t, broken)
	address := outsidetest.ReferenceHTTP(t)
	w.pushServers("everything: {url: '"+address+"', credential: everything-token}", "local: {command: ./serve.sh}")
	expectText(t, w.agentos(1, "connect", "everything").stderr, "agentos secret set everything-token")
	set := w.command("secret", "set", "everything-token")
	set.Stdin = strings.NewReader("made-up-token-8Hq2\n")
	w.must(set.Run())

	expectText(t, w.agentos(0, "connect", "everything").stdout, "Connected to everything", "get-sum", "read-only")
	tools := parse[store.Page[api.OutsideTool]](w, w.agentos(0, "connect", "everything", "--json").stdout)
	expect(t, "the first tool", tools.Items[0].Name, "echo")
	expectText(t, w.agentos(0, "connect", "local").stdout, "starts with an attempt")
	expectText(t, w.agentos(1, "connect", "evrything").stderr, "only everything, local")
	expectText(t, w.agentos(1, "disconnect", "everything").stderr, "can still use it")
}

func TestConnectHonoursTheProxyAndTheAuthorities(t *testing.T) {
	w := newWorld(t, broken)
	empty := mcp.NewServer(&mcp.Implementation{Name: "empty"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return empty }, &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true})
	proxy, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler) // the proxy answers in the server's place
	defer proxy.Close()
	defer secure.Close()
	w.env["HTTP_PROXY"] = proxy.URL
	w.pushServers("proxied: {url: 'http://desk.test/mcp'}", "secure: {url: '"+secure.URL+"'}")
	expectText(t, w.agentos(0, "connect", "proxied").stdout, "0 tools")
	expectText(t, w.agentos(1, "connect", "secure").stderr, "certificate")

	w.agentos(0, "stop")
	w.env["SSL_CERT_FILE"] = filepath.Join(w.root, "ca.pem")
	w.must(os.WriteFile(w.env["SSL_CERT_FILE"], pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o644))
	w.agentos(0, "connect", "secure")
}

func TestConnectSignsIn(t *testing.T) {
	w := newWorld(t, broken)
	authority := outsidetest.NewAuthority(t)
	w.pushServers("desk: {url: '" + authority.URL + "', oauth: {scopes: [read]}}")
	visit := func(address string) int {
		response, err := http.Get(address)
		w.must(err)
		defer response.Body.Close()
		return response.StatusCode
	}
	inBrowser := w.signIn(func(back *url.URL, _ io.Writer) {
		expect(t, "a stray request", visit("http://"+back.Host+back.Path+"?code=x&state=y"), http.StatusBadRequest)
		expect(t, "the redirect", visit(back.String()), http.StatusOK)
	}, "desk")
	expectText(t, inBrowser.String(), "exit status 0", "whoami", "read-only")

	w.kill()
	authority.Expire()
	expectText(t, w.agentos(0, "connect", "desk").stdout, "whoami")
	expect(t, "refreshes", authority.Refreshes(), 1)

	denied := w.signIn(func(back *url.URL, terminal io.Writer) {
		fmt.Fprintf(terminal, "http://%s/callback?error=access_denied&state=%s\n", back.Host, back.Query().Get("state"))
	}, "desk", "--again")
	expectText(t, denied.String(), "exit status 1", "access_denied")
	w.agentos(0, "connect", "desk")

	w.agentos(0, "disconnect", "desk")
	pasted := w.signIn(func(back *url.URL, terminal io.Writer) { fmt.Fprintf(terminal, "oops\n %s \r\n", back) }, "desk")
	expectText(t, pasted.String(), "exit status 0", "not the answer", "whoami")

	visible := inBrowser.String() + pasted.String()
	w.must(filepath.WalkDir(string(w.home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			visible += w.read(path)
		}
		return err
	}))
	for _, token := range authority.Issued() {
		expect(t, "a token is readable", strings.Contains(visible, token), false)
	}
}
