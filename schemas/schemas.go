// Package schemas embeds the JSON Schemas (2020-12) of the wire objects. Each
// file stands alone, so a validator in any language can load just that one.
package schemas

import "embed"

// Files holds FOLDER/NAME.schema.json for each object. The folder vcp has the
// objects of the verification protocol, provider those of the Provider Contract,
// and config the files that configure a host.
//
//go:embed */*.schema.json
var Files embed.FS
