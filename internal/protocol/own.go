package protocol

// OwnPrefix starts the id of each capability that openverify adds to the
// reference's, for whom "openverify." is reserved.
const OwnPrefix = "io.github.openverify."

// The capabilities of our own that hold other checks.
const (
	Combine = OwnPrefix + "combine"
	ForEach = OwnPrefix + "for_each"
)
