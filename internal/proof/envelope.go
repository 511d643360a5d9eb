package proof

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"agentos/internal/domain"
)

const (
	payloadType = "application/vnd.in-toto+json"
	// maxEnvelope bounds all that a verifier holds in memory before it has checked the signature.
	maxEnvelope = 32 << 20
)

// seal returns the statement in a DSSE envelope.
func seal(ctx context.Context, key SigningKey, statement Statement) ([]byte, error) {
	payload, err := json.Marshal(statement)
	if err != nil {
		return nil, err
	}
	signer, err := dsse.NewEnvelopeSigner(key)
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	sealed, err := json.Marshal(envelope)
	if len(sealed) > maxEnvelope {
		return nil, domain.Problemf(domain.CodeTooLarge, "the goal's statement is over the limit of 32 MiB").Then("Read its evidence with: agentos goal show")
	}
	return sealed, err
}

// unseal returns an envelope's statement with the trusted key that signed it.
func unseal(ctx context.Context, sealed []byte, trusted []PublicKey) (statement Statement, _ PublicKey, _ error) {
	var read struct {
		Payload    []byte
		Signatures [1]struct { // an array, so that a hostile list takes no memory
			KeyID string
			Sig   []byte
		}
	}
	if json.Unmarshal(sealed, &read) != nil {
		return statement, nil, unverified("its envelope is damaged")
	}
	signature, encode := read.Signatures[0], base64.StdEncoding.EncodeToString
	envelope := &dsse.Envelope{PayloadType: payloadType, Payload: encode(read.Payload), Signatures: []dsse.Signature{{KeyID: signature.KeyID, Sig: encode(signature.Sig)}}}
	// No signature covers the envelope's own JSON and base64, so only one spelling of them is accepted.
	if spelled, err := json.Marshal(envelope); err != nil || !bytes.Equal(spelled, sealed) {
		return statement, nil, unverified("its envelope is not as AgentOS writes it")
	}
	at := slices.IndexFunc(trusted, func(key PublicKey) bool { return key.ID() == signature.KeyID })
	if at < 0 {
		return statement, nil, unverified("it names the key %q, which you do not trust", domain.Headline(signature.KeyID, 64)).
			Then("Get the signer's key by a way that you trust (they run: agentos proof key), and give it with --key FILE.")
	}
	verifier, err := dsse.NewEnvelopeVerifier(trusted[at])
	if err != nil {
		return statement, nil, err
	}
	_, payload, err := verifier.VerifyAndDecode(ctx, envelope)
	if err != nil {
		return statement, nil, unverified("its signature does not match its statement")
	}
	if json.Unmarshal(payload, &statement) != nil || statement.Type != statementType || statement.PredicateType != PredicateType {
		return statement, nil, unverified("its statement is not of the type %s", PredicateType).Then("A newer AgentOS may be able to read it.")
	}
	return statement, trusted[at], nil
}
