package attest

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"slices"
	"testing"
)

func armoured(label string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
}

// The first key of RFC 8032, in the DER that openssl writes.
func TestStandardKey(t *testing.T) {
	private := must(hex.DecodeString("302e020100300506032b657004220420" + "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"))
	pub := must(hex.DecodeString("302a300506032b6570032100" + "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"))
	if !must(ParsePublicKey(armoured("PUBLIC KEY", pub))).Equal(must(ParsePrivateKey(armoured("PRIVATE KEY", private))).Public()) {
		t.Error("the keys are no pair")
	}
}

func TestWrongKeys(t *testing.T) {
	private, pub, err := GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	p256, x25519 := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdh.X25519().GenerateKey(rand.Reader))
	for _, c := range []struct {
		data            []byte
		private, public string // part of the error when it is read as each
	}{
		{nil, "not a key in PEM", "not a key in PEM"},
		{private[:60], "not a key in PEM", "not a key in PEM"},
		{slices.Concat(private, pub), "more than one", "more than one"},
		{armoured("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(p256))), "not an Ed25519 key, the only", "it is a private key"},
		{armoured("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(x25519))), "not an Ed25519 key, the only", "it is a private key"},
		{armoured("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(p256.Public()))), "it is a public key", "not an Ed25519 key, the only"},
		{armoured("RSA PRIVATE KEY", nil), "not an Ed25519 key, the only", "it is a private key"},
		{slices.Concat(armoured("EC PARAMETERS", nil), armoured("EC PRIVATE KEY", nil)), "not an Ed25519", "not an Ed25519"},
		{armoured("PRIVATE KEY", []byte("x")), "damaged", "it is a private key"},
		{armoured("ENCRYPTED PRIVATE KEY", nil), "it is encrypted", "it is a private key"},
		{armoured("OPENSSH PRIVATE KEY", nil), "OpenSSH", "OpenSSH"},
		{[]byte("ssh-ed25519 AAAA"), "OpenSSH", "OpenSSH"},
		{armoured("CERTIFICATE", nil), `"CERTIFICATE", where a "PRIVATE KEY"`, `"CERTIFICATE", where a "PUBLIC KEY"`},
	} {
		_, err := ParsePrivateKey(c.data)
		expectError(t, err, c.private)
		_, err = ParsePublicKey(c.data)
		expectError(t, err, c.public)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add(fixture("signer.pub"))
	f.Add(armoured("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(testKey))))
	f.Fuzz(func(_ *testing.T, data []byte) { // package ed25519 panics on a key of the wrong length
		if key, err := ParsePrivateKey(data); err == nil {
			seal(key, "", nil)
		}
		if key, err := ParsePublicKey(data); err == nil {
			Envelope{signatures: [][]byte{nil}}.signer(append(public(), key))
		}
	})
}
