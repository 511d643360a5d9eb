package egress

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"agentos/internal/domain"
)

// Rule allows one host, or all hosts under a name.
type Rule struct {
	host     string // canonical; without "*." for a wildcard
	wildcard bool
	port     uint16 // 0 means 80 and 443
	public   bool
}

// ParseRule reads HOST or HOST:PORT, where HOST is a name, *.name or an IP address.
// Without a port it allows 80 and 443. *.name does not cover name itself.
func ParseRule(text string) (Rule, error) {
	invalid := func(why, next string) (Rule, error) {
		return Rule{}, domain.Problemf(domain.CodeInvalid, "%q is not a host to allow: %s", text, why).Then("%s", next)
	}
	const examples = "Write a host such as example.com, *.example.com, example.com:8443 or 192.0.2.7."
	if strings.ContainsAny(text, "/@?#") {
		return invalid("URLs, paths and address ranges are not supported", examples)
	}
	host, portText, hasPort := splitPort(text)
	if host == "*" {
		return invalid("it would allow every host", "Name the hosts, or make the network open.")
	}
	var rule Rule
	var ok bool
	if rule.port, ok = parsePort(portText); hasPort && !ok {
		return invalid("the port is not a number from 1 to 65535", examples)
	}
	host, rule.wildcard = strings.CutPrefix(host, "*.")
	if rule.host, ok = canonicalHost(host); !ok {
		return invalid("it is neither a host name nor an IP address", examples)
	}
	if addr, err := netip.ParseAddr(rule.host); err == nil {
		if rule.wildcard {
			return invalid("a wildcard cannot stand before an IP address", examples)
		}
		if classify(addr) == forbidden {
			return invalid("link-local, metadata and multicast addresses are never reachable", "Remove it.")
		}
	}
	return rule, nil
}

// PublicOnly returns the rule without an exact host's right to have a private address.
func (r Rule) PublicOnly() Rule {
	r.public = true
	return r
}

// String returns text that ParseRule reads as the same rule.
func (r Rule) String() string {
	host := r.host
	if r.wildcard {
		host = "*." + host
	}
	if r.port == 0 {
		return host
	}
	return endpoint{host, r.port}.String()
}

func (r Rule) matches(e endpoint) bool {
	if r.port != e.port && (r.port != 0 || (e.port != 80 && e.port != 443)) {
		return false
	}
	if r.wildcard {
		return strings.HasSuffix(e.host, "."+r.host)
	}
	return e.host == r.host
}

// endpoint is a canonical host and a port.
type endpoint struct {
	host string
	port uint16
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// parseEndpoint reads host:port, or a host alone if there is a default port.
func parseEndpoint(text, defaultPort string) (e endpoint, ok bool) {
	host, port, hasPort := splitPort(text)
	if !hasPort {
		port = defaultPort
	}
	if e.port, ok = parsePort(port); ok {
		e.host, ok = canonicalHost(host)
	}
	return e, ok
}

func splitPort(text string) (host, port string, hasPort bool) {
	if host, port, err := net.SplitHostPort(text); err == nil {
		return host, port, true
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	return text, "", false
}

func parsePort(text string) (uint16, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return uint16(port), err == nil && port > 0
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	// numericName matches names such as 2130706433 and 0x7f.1, which some resolvers read as addresses.
	numericName = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	toASCII     = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

// canonicalHost returns the one spelling of a host by which it is matched and dialled.
func canonicalHost(host string) (string, bool) {
	const maxNameLength = 253
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String(), addr.Zone() == ""
	}
	if len(host) > 4*maxNameLength || !utf8.ValidString(host) {
		return "", false
	}
	name, err := toASCII.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	return name, err == nil && len(name) <= maxNameLength && hostName.MatchString(name) && !numericName.MatchString(name)
}
