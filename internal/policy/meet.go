package policy

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

// Anything is the resource that covers all others of its kind. As a host, it covers every public address.
const Anything = "*"

func isAddress(kind domain.GrantKind) bool {
	return kind == domain.GrantHost || kind == domain.GrantSetupHost || kind == domain.GrantForward || kind == domain.GrantRegistry
}

// meet returns the part of a grant that lies within a limit, if there is any.
func meet(g domain.Grant, limit string) (_ domain.Grant, common bool) {
	switch g.Kind {
	case domain.GrantHost, domain.GrantSetupHost, domain.GrantForward, domain.GrantRegistry:
		g, common = meetAddress(g, limit)
	case domain.GrantFolderRead, domain.GrantFolderWrite, domain.GrantFolderDelete:
		g.Resource, common = narrower(g.Resource, limit, coversPath)
	case domain.GrantTool, domain.GrantStanding:
		g.Resource, common = narrower(g.Resource, limit, coversTool)
	case domain.GrantWebSearch:
		g.Resource, common = fewer(g.Resource, limit)
	default:
		g.Resource, common = narrower(g.Resource, limit, coversName)
	}
	return g, common
}

// narrower suits resources of which any two are nested or apart.
func narrower(a, b string, covers func(wide, narrow string) bool) (string, bool) {
	if covers(b, a) {
		return a, true
	}
	return b, covers(a, b)
}

// fewer returns the lower of two counts. What is no count allows nothing.
func fewer(a, b string) (string, bool) {
	first, _ := strconv.Atoi(a)
	second, _ := strconv.Atoi(b)
	least := min(first, second)
	return strconv.Itoa(least), least > 0
}

func coversName(wide, narrow string) bool { return wide == Anything || wide == narrow }

// coversPath compares whole folder names, so that /wiki does not cover /wiki-private.
func coversPath(wide, narrow string) bool {
	return wide == narrow || strings.HasPrefix(narrow, strings.TrimSuffix(wide, "/")+"/")
}

func coversTool(wide, narrow string) bool {
	server, all := strings.CutSuffix(wide, "/*")
	return coversName(wide, narrow) || all && strings.HasPrefix(narrow, server+"/")
}

func coversHost(wide, narrow string) bool {
	return coversName(wide, narrow) || strings.HasPrefix(wide, "*.") && strings.HasSuffix(narrow, wide[1:])
}

// coversPort reads the empty port as 80 and 443.
func coversPort(wide, narrow string) bool {
	return coversName(wide, narrow) || wide == "" && (narrow == "80" || narrow == "443")
}

func meetAddress(g domain.Grant, limit string) (domain.Grant, bool) {
	grantHost, grantPort := splitAddress(g.Resource)
	limitHost, limitPort := splitAddress(limit)
	host, hostsMeet := narrower(grantHost, limitHost, coversHost)
	port, portsMeet := narrower(grantPort, limitPort, coversPort)
	isWildcard := func(host string) bool { return strings.HasPrefix(host, "*") }
	g.PublicOnly = g.PublicOnly || !isWildcard(host) && (isWildcard(grantHost) || isWildcard(limitHost))
	if host != grantHost || port != grantPort {
		if g.Resource = host; port != "" && port != Anything {
			g.Resource = net.JoinHostPort(host, port)
		}
	}
	return g, hostsMeet && portsMeet
}

func splitAddress(address string) (host, port string) {
	if address == Anything {
		return Anything, Anything
	}
	host, port, _ = net.SplitHostPort(address) // without a port, both are empty
	return strings.TrimSuffix(strings.ToLower(cmp.Or(host, strings.Trim(address, "[]"))), "."), port
}
