package proof

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"io/fs"

	"agentos/internal/domain"
	"agentos/internal/secret"
)

// KeyFile is the signing key's name in a server's home.
const KeyFile = "proof.key"

// PublicKey verifies proofs.
type PublicKey ed25519.PublicKey

func (k PublicKey) der() []byte {
	der, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k)) // fails only for other types
	return der
}

// ID is the hex SHA-256 of the key in DER.
func (k PublicKey) ID() string {
	sum := sha256.Sum256(k.der())
	return hex.EncodeToString(sum[:])
}

// PEM returns the key as ParseKeys reads it.
func (k PublicKey) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: k.der()}))
}

// KeyID implements dsse.Verifier.
func (k PublicKey) KeyID() (string, error) { return k.ID(), nil }

// Public implements dsse.Verifier.
func (k PublicKey) Public() crypto.PublicKey { return ed25519.PublicKey(k) }

// Verify implements dsse.Verifier.
func (k PublicKey) Verify(_ context.Context, data, signature []byte) error {
	return ed25519.VerifyWithOptions(ed25519.PublicKey(k), data, signature, &ed25519.Options{})
}

// ParseKeys reads one or more public keys in PEM. name says where they are from.
func ParseKeys(name string, text []byte) ([]PublicKey, error) {
	refusal := domain.Problemf(domain.CodeInvalid, "%s is not a list of Ed25519 public keys in PEM", name).Then("Have the signer run: agentos proof key >signer.pem")
	var keys []PublicKey
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // then it is of no type
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, refusal
		}
		keys = append(keys, PublicKey(key))
	}
	if len(keys) == 0 {
		return nil, refusal
	}
	return keys, nil
}

// SigningKey signs proofs.
type SigningKey struct{ private ed25519.PrivateKey }

// Public returns the half that verifiers need.
func (k SigningKey) Public() PublicKey { return PublicKey(k.private.Public().(ed25519.PublicKey)) }

// KeyID implements dsse.Signer.
func (k SigningKey) KeyID() (string, error) { return k.Public().KeyID() }

// Sign implements dsse.Signer.
func (k SigningKey) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(k.private, data), nil
}

// ReadKey fails with fs.ErrNotExist if no key has been made.
func ReadKey(in secret.Folder) (SigningKey, error) {
	text, err := in.Read(KeyFile)
	if err != nil {
		return SigningKey{}, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // then it is of no type
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return SigningKey{key}, nil
		}
	}
	return SigningKey{}, domain.Problemf(domain.CodeSettings, "%s in %s is not an Ed25519 private key in PEM", KeyFile, in).
		Then("Restore it from a backup. If you delete it, a new key is made, which no verifier trusts yet.")
}

// EnsureKey reads the key, and makes it if there is none. Callers who race all get the same one.
func EnsureKey(in secret.Folder) (SigningKey, error) {
	key, err := ReadKey(in)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return key, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return key, err
	}
	err = in.Write(KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), false)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return key, err
	}
	return ReadKey(in)
}
