package egress

import (
	"net/netip"
	"slices"
)

// class says which rules can reach an address.
type class int

const (
	public    class = iota // any rule
	private                // only a rule that names the host exactly
	forbidden              // none
)

var (
	forbiddenRanges = prefixes(
		"0.0.0.0/8", "240.0.0.0/4", "::/96",
		// The metadata services that are not link-local: Alibaba, Azure, Oracle, AWS and Google.
		"100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128",
		// Teredo and local NAT64 stand for IPv4 addresses that cannot be told from outside.
		"2001::/32", "64:ff9b:1::/48",
	)
	// reservedRanges are not public, though netip calls them global and not private.
	reservedRanges = prefixes(
		"100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "2001::/23", "2001:db8::/32", "3fff::/20",
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

func classify(addr netip.Addr) class {
	addr = underlying(addr)
	switch {
	case addr.IsLoopback():
		return private
	case !addr.IsGlobalUnicast() || within(forbiddenRanges, addr):
		return forbidden
	case addr.IsPrivate() || within(reservedRanges, addr) || (addr.Is6() && !globalIPv6.Contains(addr)):
		return private
	default:
		return public
	}
}

// underlying returns the IPv4 address that an IPv6 address stands for, if any.
func underlying(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	switch raw := addr.As16(); {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(raw[2:6]))
	default:
		return addr
	}
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func prefixes(texts ...string) []netip.Prefix {
	var all []netip.Prefix
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

// Public reports whether an address is on the internet: not this machine's, its network's or its cloud's.
func Public(addr netip.Addr) bool { return classify(addr) == public }
