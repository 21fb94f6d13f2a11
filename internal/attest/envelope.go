package attest

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// maxSignatures bounds the work that an envelope can cause, since the payload is
// hashed once for each signature and key.
const maxSignatures = 64

// Envelope is a DSSE envelope of which nothing has been verified.
type Envelope struct {
	payloadType string
	payload     []byte
	signatures  [][]byte
}

// ParseEnvelope reads a DSSE envelope. Key ids are dropped: they are not signed,
// and with so few keys a hint saves nothing.
func ParseEnvelope(document jsonvalue.Value) (Envelope, error) {
	signatures := document.Get("signatures")
	if document.Get("payload").Kind() != jsonvalue.KindString || document.Get("payloadType").Kind() != jsonvalue.KindString ||
		signatures.Kind() != jsonvalue.KindArray {
		return Envelope{}, errors.New(`it is not a DSSE envelope, which has "payload", "payloadType" and "signatures"`)
	}
	if signatures.Len() > maxSignatures {
		return Envelope{}, fmt.Errorf("it has more than the limit of %d signatures", maxSignatures)
	}
	payload, err := decodeBase64(document.Get("payload").Text())
	if err != nil {
		return Envelope{}, errors.New("its payload is not base64")
	}
	e := Envelope{payloadType: document.Get("payloadType").Text(), payload: payload}
	for _, signature := range signatures.Items() {
		// One that is unreadable is one that does not verify, and must not spoil the others.
		if sig, err := decodeBase64(signature.Get("sig").Text()); err == nil {
			e.signatures = append(e.signatures, sig)
		}
	}
	return e, nil
}

// decodeBase64 takes either alphabet, with or without padding.
func decodeBase64(s string) ([]byte, error) {
	encoding := base64.StdEncoding
	if strings.ContainsAny(s, "-_") {
		encoding = base64.URLEncoding
	}
	if !strings.Contains(s, "=") {
		encoding = encoding.WithPadding(base64.NoPadding)
	}
	return encoding.Strict().DecodeString(s)
}

// signedBytes returns DSSE's pre-authentication encoding.
func signedBytes(payloadType string, payload []byte) []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload)
}

// signer returns the first of the keys that signed the envelope, or nil.
func (e Envelope) signer(keys []ed25519.PublicKey) ed25519.PublicKey {
	message := signedBytes(e.payloadType, e.payload)
	for _, key := range keys {
		for _, sig := range e.signatures {
			if ed25519.Verify(key, message, sig) {
				return key
			}
		}
	}
	return nil
}

func seal(key ed25519.PrivateKey, payloadType string, payload []byte) jsonvalue.Value {
	sig := ed25519.Sign(key, signedBytes(payloadType, payload))
	signature := jsonvalue.Object(text("keyid", keyID(key.Public().(ed25519.PublicKey))), text("sig", base64.StdEncoding.EncodeToString(sig)))
	return jsonvalue.Object(
		text("payload", base64.StdEncoding.EncodeToString(payload)),
		text("payloadType", payloadType),
		jsonvalue.Pair("signatures", jsonvalue.Array(signature)),
	)
}
