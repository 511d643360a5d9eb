package e2e

import (
	"cmp"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/store"
	"agentos/web"
)

// device makes requests as a browser does from the app's own page.
type device struct {
	w      *world
	cookie *http.Cookie
	store.Device
}

type page struct {
	*http.Response
	text string
}

// open starts a request. headers are pairs of name and value, and an empty value leaves the header out.
func (d *device) open(method, path, body string, headers ...string) *http.Response {
	base := d.w.server().URL
	request, err := http.NewRequestWithContext(d.w.ctx, method, base+path, strings.NewReader(body))
	d.w.must(err)
	headers = append([]string{"Origin", base, "Sec-Fetch-Site", "same-origin", "User-Agent", "Mozilla/5.0 (iPhone; like Mac OS X) AppleWebKit/605.1.15"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			request.Header.Del(headers[i])
		}
	}
	if request.Host = cmp.Or(request.Header.Get("Host"), request.Host); d.cookie != nil {
		request.AddCookie(d.cookie)
	}
	answer, err := http.DefaultClient.Do(request)
	d.w.must(err)
	d.w.t.Cleanup(func() { _ = answer.Body.Close() })
	return answer
}

func (d *device) do(method, path, body string, headers ...string) page {
	answer := d.open(method, path, body, headers...) //nolint:bodyclose // at the test's end
	content, err := io.ReadAll(answer.Body)
	d.w.must(err)
	return page{answer, string(content)}
}

func (d *device) signIn(code string, headers ...string) int {
	answer := d.do(http.MethodPost, "/api/v1/sign-in", `{"code":"`+code+`"}`, headers...)
	if answer.StatusCode == http.StatusOK {
		d.cookie, d.Device = answer.Cookies()[0], parse[store.Device](d.w, answer.text)
	}
	return answer.StatusCode
}

func (w *world) invitation() api.Invitation {
	return parse[api.Invitation](w, w.agentos(0, "open", "--json").stdout)
}

func codeIn(link string) string {
	_, code, _ := strings.Cut(link, "#code=")
	code, _, _ = strings.Cut(code, "&")
	return code
}

func (w *world) signedIn() *device {
	d := &device{w: w}
	expect(w.t, "the sign-in", d.signIn(codeIn(w.invitation().Link)), http.StatusOK)
	return d
}

func TestALinkAndAPairingCodeEachSignOneDeviceIn(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		invitation := w.invitation()
		laptop, phone, stranger := &device{w: w}, &device{w: w}, &device{w: w}
		session := func(d *device) int { return d.do(http.MethodGet, "/api/v1/session", "").StatusCode }
		expect(t, "before signing in", session(laptop), http.StatusUnauthorized)
		expect(t, "the link", laptop.signIn(codeIn(invitation.Link)), http.StatusOK)
		expect(t, "the code, as a thumb types it", phone.signIn(" "+strings.ToLower(invitation.Code)), http.StatusOK)
		expect(t, "the link again", stranger.signIn(codeIn(invitation.Link)), http.StatusUnauthorized)
		expect(t, "the code again", stranger.signIn(invitation.Code), http.StatusUnauthorized)
		expect(t, "scripts and other sites get no cookie", phone.cookie.HttpOnly && phone.cookie.SameSite == http.SameSiteStrictMode, true)
		expect(t, "the cookie as a token", w.request(http.MethodGet, "/api/v1/session", phone.cookie.Value, "").status, http.StatusUnauthorized)

		listed := w.agentos(0, "device", "list").stdout
		expectText(t, listed, laptop.ID, phone.ID, "Safari on iPhone")
		w.agentos(0, "device", "revoke", phone.ID)
		expect(t, "the revoked device", session(phone), http.StatusUnauthorized)
		w.kill()
		w.agentos(0, "device", "list")
		laptop.cookie.Name = "agentos-" + w.server().URL[strings.LastIndex(w.server().URL, ":")+1:] // tests share the default port
		expect(t, "the other, after a restart", session(laptop), http.StatusOK)
		expect(t, "signing out drops the cookie", laptop.do(http.MethodPost, "/api/v1/sign-out", "").Cookies()[0].MaxAge < 0, true)
		expect(t, "a copy of that cookie", session(laptop), http.StatusUnauthorized)
	})
}

func TestGuessingPairingCodesIsCutShortAndLinksStillWork(t *testing.T) {
	w := newWorld(t, broken)
	invitation, guesser := w.invitation(), &device{w: w}
	guesses := 0
	for guesses < 100 && guesser.signIn("AAAA-AAAA") == http.StatusUnauthorized {
		guesses++
	}
	expect(t, "about ten guesses are heard", guesses >= 10 && guesses < 20, true)
	expect(t, "a link", guesser.signIn(codeIn(invitation.Link)), http.StatusOK)
}

