package contract

import (
	"strconv"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
)

// Manifest is a valid ProviderManifest with its schemas compiled. It does not
// change, so sessions may share it.
type Manifest struct {
	Document     value
	ID, Version  string
	Capabilities []*Capability
}

// Capability is one operation of a Manifest.
type Capability struct {
	ID, Version           string
	Kind                  string // from the extension "openverify.operation", if it is there
	VCPVersion            string // "" when none is declared
	Input, Config, Output *jsonschema.Schema

	Streaming, Cancellation, Deadlines, ResourceReporting bool
}

// ParseManifest validates a ProviderManifest.
func ParseManifest(v value) (*Manifest, *Fault) {
	m := &Manifest{Document: v, ID: v.Get("provider_id").Text(), Version: v.Get("provider_version").Text()}
	fault := object(v, "a ProviderManifest", []field{
		{"provider_id", required, name},
		{"provider_version", required, text},
		{"supported_contract_versions", required, someVersions},
		{"supported_vcp_versions", required, versions},
		{"capabilities", required, func(v value) *Fault { return list(v, anything) }},
		{"extensions", optional, extensions},
	})
	if fault != nil {
		return nil, fault.or(CodeInvalidOutput)
	}
	for i, item := range v.Get("capabilities").Items() {
		if fault := m.add(item); fault != nil {
			return nil, fault.in(strconv.Itoa(i)).in("capabilities").or(CodeInvalidOutput)
		}
	}
	return m, nil
}

func (m *Manifest) add(v value) *Fault {
	c, fault := parseCapability(v)
	if fault != nil {
		return fault
	}
	if twin, _ := m.find(c.ID, c.Version); twin != nil {
		return faultf("", "", "the manifest lists %s version %q twice", c.ID, c.Version)
	}
	if c.VCPVersion != "" && !Lists(m.Document.Get("supported_vcp_versions"), c.VCPVersion) {
		return faultf("", "/vcp_version", "the manifest does not list the VCP version %q", c.VCPVersion)
	}
	m.Capabilities = append(m.Capabilities, c)
	return nil
}

func parseCapability(v value) (*Capability, *Fault) {
	features := v.Get("lifecycle_features")
	c := &Capability{
		ID: v.Get("capability_id").Text(), Version: v.Get("capability_version").Text(),
		Kind: v.At("/extensions/openverify.operation/kind").Text(), VCPVersion: v.Get("vcp_version").Text(),
		Streaming: features.Get("streaming").Bool(), Cancellation: features.Get("cancellation").Bool(),
		Deadlines: features.Get("deadlines").Bool(), ResourceReporting: features.Get("resource_reporting").Bool(),
	}
	return c, object(v, "a Capability", []field{
		{"capability_id", required, name},
		{"capability_version", required, text},
		{"input_schema", required, compileTo(&c.Input)},
		{"config_schema", required, compileTo(&c.Config)},
		{"output_schema", required, compileTo(&c.Output)},
		{"lifecycle_features", required, lifecycleFeatures},
		{"vcp_version", optional, text},
		{"extensions", optional, extensions},
	})
}

func compileTo(target **jsonschema.Schema) check {
	return func(v value) *Fault {
		if fault := schema(v); fault != nil {
			return fault
		}
		compiled, err := jsonschema.CompileEmbedded(v)
		if err != nil {
			return faultf("", err.Pointer, "the schema is not allowed: %s", err.Message)
		}
		*target = compiled
		return nil
	}
}

func lifecycleFeatures(v value) *Fault {
	return object(v, "a set of lifecycle features", []field{
		{"streaming", required, boolean},
		{"cancellation", required, boolean},
		{"deadlines", required, boolean},
		{"resource_reporting", required, boolean},
	})
}

// parseInitializeResult returns known itself when the result repeats it, which
// saves compiling its schemas again.
func parseInitializeResult(v value, known *Manifest) (m *Manifest, fault *Fault) {
	if fault := contractVersion(v); fault != nil {
		return nil, fault
	}
	fault = object(v, "an InitializeResult", []field{
		{"contract_version", required, anything},
		{"manifest", required, func(v value) (fault *Fault) {
			if m = known; m == nil || !m.Document.Equal(v) {
				m, fault = ParseManifest(v)
			}
			return fault
		}},
		{"extensions", optional, extensions},
	})
	if fault == nil && !Lists(m.Document.Get("supported_contract_versions"), Version) {
		fault = faultf(CodeContractVersion, "/contract_version", "the manifest does not list the contract version %q", Version)
	}
	return m, fault.or(CodeInvalidOutput)
}

// find returns the capability, or the code that refuses a call to it.
func (m *Manifest) find(id, version string) (_ *Capability, refusal string) {
	refusal = CodeCapabilityUnavailable
	for _, c := range m.Capabilities {
		if c.ID == id {
			if c.Version == version {
				return c, ""
			}
			refusal = CodeCapabilityVersion
		}
	}
	return nil, refusal
}

// Usable returns the capabilities that a graph can be bound to: those that are
// offered under this version of the contract and of VCP.
func (m *Manifest) Usable() (usable []*Capability) {
	if !Lists(m.Document.Get("supported_contract_versions"), Version) || !Lists(m.Document.Get("supported_vcp_versions"), protocol.Marker) {
		return nil
	}
	for _, c := range m.Capabilities {
		if c.VCPVersion == "" || c.VCPVersion == protocol.Marker {
			usable = append(usable, c)
		}
	}
	return usable
}
