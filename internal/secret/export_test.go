package secret

import (
	"golang.org/x/oauth2"

	"agentos/internal/redact"
	"agentos/internal/store"
)

// OpenWithGoogle is OpenVault with a Secret Manager of the test's own, under which a location is a path.
func OpenWithGoogle(dir string, db *store.Store, redactor *redact.Redactor, endpoint string, signIn func() (oauth2.TokenSource, error)) (*Vault, error) {
	return openVault(Disk(dir), db, redactor, &secretManager{endpoint: func(location string) string { return endpoint + "/at-" + location }, signIn: signIn})
}
