package backup

import (
	"bytes"
	"io"
	"strings"

	"filippo.io/age"
)

// KeyDir is where a lone server has its backup key, as KeyFile. It is in no backup unsealed, and no route returns it.
const (
	KeyDir  = "secrets/backups"
	KeyFile = KeyDir + "/key.txt"
)

// workFactor is low, as a cluster's key is random and each mirror is sealed by itself.
const workFactor = 14

// Seal returns a writer that encrypts to w. What it wrote is whole only after Close.
type Seal func(w io.Writer) (io.WriteCloser, error)

// SealWith is the Seal of a cluster. Its operator has the key already, and no node's disk does.
func SealWith(clusterKey string) Seal {
	return func(w io.Writer) (io.WriteCloser, error) {
		key, err := age.NewScryptRecipient(clusterKey)
		if err != nil {
			return nil, err
		}
		key.SetWorkFactor(workFactor)
		return age.Encrypt(w, key)
	}
}

// Keys are tried on a backup's sealed members.
type Keys []age.Identity

// ParseKeys reads a file of backup keys, one to a line, and also takes the text for a cluster's key, which can look like one of them.
func ParseKeys(text []byte) Keys {
	keys, _ := age.ParseIdentities(bytes.NewReader(text)) // a cluster's key may be any text
	key, err := age.NewScryptIdentity(strings.TrimSpace(string(text)))
	if err != nil {
		return nil // it is empty
	}
	key.SetMaxWorkFactor(workFactor)
	return append(keys, key)
}
