package attest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/openverify/openverify/internal/digest"
)

const (
	privateLabel = "PRIVATE KEY"
	publicLabel  = "PUBLIC KEY"
	makeOne      = `make one with "openverify attest keygen NAME"`
)

// GenerateKey returns a new key pair as PEM: PKCS #8 and PKIX.
func GenerateKey() (private, public []byte, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(privateKey)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: privateLabel, Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: publicLabel, Bytes: publicDER(publicKey)}), nil
}

func publicDER(key ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // fails only for other types of key
	return der
}

// keyID is the SHA-256 of the key's PKIX bytes, which openssl can compute too.
func keyID(key ed25519.PublicKey) string {
	return digest.Digest(sha256.Sum256(publicDER(key))).String()
}

// ParsePrivateKey reads an Ed25519 key in PKCS #8 PEM. No error quotes the key.
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	block, err := onlyBlock(data)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(block.Type, publicLabel):
		return nil, errors.New("it is a public key; signing takes the private one, NAME.key")
	case strings.HasPrefix(block.Type, "ENCRYPTED "), strings.Contains(block.Headers["Proc-Type"], "ENCRYPTED"):
		return nil, errors.New(`it is encrypted; decrypt it on the way in with "openssl pkey -in KEY | openverify attest sign RECORD --key -"`)
	}
	return parseKey[ed25519.PrivateKey](block, privateLabel, x509.ParsePKCS8PrivateKey)
}

// ParsePublicKey reads an Ed25519 key in PKIX PEM. No error quotes the key.
func ParsePublicKey(data []byte) (ed25519.PublicKey, error) {
	block, err := onlyBlock(data)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(block.Type, privateLabel):
		return nil, errors.New("it is a private key, which should stay with the signer; verifying takes the public one, NAME.pub")
	}
	return parseKey[ed25519.PublicKey](block, publicLabel, x509.ParsePKIXPublicKey)
}

func onlyBlock(data []byte) (*pem.Block, error) {
	block, rest := pem.Decode(data)
	if bytes.HasPrefix(data, []byte("ssh-")) || block != nil && block.Type == "OPENSSH PRIVATE KEY" {
		return nil, errors.New("it is in OpenSSH's format, which is not supported; " + makeOne)
	}
	if block == nil {
		return nil, errors.New("it is not a key in PEM; " + makeOne)
	}
	if block.Type == "EC PARAMETERS" { // which openssl writes before the key
		return nil, errNotEd25519
	}
	if second, _ := pem.Decode(rest); second != nil {
		return nil, errors.New("it holds more than one PEM block; keep each key in a file of its own")
	}
	return block, nil
}

var errNotEd25519 = errors.New("it is not an Ed25519 key, the only kind supported; " + makeOne)

func parseKey[Key any](block *pem.Block, label string, parse func([]byte) (any, error)) (none Key, _ error) {
	if !strings.HasSuffix(block.Type, label) {
		return none, fmt.Errorf("its PEM block is a %.40q, where a %q is due", block.Type, label)
	}
	if block.Type != label { // such as RSA PRIVATE KEY
		return none, errNotEd25519
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return none, errors.New("it is damaged, or not an Ed25519 key; " + makeOne)
	}
	key, ok := parsed.(Key)
	if !ok {
		return none, errNotEd25519
	}
	return key, nil
}
