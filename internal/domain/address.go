package domain

import "net/url"

// WebAddress parses an http or https URL. It reports false for any other, and for one without a host or with a user in it.
func WebAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	return address, err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != "" && address.User == nil
}
