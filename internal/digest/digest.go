// Package digest gives a JSON value a digest that any language can recompute:
// SHA-256 over its RFC 8785 bytes.
//
// Values that are not [jsonvalue.Value.Equal] never have the same bytes. RFC 8785
// alone cannot promise that, so there are three departures from it:
//
//   - An integer keeps its digits, where the RFC would round it to a float.
//   - A float between 2^53 and 1e21 is written with its exact digits. The RFC pads
//     its shortest digits with zeros, which can spell some other integer.
//   - A lone surrogate, which the RFC refuses, is written as an escape.
//
// Values that are Equal have the same bytes, with one exception: from 1e21 up a
// float has an exponent, so it differs from the integer of the same value.
//
// Digests are signed and stored. These bytes must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/openverify/openverify/jsonvalue"
)

const prefix = "sha256:"

// Digest is a SHA-256 hash.
type Digest [sha256.Size]byte

// Hex returns the digest in lower-case hex.
func (d Digest) Hex() string { return hex.EncodeToString(d[:]) }

// String returns "sha256:" and the digest in lower-case hex.
func (d Digest) String() string { return prefix + d.Hex() }

// Parse is the reverse of [Digest.String], and takes no other spelling.
func Parse(text string) (d Digest, ok bool) {
	decoded, _ := hex.DecodeString(strings.TrimPrefix(text, prefix))
	copy(d[:], decoded)
	return d, d.String() == text
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// maxPooledBytes keeps one huge document from pinning its buffer.
const maxPooledBytes = 1 << 20

// Of returns the digest of a value. An absent value counts as null. It is safe
// for concurrent use.
func Of(v jsonvalue.Value) Digest {
	e := encoders.Get().(*encoder)
	e.out = e.out[:0]
	e.value(v)
	sum := sha256.Sum256(e.out)
	if cap(e.out) <= maxPooledBytes {
		encoders.Put(e)
	}
	return sum
}
