package egress

import "net/netip"

// Public reports whether an address is on the internet: not this machine's, its network's or its cloud's.
func Public(addr netip.Addr) bool { return classify(addr) == public }
