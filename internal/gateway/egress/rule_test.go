package egress

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func TestParseRule(t *testing.T) {
	for text, want := range map[string]string{
		"Example.COM.": "example.com", "*.example.com:8443": "*.example.com:8443", "my_mirror": "my_mirror",
		"bücher.example": "xn--bcher-kva.example", "r3---sn.example": "r3---sn.example", "192.0.2.7:81": "192.0.2.7:81",
		"::1": "::1", "[::1]": "::1", "[2001:DB8::1]:443": "[2001:db8::1]:443", "::ffff:10.0.0.1": "10.0.0.1",
	} {
		rule, err := ParseRule(text)
		if again, _ := ParseRule(rule.String()); err != nil || rule.String() != want || again != rule {
			t.Errorf("%q: got %q, %v", text, rule, err)
		}
	}
	for text, want := range map[string]string{
		"https://example.com": "URLs", "example.com/path": "URLs", "10.0.0.0/8": "ranges", "u@example.com": "URLs",
		"*": "every host", "*:443": "every host", "*.10.0.0.1": "wildcard",
		"example.com:": "port", "example.com:0": "port", "example.com:65536": "port", "example.com:https": "port",
		"": "neither", "a b": "neither", "a..b": "neither", "a.*.b": "neither", "*example.com": "neither",
		"2130706433": "neither", "0x7f.1": "neither", "127.1": "neither", "fe80::1%eth0": "neither",
		"169.254.1.1": "never",
	} {
		_, err := ParseRule(text)
		if p, ok := errors.AsType[*domain.Problem](err); !ok || !strings.Contains(p.Message, want) || p.Next == "" {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestClassify(t *testing.T) {
	for want, addrs := range map[class]string{
		public:    "93.184.216.34 172.32.0.1 2606:4700::1 64:ff9b::5db8:d822 2002:5db8:d822::1",
		private:   "127.0.0.2 ::1 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fd12::1 fec0::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1::1",
		forbidden: "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1%eth0 fd00:ec2::254 100.100.100.200 168.63.129.16 0.0.0.0 0.1.2.3 :: ::7f00:1 224.0.0.1 ff02::1 255.255.255.255 2001::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := classify(netip.MustParseAddr(addr)); got != want {
				t.Errorf("%s is in class %d, want %d", addr, got, want)
			}
		}
	}
}
