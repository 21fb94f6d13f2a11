package audit

import (
	"crypto/sha256"
	"math/big"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// relayNamespace marks a record written by the reference's command line.
const relayNamespace = "urn:openverify:relay"

// checkSampling recomputes the admission for a probability strictly between 0
// and 1.
//
// The protocol leaves the hashed bytes open, and two forms are in use. We and
// the reference's command line join the three strings with NUL; the reference's
// serial Engine hashes them as a JSON array. A record that names neither of the
// first two as its writer may follow either form.
func (a *auditor) checkSampling(p float64) {
	fingerprint, subject, opportunity := a.record.Get("definition_fingerprint"), a.definition.At("/subject/id"), a.record.Get("opportunity_id")
	joined := bucket([]byte(strings.Join([]string{fingerprint.Text(), subject.Text(), opportunity.Text()}, "\x00")))
	if !a.extension.known() && len(a.extensionsIn(relayNamespace)) == 0 {
		array := bucket(jsonvalue.Array(fingerprint, subject, opportunity).AppendJSON(nil))
		if (joined < p) != (array < p) {
			a.trusted("sampling: the record does not say which engine wrote it, and the two known ways to sample disagree on it")
			return
		}
	}
	a.checked("the sampling bucket")
	want := "SKIP"
	if joined < p {
		want = "RUN"
	}
	if got := a.admission(); got != want {
		a.find(CodePolicy, "/admission/outcome", "found %s, but the bucket %v with a probability of %v gives %s", got, joined, p, want)
	}
}

// bucket returns the SHA-256 of some bytes as a fraction of 2^256.
func bucket(data []byte) float64 {
	sum := sha256.Sum256(data)
	fraction, _ := new(big.Rat).SetFrac(new(big.Int).SetBytes(sum[:]), new(big.Int).Lsh(big.NewInt(1), 256)).Float64()
	return fraction
}