func TestOnlyTheAppsOwnPageCanUseTheCookie(t *testing.T) {
	w := newWorld(t, broken)
	d := w.signedIn()
	const change, read = "POST /api/v1/invitations", "GET /api/v1/goals"
	try := func(what string, want int, request string, headers ...string) {
		t.Helper()
		method, path, _ := strings.Cut(request, " ")
		expect(t, what, d.do(method, path, "", headers...).StatusCode, want)
	}
	try("a change", http.StatusCreated, change)
	try("a change from another site", http.StatusForbidden, change, "Sec-Fetch-Site", "cross-site", "Origin", "https://other.example")
	try("a change from another port", http.StatusForbidden, change, "Sec-Fetch-Site", "same-site", "Origin", "http://127.0.0.1:1")
	try("a change by an older browser", http.StatusCreated, change, "Sec-Fetch-Site", "")
	try("the same from another site", http.StatusForbidden, change, "Sec-Fetch-Site", "", "Origin", "https://other.example")
	try("the same from a preview", http.StatusForbidden, change, "Sec-Fetch-Site", "", "Origin", "null")
	try("a read", http.StatusOK, read)
	try("a read from another port", http.StatusForbidden, read, "Sec-Fetch-Site", "same-site")
	try("a link to the app from another site", http.StatusOK, "GET /inbox", "Sec-Fetch-Site", "cross-site")
	try("a read behind a proxy's own password", http.StatusOK, read, "Authorization", "Basic bWU6bWU=")
	expect(t, "a sign-in from another site", d.signIn(w.invitation().Code, "Sec-Fetch-Site", "cross-site"), http.StatusForbidden)

	named := []string{"Host", "agentos.example", "Origin", "https://agentos.example"}
	try("the app under an unknown name", http.StatusForbidden, "GET /", named...)
	expect(t, "a sign-in under it", d.signIn(w.invitation().Code, named...), http.StatusForbidden)
	try("a token under it", http.StatusOK, read, append(named, "Authorization", "Bearer "+w.server().Token)...)
	expectText(t, w.agentos(1, "open", "--phone").stderr, "no address that a phone can reach", "publicUrl")

	w.configure("publicUrl: https://AgentOS.example:443/\n")
	expectText(t, w.agentos(0, "open", "--phone").stdout, "█▀▀▀▀▀█", "https://agentos.example/signin#code=")
	try("the app under its public name", http.StatusOK, "GET /", named...)
	try("the app under another", http.StatusForbidden, "GET /", "Host", "agentos.example.other.example")
	try("a change through a proxy that renames the host", http.StatusCreated, change, "Sec-Fetch-Site", "", "Origin", "https://agentos.example")
	expect(t, "a sign-in there", d.signIn(w.invitation().Code, named...), http.StatusOK)
	expect(t, "its cookie keeps to HTTPS", d.cookie.Secure, true)
}

func TestTheAppIsServedAtEveryScreensAddress(t *testing.T) {
	w := newWorld(t, broken)
	w.agentos(0, "goal", "list")
	visitor := &device{w: w}
	index, err := fs.ReadFile(web.Bundle(), "index.html")
	w.must(err)
	screen := visitor.do(http.MethodGet, "/goals/g-none", "")
	expect(t, "a screen", screen.text, string(index))
	policy := screen.Header.Get("Content-Security-Policy")
	expectText(t, policy, "default-src 'none'", "script-src 'self';", "img-src 'self' data: blob:;", "frame-ancestors 'none'")
	expect(t, "it is checked each time", screen.Header.Get("Cache-Control"), "no-cache")
	expect(t, "unchanged", visitor.do(http.MethodGet, "/", "", "If-None-Match", screen.Header.Get("ETag")).StatusCode, http.StatusNotModified)
	scripts, err := fs.Glob(web.Bundle(), "assets/index-*.js")
	w.must(err)
	script, err := fs.ReadFile(web.Bundle(), scripts[0])
	w.must(err)
	asset := visitor.do(http.MethodGet, "/"+scripts[0], "")
	expect(t, "an asset, which came compressed", asset.text == string(script) && asset.Uncompressed, true)
	expectText(t, asset.Header.Get("Cache-Control")+asset.Header.Get("Content-Type"), "immutable", "text/javascript")
	expect(t, "the manifest", visitor.do(http.MethodGet, "/manifest.webmanifest", "").Header.Get("Content-Type"), "application/manifest+json")
	for _, path := range []string{"/api/v1/projects", "//api/v1/projects", "/%61pi/v1/projects", "/hooks/../api/v1/projects", "/assets/%2e%2e/api/v1/projects"} {
		expect(t, path+" gives data", strings.Contains(visitor.do(http.MethodGet, path, "").text, `"slug"`), false)
	}
	expectText(t, w.signedIn().do(http.MethodGet, "/api/v1/projects", "").text, `"slug"`)
	expect(t, "an asset of another release", visitor.do(http.MethodGet, "/assets/gone-1234.js", "").StatusCode, http.StatusNotFound)
	expect(t, "a post to a screen", visitor.do(http.MethodPost, "/goals", "").StatusCode, http.StatusNotFound)
}
