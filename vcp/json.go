package vcp

import "github.com/openverify/openverify/internal/structs"

// The types that carry the protocol marker need these methods to work with
// encoding/json. Writing does not validate; reading does.

// MarshalJSON writes the Result as it is, valid or not.
func (r Result) MarshalJSON() ([]byte, error) { return marshal(r) }

// MarshalJSON writes the Decision as it is, valid or not.
func (d Decision) MarshalJSON() ([]byte, error) { return marshal(d) }

// MarshalJSON writes the Definition as it is, valid or not.
func (d Definition) MarshalJSON() ([]byte, error) { return marshal(d) }

// MarshalJSON writes the RunRecord as it is, valid or not.
func (r RunRecord) MarshalJSON() ([]byte, error) { return marshal(r) }

// MarshalJSON writes the Profile as it is, valid or not.
func (p Profile) MarshalJSON() ([]byte, error) { return marshal(p) }

// UnmarshalJSON is [Parse].
func (r *Result) UnmarshalJSON(data []byte) error { return unmarshal(r, data) }

// UnmarshalJSON is [Parse].
func (d *Decision) UnmarshalJSON(data []byte) error { return unmarshal(d, data) }

// UnmarshalJSON is [Parse].
func (d *Definition) UnmarshalJSON(data []byte) error { return unmarshal(d, data) }

// UnmarshalJSON is [Parse].
func (r *RunRecord) UnmarshalJSON(data []byte) error { return unmarshal(r, data) }

// UnmarshalJSON is [Parse].
func (p *Profile) UnmarshalJSON(data []byte) error { return unmarshal(p, data) }

func marshal(object any) ([]byte, error) {
	document, err := structs.Encode(object)
	if err != nil {
		return nil, err
	}
	return document.AppendJSON(nil), nil
}

func unmarshal[T Object](target *T, data []byte) (err error) {
	*target, err = Parse[T](data)
	return err
}
