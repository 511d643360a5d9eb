package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// fixture is a door whose every connection leads to one server of the test's own.
type fixture struct {
	door  *Door
	proxy *httptest.Server

	mu     sync.Mutex
	events []string
}

const deadAddress = "[2606:4700::1]:80"

func newFixture(t *testing.T, config Config, origin http.HandlerFunc) *fixture {
	f := &fixture{}
	server := httptest.NewServer(origin)
	t.Cleanup(server.Close)
	config.Refused = func(hostPort, _ string) { f.record("refused " + hostPort) }
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		f.record("dialled " + address)
		if address == deadAddress {
			<-ctx.Done()
			return nil, errors.New("no answer")
		}
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	f.door = New(config)
	f.proxy = httptest.NewServer(f.door)
	t.Cleanup(f.proxy.Close)
	t.Cleanup(f.door.Close)
	return f
}

func (f *fixture) record(event string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, event)
}

func (f *fixture) expect(t *testing.T, events ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.events, events) {
		t.Errorf("got %q, want %q", f.events, events)
	}
}

// send writes raw text to the door and returns the connection.
func (f *fixture) send(t *testing.T, text string) *net.TCPConn {
	conn, err := net.Dial("tcp", f.proxy.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, text)
	return conn.(*net.TCPConn)
}

func (f *fixture) get(t *testing.T, address string) string {
	proxy, _ := url.Parse(f.proxy.URL)
	proxy.User = url.UserPassword("sandbox", "own")
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
	response, err := client.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func connect(hostPort string) string { return "CONNECT " + hostPort + " HTTP/1.1\r\nHost: x\r\n\r\n" }

func firstLine(conn net.Conn) string {
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line
}

func describeRequest(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Host, " ", r.RequestURI, " [", r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Forwarded-For"), "]")
}

// shout answers a request by taking over its connection, and repeats in capitals
// all that it is sent, once that has ended.
func shout(greeting string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, greeting)
		heard, _ := io.ReadAll(buffered)
		fmt.Fprint(conn, strings.ToUpper(string(heard)))
	}
}

func TestPlainRequests(t *testing.T) {
	f := newFixture(t, configFor(t, "pkg.test"), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://notpkg.test/", http.StatusFound)
		}
		describeRequest(w, r)
	})
	if got := f.get(t, "http://pkg.test/@scope%2fname?a;b"); got != "200 pkg.test /@scope%2fname?a;b []" {
		t.Errorf("got %s", got)
	}
	if got := f.get(t, "http://pkg.test/away"); !strings.HasPrefix(got, "403 AgentOS refused notpkg.test:80: it is not an allowed host") {
		t.Errorf("a redirect got %s", got)
	}
	for _, request := range []string{"GET / HTTP/1.1\r\nHost: pkg.test\r\n\r\n", "GET ftp://pkg.test/ HTTP/1.1\r\nHost: x\r\n\r\n", connect("pkg.test")} {
		if got := firstLine(f.send(t, request)); !strings.Contains(got, "400") {
			t.Errorf("%q got %s", request, got)
		}
	}
	f.expect(t, "dialled 93.184.216.34:80", "refused notpkg.test:80")
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	f := newFixture(t, configFor(t, "pkg.test"), shout(""))
	conn := f.send(t, connect("pkg.test:443")+"GET / HTTP/1.1\r\nHost: x\r\n\r\nearly ")
	reader := bufio.NewReader(conn)
	if line, _ := reader.ReadString('\n'); !strings.Contains(line, "200") {
		t.Fatalf("got %s", line)
	}
	fmt.Fprint(conn, "late")
	_ = conn.CloseWrite()
	if got, err := io.ReadAll(reader); string(got) != "\r\nEARLY LATE" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got := firstLine(f.send(t, connect("pkg.test:22"))); !strings.Contains(got, "403") {
		t.Errorf("another port got %s", got)
	}
	f.expect(t, "dialled 93.184.216.34:443", "refused pkg.test:22")
}

func TestTheAddressThatWasCheckedIsTheOneDialled(t *testing.T) {
	config := configFor(t, "*.pkg.test")
	answers := make(chan []netip.Addr, 2)
	answers <- []netip.Addr{netip.MustParseAddrPort(deadAddress).Addr(), netip.MustParseAddr("93.184.216.34")}
	answers <- []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	config.Resolve = func(context.Context, string) ([]netip.Addr, error) { return <-answers, nil }
	f := newFixture(t, config, describeRequest)
	for _, want := range []string{"200", "403"} {
		if got := f.get(t, "http://a.pkg.test/"); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	f.expect(t, "dialled "+deadAddress, "dialled 93.184.216.34:80", "refused a.pkg.test:80")
}

func TestAnUnknownNameIsAFailureAndNoRefusal(t *testing.T) {
	f := newFixture(t, configFor(t, "open"), describeRequest)
	if got := f.get(t, "http://unknown.test/"); !strings.HasPrefix(got, "502 AgentOS could not reach unknown.test:80") {
		t.Errorf("got %s", got)
	}
	f.expect(t)
}

func TestTheUpstreamProxyIsUsedWithItsCredential(t *testing.T) {
	const credential = "Basic b3A6cHc="
	config := configFor(t, "pkg.test a.pkg.test")
	config.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://op:pw@proxy.test:3128") }
	f := newFixture(t, config, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodConnect:
			describeRequest(w, r)
		case r.Host == "pkg.test:443" && r.Header.Get("Proxy-Authorization") == credential:
			shout("HTTP/1.1 200 OK\r\n\r\nbanner\n")(w, r)
		default:
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
	})
	if got := f.get(t, "http://pkg.test/x"); got != "200 pkg.test http://pkg.test/x ["+credential+"]" {
		t.Errorf("got %s", got)
	}
	var status, banner string
	if _, err := fmt.Fscan(f.send(t, connect("pkg.test:443")), new(string), &status, new(string), new(string), &banner); err != nil || status != "200" || banner != "banner" {
		t.Errorf("got %s %s, %v", status, banner, err)
	}
	if got := firstLine(f.send(t, connect("a.pkg.test:443"))); !strings.Contains(got, "502") {
		t.Errorf("a tunnel that the proxy refused got %s", got)
	}
	f.expect(t, slices.Repeat([]string{"dialled proxy.test:3128"}, 3)...)
}

func TestCloseEndsTunnelsAndTransfers(t *testing.T) {
	f := newFixture(t, configFor(t, "pkg.test"), func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	conns := []net.Conn{f.send(t, connect("pkg.test:443")), f.send(t, "GET http://pkg.test/ HTTP/1.1\r\nHost: x\r\n\r\n")}
	for _, conn := range conns {
		if got := firstLine(conn); !strings.Contains(got, "200") {
			t.Fatalf("got %s", got)
		}
	}
	f.door.Close()
	for _, conn := range conns {
		_, _ = io.Copy(io.Discard, conn) // returns only when the connection has ended
	}
	if got := firstLine(f.send(t, connect("pkg.test:443"))); !strings.Contains(got, "503") {
		t.Errorf("a later request got %s", got)
	}
}
