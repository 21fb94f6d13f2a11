package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// reader returns a capability that gives a file's identity, and its content,
// encoded, on the named port.
func reader(r *roots.Set, name, port string, encode func([]byte) (string, error)) provider.Provider {
	call := func(_ context.Context, input jsonvalue.Value) (provider.Response, error) {
		path, data, err := r.ReadFile(input.Get("file").Text())
		if err != nil {
			return provider.Response{}, err
		}
		content, err := encode(data)
		if err != nil {
			return provider.Response{}, fmt.Errorf("%q: %w", path, err)
		}
		sum := sha256.Sum256(data)
		return provider.Response{Outputs: jsonvalue.Object(
			jsonvalue.Pair(port, jsonvalue.String(content)),
			jsonvalue.Pair("identity", jsonvalue.Object(
				jsonvalue.Pair("path", jsonvalue.String(path)),
				jsonvalue.Pair("sha256", jsonvalue.String(hex.EncodeToString(sum[:]))),
				jsonvalue.Pair("size", jsonvalue.Int(int64(len(data)))))))}, nil
	}
	return capability.Standard{
		Name: name, Kind: vcp.Derive,
		Inputs:  []capability.Field{{Name: "file", Schema: capability.String}},
		Outputs: []capability.Field{{Name: port, Schema: capability.String}, {Name: "identity", Schema: capability.Object}},
		Prepare: func(jsonvalue.Value) (provider.Operation, error) { return provider.Operation{Call: call}, nil },
	}.Provider()
}

func asText(data []byte) (string, error) {
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("holds a NUL byte, so it is not text; read_file reads any file")
	}
	if !utf8.Valid(data) {
		return "", errors.New("not UTF-8; read_file reads any file")
	}
	return string(data), nil
}

func asBase64(data []byte) (string, error) { return base64.StdEncoding.EncodeToString(data), nil }
