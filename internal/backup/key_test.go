package backup_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"testing"

	"filippo.io/age"

	"agentos/internal/backup"
)

func TestAClustersKeyOpensItsBackupsWhateverItLooksLike(t *testing.T) {
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	keys := map[string]string{"random text": rand.Text() + rand.Text(), "an age key": identity.String()}
	for kind, key := range keys {
		var sealed bytes.Buffer
		sealing, err := backup.SealWith(key)(&sealed)
		if err != nil {
			t.Fatal(err)
		}
		if err := sealing.Close(); err != nil {
			t.Fatal(err)
		}
		for tried, text := range keys {
			_, err := age.Decrypt(bytes.NewReader(sealed.Bytes()), backup.ParseKeys([]byte(text+"\n"))...)
			if tried == kind && err != nil || tried != kind && !errors.As(err, new(*age.NoIdentityMatchError)) {
				t.Errorf("sealed with %s, and opened with %s: %v", kind, tried, err)
			}
		}
	}
}
