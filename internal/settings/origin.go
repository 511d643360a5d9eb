package settings

import (
	"errors"
	"net/url"
	"strings"
)

// Origin is a scheme and a host, in the form that a browser sends them. It may be empty.
type Origin string

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Origin) UnmarshalText(text []byte) error {
	address := strings.TrimSuffix(strings.ToLower(string(text)), "/")
	if address == "" {
		*o = ""
		return nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" || address != parsed.Scheme+"://"+parsed.Host {
		return errors.New("publicUrl must be an address with no path, such as https://agentos.example.com")
	}
	*o = Origin(strings.TrimSuffix(address, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]))
	return nil
}
