// Package differential holds the tests that compare openverify with the Python
// reference, which they treat as a black box.
//
// By default they try a sample. With OPENVERIFY_DIFFERENTIAL=full they run every
// seed of package randomgraph, and many more mutations. Each case is a subtest
// named by its seed, so one can be run alone:
//
//	OPENVERIFY_DIFFERENTIAL=full go test ./internal/differential -run 'TestRunsAgree/^137$'
package differential
