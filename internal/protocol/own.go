package protocol

// OwnPrefix starts the id of each capability that openverify adds to the
// reference's, for whom "openverify." is reserved.
const OwnPrefix = "io.github.openverify."

// The capabilities of our own that give a checks file its structure.
const (
	Combine   = OwnPrefix + "combine"
	Condition = OwnPrefix + "condition"
	ForEach   = OwnPrefix + "for_each"
)

// The extension on a node that holds what a checks file says about making the
// call. The reference passes over it.
const (
	CheckNamespace = "urn:openverify:openverify:check"
	CheckVersion   = "1"
)

// HostInputPrefix starts the name of each run input that only the host sets.
const HostInputPrefix = "openverify:"
