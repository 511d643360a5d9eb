package egress

import (
	"net/netip"
	"strings"
	"testing"
)

func FuzzARuleAllowsOnlyWhatItNames(f *testing.F) {
	for _, pair := range [][2]string{
		{"example.com", "EXAMPLE.com.:443"}, {"*.example.com", "a.example.com:80"}, {"*.example.com", "badexample.com"}, {"bücher.example:8443", "xn--bcher-kva.example:8443"},
		{"[2001:db8::1]:80", "[2001:DB8:0::1]"}, {"192.0.2.7", "[::ffff:192.0.2.7]"}, {"0x7f.1", "１２７.0.0.1"}, {"0\x89", "0\x89"}, {"a.example:0", "a.example\r\nX: y"},
	} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, text, asked string) {
		e, named := parseEndpoint(asked, "80")
		if again, ok := parseEndpoint(e.String(), ""); named && (!ok || again != e || strings.Trim(e.host, "abcdefghijklmnopqrstuvwxyz0123456789_.:-") != "") {
			t.Errorf("%q is dialled as %q, which is read as %q", asked, e, again)
		}
		rule, err := ParseRule(text)
		if err != nil {
			return
		}
		if again, err := ParseRule(rule.String()); err != nil || again != rule {
			t.Errorf("%q is stored as %q, which is read as %+v (%v)", text, rule, again, err)
		}
		if _, notAddress := netip.ParseAddr(e.host); named && rule.matches(e) && e.host != rule.host && (notAddress == nil || !strings.HasPrefix(text, "*.") && !strings.HasPrefix(text, "[*.")) {
			t.Errorf("%q allows %q", text, asked)
		}
	})
}
