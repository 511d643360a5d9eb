package egress

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

var testNames = map[string]string{
	"pkg.test": "93.184.216.34", "a.pkg.test": "93.184.216.34", "notpkg.test": "93.184.216.34",
	"mirror.corp.test": "10.0.0.5", "mixed.pkg.test": "93.184.216.34 10.0.0.5", "meta.pkg.test": "169.254.169.254",
	"provider.test": "93.184.216.99", "same-cdn.test": "93.184.216.99",
	"llm.corp.test": "10.0.0.9", "llm-alias.corp.test": "10.0.0.9",
	"localhost": "127.0.0.1 ::1", "self.test": "93.184.216.1",
}

func resolveTestName(_ context.Context, host string) (addrs []netip.Addr, err error) {
	for addr := range strings.FieldsSeq(testNames[host]) {
		addrs = append(addrs, netip.MustParseAddr(addr))
	}
	return addrs, nil
}

func noProxy(*url.URL) (*url.URL, error) { return nil, nil }

// configFor allows the rules in a list, where "open" opens the network.
func configFor(t *testing.T, rules string) Config {
	config := Config{Resolve: resolveTestName, Proxy: noProxy}
	for text := range strings.FieldsSeq(rules) {
		rule, err := ParseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		config.Allow, config.Open = append(config.Allow, rule), config.Open || text == "open"
	}
	return config
}

func planFor(t *testing.T, config Config, hostPort string) error {
	door := New(config)
	door.ownAddrs = func() []netip.Addr { return []netip.Addr{netip.MustParseAddr("93.184.216.1")} }
	to, ok := parseEndpoint(hostPort, "")
	if !ok {
		t.Fatalf("%s is not an endpoint", hostPort)
	}
	_, err := door.plan(t.Context(), "https", to)
	return err
}

func TestWhatIsReachable(t *testing.T) {
	for _, c := range []struct {
		rules, to string
		want      error
	}{
		{"", "pkg.test:443", refusedHost},
		{"pkg.test", "PKG.test.:443", nil},
		{"pkg.test", "pkg.test:80", nil},
		{"pkg.test", "pkg.test:22", refusedHost},
		{"pkg.test:22", "pkg.test:22", nil},
		{"pkg.test:22", "pkg.test:443", refusedHost},
		{"pkg.test", "a.pkg.test:443", refusedHost},
		{"pkg.test", "93.184.216.34:443", refusedHost},
		{"*.pkg.test", "a.pkg.test:443", nil},
		{"*.pkg.test", "pkg.test:443", refusedHost},
		{"*.pkg.test", "notpkg.test:443", refusedHost},
		{"open", "pkg.test:22", nil},

		{"mirror.corp.test *.corp.test", "mirror.corp.test:443", nil},
		{"localhost:3000", "localhost:3000", nil},
		{"*.corp.test", "mirror.corp.test:443", refusedPrivate},
		{"*.pkg.test", "mixed.pkg.test:443", refusedPrivate},
		{"open", "[::ffff:127.0.0.1]:3000", refusedPrivate},
		{"open", "self.test:22", refusedPrivate},
		{"open meta.pkg.test", "meta.pkg.test:80", refusedForbidden},
		{"open", "0.0.0.0:3000", refusedForbidden},

		{"open provider.test", "Provider.Test.:443", refusedNever},
		{"open", "93.184.216.99:443", refusedNever},
		{"same-cdn.test", "same-cdn.test:443", nil},
		{"llm-alias.corp.test:4000", "llm-alias.corp.test:4000", refusedNever},
		{"llm-alias.corp.test", "llm-alias.corp.test:443", nil},
		{"localhost:7000", "localhost:7000", refusedNever},
		{"127.0.0.2:7000", "127.0.0.2:7000", refusedNever},
		{"self.test:7001", "self.test:7001", refusedNever},
		{"pkg.test:7001", "pkg.test:7001", nil},
	} {
		config := configFor(t, c.rules)
		config.Never = []string{"https://provider.test/v1", "llm.corp.test:4000", "http://127.0.0.1:7000", ":7001", ""}
		if got := planFor(t, config, c.to); !errors.Is(got, c.want) {
			t.Errorf("%s under %q: got %v, want %v", c.to, c.rules, got, c.want)
		}
	}
}

func TestAnUpstreamProxyDoesNotLiftTheAddressRules(t *testing.T) {
	for to, want := range map[string]error{
		"a.pkg.test:443": nil, "named.test:443": nil,
		"mixed.pkg.test:443": refusedPrivate, "unknown.pkg.test:443": refusedUnchecked,
	} {
		config := configFor(t, "*.pkg.test named.test")
		config.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://proxy.test") }
		if got := planFor(t, config, to); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", to, got, want)
		}
	}
}

func TestARefusedNameIsNotLookedUp(t *testing.T) {
	config := configFor(t, "pkg.test")
	config.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		t.Errorf("looked up %s", host)
		return nil, nil
	}
	if got := planFor(t, config, "data.elsewhere.test:443"); !errors.Is(got, refusedHost) {
		t.Errorf("got %v", got)
	}
}

func TestAnUnreadableNeverListRefusesEverything(t *testing.T) {
	config := configFor(t, "pkg.test")
	config.Never = []string{"not a host"}
	if _, refused := errors.AsType[refusal](planFor(t, config, "pkg.test:443")); !refused {
		t.Error("pkg.test was reachable")
	}
}
