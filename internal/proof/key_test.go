package proof

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"agentos/internal/secret"
)

func TestFirstUsesAtOnceGetOnePrivateKey(t *testing.T) {
	dir := t.TempDir()
	path, ids := filepath.Join(dir, KeyFile), make([]string, 16)
	var users sync.WaitGroup
	for i := range ids {
		users.Go(func() {
			if key, err := EnsureKey(secret.Disk(filepath.Dir(path))); err != nil {
				t.Error(err)
			} else {
				ids[i] = key.Public().ID()
			}
		})
	}
	users.Wait()
	stored, err := ReadKey(secret.Disk(dir))
	must(t, err)
	for _, id := range ids {
		if id != stored.Public().ID() {
			t.Fatalf("a caller got the key %s, and %s is stored", id, stored.Public().ID())
		}
	}
	info, err := os.Stat(path)
	must(t, err)
	if files, _ := os.ReadDir(dir); info.Mode() != 0o600 || len(files) != 1 {
		t.Errorf("the key's mode is %s, among %v", info.Mode(), files)
	}
}

func TestADamagedKeyIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), KeyFile)
	must(t, os.WriteFile(path, []byte("damaged"), 0o600))
	_, err := EnsureKey(secret.Disk(filepath.Dir(path)))
	if left, _ := os.ReadFile(path); err == nil || string(left) != "damaged" {
		t.Errorf("got %v, and the file holds %q", err, left)
	}
}

func TestOnlyPublicKeysAreTrusted(t *testing.T) {
	path := filepath.Join(t.TempDir(), KeyFile)
	first, err := EnsureKey(secret.Disk(filepath.Dir(path)))
	must(t, err)
	second := newKey(t).Public()
	keys, err := ParseKeys("keys", []byte(first.Public().PEM()+"The second node:\n"+second.PEM()))
	if err != nil || len(keys) != 2 || keys[1].ID() != second.ID() {
		t.Errorf("got %v, %v", keys, err)
	}
	private, err := os.ReadFile(path)
	must(t, err)
	for _, text := range []string{"", "words", string(private), second.PEM() + string(private)} {
		if _, err := ParseKeys("keys", []byte(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
