package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// refusal is the reason why a destination is out of bounds.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	refusedHost      refusal = "it is not an allowed host"
	refusedNever     refusal = "the control plane and the model providers are never reachable"
	refusedForbidden refusal = "link-local, metadata and multicast addresses are never reachable"
	refusedPrivate   refusal = "its address is not public, so it must be allowed by its exact name"
	refusedUnchecked refusal = "its address cannot be looked up here, so it must be allowed by its exact name"
)

// route is a checked way to a destination.
type route struct {
	to    endpoint
	addrs []netip.Addr // the only addresses that may be dialled
	proxy *url.URL     // the operator's proxy, if the way leads through it
}

// plan checks a destination by name, and then by every address that the name has
// now. A name that is not allowed is not even looked up, since a look-up carries data.
func (d *Door) plan(ctx context.Context, scheme string, to endpoint) (route, error) {
	allowed, exact := d.config.Open, false
	for _, rule := range d.config.Allow {
		if rule.matches(to) {
			allowed, exact = true, exact || !rule.wildcard && !rule.public
		}
	}
	switch {
	case d.neverErr != nil:
		return route{}, d.neverErr
	case slices.Contains(d.never, to):
		return route{}, refusedNever
	case !allowed:
		return route{}, refusedHost
	}

	proxy, err := d.config.Proxy(&url.URL{Scheme: scheme, Host: to.String()})
	if err != nil {
		return route{}, errors.New("the operator's proxy setting is not valid")
	}
	addrs, err := d.resolve(ctx, to.host)
	switch {
	case err != nil && proxy == nil:
		return route{}, err
	case err != nil && !exact:
		// Behind a proxy there may be no DNS, and the proxy could reach anything.
		return route{}, refusedUnchecked
	}
	for _, addr := range addrs {
		if err := d.checkAddress(ctx, to, addr, exact); err != nil {
			return route{}, err
		}
	}
	return route{to, addrs, proxy}, nil
}

func (d *Door) checkAddress(ctx context.Context, to endpoint, addr netip.Addr, exact bool) error {
	kind := classify(addr)
	if kind == forbidden {
		return refusedForbidden
	}
	if !exact && (kind == private || d.isOwn(addr)) {
		return refusedPrivate
	}
	for _, never := range d.never {
		if never.port == to.port && d.isAlias(ctx, to, addr, never) {
			return refusedNever
		}
	}
	return nil
}

// isAlias reports whether to, at addr, is another name for never. Two names that
// share a public address are not: a CDN serves many unrelated hosts from one.
func (d *Door) isAlias(ctx context.Context, to endpoint, addr netip.Addr, never endpoint) bool {
	own := d.isOwn(addr)
	if classify(addr) == public && !own && !isLiteral(to.host) && !isLiteral(never.host) {
		return false
	}
	return slices.ContainsFunc(d.protectedAddrs(ctx, never.host), func(other netip.Addr) bool {
		// A server on this machine may listen on all of its addresses.
		return underlying(other) == underlying(addr) || (own && (other.IsUnspecified() || d.isOwn(other)))
	})
}

// lookups remembers the addresses of protected hosts, which every download from a
// private mirror would otherwise look up again.
type lookups struct {
	mu      sync.Mutex // guards the fields below, and is held during a look-up
	addrs   map[string][]netip.Addr
	expires time.Time
}

// protectedAddrs returns the addresses of a protected host. One that has none has no alias.
func (d *Door) protectedAddrs(ctx context.Context, host string) []netip.Addr {
	l := &d.protected
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.After(l.expires) {
		l.addrs, l.expires = map[string][]netip.Addr{}, now.Add(30*time.Second)
	}
	if _, known := l.addrs[host]; !known {
		// A client that hangs up must not leave an empty answer for the next.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		l.addrs[host], _ = d.resolve(ctx, host)
	}
	return l.addrs[host]
}

// isOwn reports whether addr leads to this machine.
func (d *Door) isOwn(addr netip.Addr) bool {
	addr = underlying(addr)
	return addr.IsLoopback() || slices.Contains(d.ownAddrs(), addr)
}

func interfaceAddrs() []netip.Addr {
	var own []netip.Addr
	addrs, _ := net.InterfaceAddrs() // if they cannot be listed, loopback is still known
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			own = append(own, underlying(prefix.Addr()))
		}
	}
	return own
}

func (d *Door) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	addrs, err := d.config.Resolve(ctx, host)
	if err != nil || len(addrs) == 0 {
		return nil, errors.New("its name could not be resolved")
	}
	return addrs, nil
}

func isLiteral(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// parseNever reads URLs, hosts, host:port, and :port for all of this machine. An
// entry without a port stands for 80 and 443, and an empty one is skipped.
func parseNever(entries []string) ([]endpoint, error) {
	var never []endpoint
	for i, entry := range entries {
		if parsed, err := url.Parse(entry); err == nil && parsed.Host != "" {
			entry = parsed.Host
		}
		if entry == "" {
			continue
		}
		if strings.HasPrefix(entry, ":") && !isLiteral(entry) {
			entry = "0.0.0.0" + entry
		}
		for _, port := range []string{"80", "443"} {
			e, ok := parseEndpoint(entry, port)
			if !ok {
				return nil, refusal(fmt.Sprintf("nothing is reachable, because protected address %d of the gateway is not valid", i+1))
			}
			if !slices.Contains(never, e) {
				never = append(never, e)
			}
		}
	}
	return never, nil
}
