package secret_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"agentos/internal/domain"
	"agentos/internal/store/storetest"
)

// secretManager serves projects.secrets.versions.access, from a map of paths to values.
func secretManager(token string, versions *sync.Map) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, found := versions.Load(r.URL.Path)
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, `{"error": {"code": 401, "status": "UNAUTHENTICATED"}}`, http.StatusUnauthorized)
		case !found || r.Method != http.MethodGet:
			http.Error(w, `{"error": {"code": 404, "status": "NOT_FOUND"}}`, http.StatusNotFound)
		default:
			data := []byte(value.(string))
			checksum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
			if value == "changed on the way" {
				checksum++
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"name": r.URL.Path, "payload": map[string]any{"data": data, "dataCrc32c": fmt.Sprint(checksum)}})
		}
	}
}

func signedInWith(token string) func() (oauth2.TokenSource, error) {
	return func() (oauth2.TokenSource, error) {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
}

func TestGoogleSecretManager(t *testing.T) {
	const latest = "/at-/v1/projects/p/secrets/s/versions/latest:access"
	var versions sync.Map
	token, first, second, regional := madeUp(), madeUp(), madeUp(), madeUp()
	versions.Store(latest, first+"\n")
	versions.Store("/at-europe-west1/v1/projects/p/locations/europe-west1/secrets/s/versions/3:access", regional)
	server := httptest.NewServer(secretManager(token, &versions))
	defer server.Close()
	f := newFixture(t, storetest.SQLite(t))
	f.google, f.signIn = server.URL, signedInWith(token)
	f = f.restarted()

	f.must(f.refer("a", "google:projects/p/secrets/s"))
	f.must(f.refer("b", "google:projects/p/locations/europe-west1/secrets/s/versions/3"))
	expectProblem(t, f.refer("c", "google:projects/p/secrets/missing"), domain.CodeSettings, "404")
	expectProblem(t, f.refer("c", "google:projects/p/secrets/s/../../other"), domain.CodeInvalid, "not the name")
	f.restarted().expectRedacted(first, regional)
	f.expectValue("a", first)
	versions.Store(latest, second)
	f.expectValue("a", second)

	versions.Store(latest, "changed on the way")
	_, err := f.Value(t.Context(), "acme", "a")
	expectProblem(t, err, domain.CodeSettings, "damaged")
	f.signIn = signedInWith(madeUp())
	_, err = f.restarted().Value(t.Context(), "acme", "b")
	expectProblem(t, err, domain.CodeSettings, "401")
	server.Close()
	_, err = f.restarted().Value(t.Context(), "acme", "b")
	expectProblem(t, err, domain.CodeSettings, "cannot reach")
}
