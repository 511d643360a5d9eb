package kubernetes

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachKindOfUserSendsItsToken(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.Header.Get("Authorization"))
	}))
	defer server.Close()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	dir := t.TempDir()
	for name, content := range map[string]string{"token": "from-a-file\n", "config": fmt.Sprintf(`
current-context: plain
clusters:
  - {name: known, cluster: {server: %q, certificate-authority-data: %s}}
  - {name: stranger, cluster: {server: %[1]q}}
contexts:
  - {name: plain, context: {cluster: known, user: plain}}
  - {name: file, context: {cluster: known, user: file}}
  - {name: plugin, context: {cluster: known, user: plugin}}
  - {name: stranger, context: {cluster: stranger, user: plain}}
users:
  - {name: plain, user: {token: as-written}}
  - {name: file, user: {tokenFile: token}}
  - name: plugin
    user:
      exec: {command: sh, args: [-c, 'echo "{\"status\": {\"token\": \"$WORD\"}}"'], env: [{name: WORD, value: from-a-plugin}]}
`, server.URL, authority)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for context, want := range map[string]string{
		"": "Bearer as-written", "file": "Bearer from-a-file", "plugin": "Bearer from-a-plugin", "stranger": "unknown authority", "absent": "has no context",
	} {
		var sent string
		api, err := connect(filepath.Join(dir, "config"), context)
		if err == nil {
			err = api.Call(t.Context(), http.MethodGet, "/", nil, &sent)
		}
		if got := fmt.Sprint(sent, err); !strings.Contains(got, want) {
			t.Errorf("context %q: got %s, want %s", context, got, want)
		}
	}
}
