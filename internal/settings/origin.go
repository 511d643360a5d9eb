package settings

import (
	"errors"
	"strings"

	"agentos/internal/domain"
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
	parsed, valid := domain.WebAddress(address)
	if !valid || address != parsed.Scheme+"://"+parsed.Host {
		return errors.New("publicUrl must be an address with no path, such as https://agentos.example.com")
	}
	*o = Origin(strings.TrimSuffix(address, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]))
	return nil
}
