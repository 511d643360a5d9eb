package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"agentos/internal/domain"
)

var (
	errForeignHost = domain.Problemf(domain.CodeDenied, "the server does not answer to this host name").
			Then("If it is yours, say so on the server's machine with: agentos settings set publicUrl https://NAME")
	errForeignPage = domain.Problemf(domain.CodeDenied, "the request comes from another site's page").Then("Use the app itself, or a token.")
)

// fromOwnPage refuses what another site could make the operator's browser do. Any page may link to the app, but none may touch data.
func (s *Server) fromOwnPage(r *http.Request, data bool) error {
	public := s.PublicURL()
	if !ownHost(r.Host, public) {
		return errForeignHost
	}
	// Another port of this host is the same site, so the cookie's SameSite does not keep it out.
	site := r.Header.Get("Sec-Fetch-Site")
	if data && (site == "same-site" || site == "cross-site") {
		return errForeignPage
	}
	if (&http.CrossOriginProtection{}).Check(r) != nil && (public == "" || r.Header.Get("Origin") != public) {
		return errForeignPage
	}
	return nil
}

// ownHost keeps out a name that a stranger has pointed at this server, to make their page its origin. Nobody can repoint an address.
func ownHost(host, publicURL string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if _, err := netip.ParseAddr(name); err == nil || strings.EqualFold(name, "localhost") {
		return true
	}
	public, err := url.Parse(publicURL)
	return err == nil && name != "" && strings.EqualFold(name, public.Hostname())
}

// cookieName has the port in it, as browsers share cookies between a host's ports and two servers must not sign each other out.
func cookieName(host string) string {
	return strings.TrimSuffix("agentos-"+(&url.URL{Host: host}).Port(), "-")
}

func cookieOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r.Host))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// browserName tells devices apart in a list. The order matters, as every browser names its ancestors too.
func browserName(userAgent string) string {
	first := func(otherwise string, marks ...string) string {
		for _, mark := range marks {
			if sign, name, _ := strings.Cut(mark, "="); strings.Contains(userAgent, sign) {
				return name
			}
		}
		return otherwise
	}
	return first("A browser", "Edg=Edge", "Firefox=Firefox", "FxiOS=Firefox", "Chrome=Chrome", "CriOS=Chrome", "AppleWebKit=Safari") +
		first("", "iPhone= on iPhone", "iPad= on iPad", "Android= on Android", "Windows= on Windows", "Mac= on macOS", "CrOS= on ChromeOS", "Linux= on Linux")
}
