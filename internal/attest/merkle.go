package attest

import (
	"crypto/sha256"
	"slices"

	"github.com/openverify/openverify/internal/digest"
)

// A tree computes the Merkle Tree Hash of RFC 6962, section 2.1, a leaf at a time.
type tree struct {
	leaves int64
	peaks  []digest.Digest // a whole subtree for each bit set in leaves, largest first
}

func (t *tree) add(leaf []byte) {
	hash := digest.Digest(sha256.Sum256(slices.Concat([]byte{0}, leaf)))
	for n := t.leaves; n&1 == 1; n >>= 1 {
		last := len(t.peaks) - 1
		hash, t.peaks = parent(t.peaks[last], hash), t.peaks[:last]
	}
	t.peaks = append(t.peaks, hash)
	t.leaves++
}

func (t *tree) root() digest.Digest {
	if t.leaves == 0 {
		return sha256.Sum256(nil)
	}
	last := len(t.peaks) - 1
	hash := t.peaks[last]
	for _, peak := range slices.Backward(t.peaks[:last]) {
		hash = parent(peak, hash)
	}
	return hash
}

func parent(left, right digest.Digest) digest.Digest {
	return sha256.Sum256(slices.Concat([]byte{1}, left[:], right[:]))
}
